"""Win/tie/loss counts, ranks, and shares of first places."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.significance import (
    LEVEL,
    Ranking,
    WinTieLoss,
    friedman,
    holm,
    outcome,
    paired_p_value,
    places,
)
from labelmetric.papers import FirstPlaces, Paper
from labelmetric.report import published
from labelmetric.report._ranks import Ranks, coverage_note, ranked_ever_wider
from labelmetric.report.layout import StudyPart
from labelmetric.report.score_tables import convention_note, without_idle_source
from labelmetric.report.study import CORRECTED_TEST, Pair, Results
from labelmetric.report.table import ResultTable

Contest = tuple[Pair, Pair]  # a pair and its rival
Counts = dict[tuple[str, Contest], WinTieLoss]  # by measure and contest


def contests(part: StudyPart, focus: list[str]) -> list[Contest]:
    """Each pair with a method in focus, against each other pair of its group."""
    found = []
    for group in part.groups().values():
        in_focus = [pair for pair in group if set(pair) & set(focus)]
        found += [(pair, rival) for pair in in_focus for rival in group if rival != pair]
    return found


def win_tie_loss(
    results: Results, part: StudyPart, pair: Pair, rival: Pair, measure: str, corrected: bool
) -> WinTieLoss:
    """Counts over the data sets with folds. The corrected test has Holm's adjustment over those data sets."""
    if not corrected:
        return WinTieLoss.of(results.outcome(dataset, pair, rival, measure) for dataset in part.datasets)
    tested, p_values = [], []
    for dataset in part.datasets:
        differences = results.differences(dataset, pair, rival, measure)
        if len(differences) > 1:
            tested.append(differences)
            p_values.append(paired_p_value(differences, results.overlap(dataset)))
    return WinTieLoss.of(map(outcome, tested, holm(p_values)))


def significance_table(results: Results, corrected: bool, extra: str | None = None) -> ResultTable:
    """Of the study's main comparison, or of the extra with this name."""
    layout = results.layout
    part = layout.extras[extra] if extra else layout.main
    first_learner = [learner for learner, _ in part.pairs[:1]]
    columns = contests(part, first_learner if extra and part.is_grouped else layout.in_focus())
    is_as_in_paper = bool(layout.paper) and not corrected and not extra
    paper = results.paper if is_as_in_paper else Paper()

    test = f"{CORRECTED_TEST} with Holm's adjustment over the data sets" if corrected else results.test_name
    name = "significance_corrected" if corrected else "significance"
    subject = "Win/tie/loss"
    if extra:
        name, subject = f"{extra}_{name}", f"{part.title}: win/tie/loss"
    notes = ["Counts of data sets. Identical folds are a tie, and a predefined split is not tested."]
    if "significance" in paper.notes:
        notes.append(paper.notes["significance"])
    table = ResultTable(
        name,
        f"{subject} ({test}, level {LEVEL})",
        ["Measure", "Source"],
        note=" ".join([*notes, convention_note(layout)]),
        text_columns=2,
        number=paper.tables.get("significance"),
        has_methods_across=True,
    )
    for column, (pair, rival) in enumerate(columns, table.text_columns):
        own_title, rival_title = layout.title(pair, part), layout.short_title(rival, part)
        table.header.append(f"{own_title} vs {rival_title}")
        table.grouped[column] = (f"{own_title} against", rival_title)
        if not extra and (pair in results.added or rival in results.added):
            table.added.append(column)

    measures = results.headline_measures(part)
    ours = {
        (measure, contest): win_tie_loss(results, part, *contest, measure, corrected)
        for measure, contest in product(measures, columns)
    }
    theirs = _published_counts(results, measures, columns) if is_as_in_paper else {}
    if not theirs and not any(counts.n_cases for counts in ours.values()):
        return table  # with no rows, since nothing could be tested

    def add_rows(label: str, summed: list[str]) -> None:
        table.rows.append([label, "ours", *(_total(ours, summed, contest) for contest in columns)])
        quoted = [_total(theirs, summed, contest) for contest in columns]
        if any(quoted):
            table.add_quoted([label, "paper", *quoted])

    for measure in measures:
        add_rows(describe(measure).title, [measure])
    add_rows("In total", measures)
    return without_idle_source(table)


def _published_counts(results: Results, measures: list[str], columns: list[Contest]) -> Counts:
    """A paper counts only for its own learner."""
    if not results.paper.first_places:
        return {}
    own_learner = results.paper.first_places.learners[0]
    printed = published.published_significance(results.layout.paper)
    counts: Counts = {}
    for measure, (pair, rival) in product(measures, columns):
        learner, classifier = pair
        key = (measure, classifier, rival[0])
        if learner == own_learner and key in printed:
            counts[measure, (pair, rival)] = WinTieLoss(*printed[key])
    return counts


def _total(counts: Counts, measures: list[str], contest: Contest) -> str:
    found = [counts[measure, contest] for measure in measures if (measure, contest) in counts]
    return str(WinTieLoss.total(found)) if found else ""


class GroupRanking(NamedTuple):
    classifier: str | None
    ranks: Ranks
    test: Ranking
    is_wider: bool = False  # it covers more data sets, as it leaves out methods that were skipped on them


def rankings(results: Results) -> list[GroupRanking]:
    """Friedman's test for each measure and group, in a study with several data sets."""
    part, found = results.layout.main, []
    for measure in results.headline_measures(part):
        for classifier, group in part.groups().items():
            for at, ranks in enumerate(ranked_ever_wider(results, part, group, measure)):
                if len(ranks.pairs) > 1 and ranks.datasets and ranks.n_ran > 1:
                    found.append(GroupRanking(classifier, ranks, friedman(ranks.losses), is_wider=at > 0))
    return found


def rank_table(results: Results, found: list[GroupRanking]) -> ResultTable:
    layout, part = results.layout, results.layout.main
    pairs = [pair for pair in part.columns() if any(pair in group.ranks.pairs for group in found)]
    titles = list(dict.fromkeys(layout.short_title(pair, part) for pair in pairs))
    note = "Rank 1 is best, and CD is Nemenyi's critical difference. "
    note += coverage_note(results, part, (group.ranks for group in found if not group.is_wider))
    if any(group.is_wider for group in found):
        note += " A further line for a measure leaves out methods that were skipped, and so covers more."
    table = ResultTable(
        "ranks",
        "Mean ranks and Friedman's test",
        ["Measure", *titles, "Data sets", "p", "CD"],
        note=note,
        has_methods_across=True,
    )
    for classifier, ranks, test, _ in found:
        by_title = {layout.short_title(pair, part): rank for pair, rank in ranks.means().items()}
        table.bold += [
            (len(table.rows), 1 + titles.index(title))
            for title, rank in by_title.items()
            if rank == min(by_title.values()) and ranks.covers_half
        ]
        cells = [f"{by_title[title]:.2f}" if title in by_title else "" for title in titles]
        tested = [str(len(ranks.datasets)), f"{test.p_value:.2g}", f"{test.critical_difference:.2f}"]
        table.rows.append([group_title(results, ranks.measure, classifier), *cells, *tested])
    return table


def group_title(results: Results, measure: str, classifier: str | None) -> str:
    title = describe(measure).title
    return f"{title}, {results.layout.classifier_title(classifier)}" if classifier else title


def first_place_table(results: Results, counted: FirstPlaces) -> ResultTable:
    """How often a paper's own learner ranks first and second among those that it compares."""
    layout = results.layout
    cases = list(product(results.ran(layout.main), results.paper.measures))

    def published_gain(dataset: str, pair: Pair, measure: str) -> float:
        cell = results.published.get((dataset, pair, measure))
        return describe(measure).sign * cell.mean if cell else -np.inf

    def by_case(gain: Callable[[str, Pair, str], float], pairs: list[Pair]) -> list[list[float]]:
        """Cases × pairs, for the cases in which the first pair has a score."""
        rows = [[gain(dataset, pair, measure) for pair in pairs] for dataset, measure in cases]
        return [row for row in rows if row[0] > -np.inf]

    note = (
        "A case is a data set and one of the paper's measures. "
        "Means are rounded to three decimals, and equals share the better rank. "
        "The last column counts the first places that a rival has too."
    )
    table = ResultTable(
        "first_places",
        f"How often {layout.learner_title(counted.learners[0])} ranks first among the paper's learners",
        ["Method", "Source", "Cases", "First", "Second", "First places shared"],
        note=note,
        text_columns=2,
        method_column=0,
    )
    for classifier, claimed in counted.per_cent.items():
        pairs = [(learner, classifier) for learner in counted.learners]
        ours, theirs = by_case(results.table.rounded_gain, pairs), by_case(published_gain, pairs)
        if not ours:
            continue
        title = layout.title(pairs[0])
        table.rows.append([title, "ours", *_place_cells(ours)])
        table.add_quoted([title, "the paper's tables, same data sets", *_place_cells(theirs)])
        shares = [f"{share:.1f}%" for share in claimed]
        table.add_quoted([title, "the paper's text, all data sets", str(counted.cases), *shares, ""])
    return table


def _place_cells(gains: list[list[float]]) -> list[str]:
    """The number of cases, the first pair's shares of first and second places, and its shared firsts."""
    if not gains:
        return ["0", "", "", ""]
    found = places(gains)
    is_first, is_second = found[:, 0] == 1, found[:, 0] == 2
    is_shared = is_first & (found[:, 1:] == 1).any(axis=1)
    return [
        str(len(gains)),
        f"{100 * is_first.sum() / len(gains):.1f}%",
        f"{100 * is_second.sum() / len(gains):.1f}%",
        f"{is_shared.sum()} of {is_first.sum()}",
    ]
