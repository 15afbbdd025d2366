"""The plain sentences that open a study: what ran, how that differs from the paper, and what was found."""

import pandas as pd

from labelmetric.evaluation.registry import describe
from labelmetric.report import standing
from labelmetric.report._gains import placebo
from labelmetric.report._ranks import ranked
from labelmetric.report._words import counted, listed
from labelmetric.report.claim_tables import TOO_LITTLE, Verdict
from labelmetric.report.comparison import close_counts, comparable, verdict_counts
from labelmetric.report.study import PAIR_ON_DATASET, PENDING, Results
from labelmetric.report.verdict_tables import best_published_table

MOST_NAMES = 8  # a longer list of methods is only counted


def what_ran(results: Results) -> list[str]:
    layout, main = results.layout, results.layout.main
    if main.pairs:
        ran = results.ran(main)
        subject = f"This study compares {_methods(results)}"
    else:
        ran = list(results.statistics)
        subject = (
            "A reading is one way to choose the settings that a paper leaves open. This study tests the "
            f"claims of {listed(varied.study for varied in layout.varied)} under every reading"
        )
    datasets = ran[0] if len(ran) == 1 else counted(len(ran), "data set")
    sentences = [f"{subject} on {datasets}{_folds(results, ran)}."]
    if unavailable := results.datasets_with("unavailable"):
        sentences.append(f"The data of {listed(unavailable)} was not available.")
    if pending := results.datasets_with(PENDING):
        sentences.append(f"It is partial: {listed(pending)} had not run yet.")
    return [*sentences, *results.notices]


def _methods(results: Results) -> str:
    layout, main = results.layout, results.layout.main
    if main.is_grouped:
        learners = listed(dict.fromkeys(layout.learner_title(learner) for learner, _ in main.pairs))
        classifiers = dict.fromkeys(classifier for _, classifier in main.pairs)
        return f"{learners}, each with {listed(map(layout.classifier_title, classifiers))},"
    if len(main.pairs) > MOST_NAMES:
        return counted(len(main.pairs), "method")
    return listed(map(layout.title, main.pairs))


def _folds(results: Results, datasets: list[str]) -> str:
    counts = sorted({results.table.n_folds[name] for name in datasets}, reverse=True)
    splits = ["a fixed split" if count == 1 else f"{count} folds" for count in counts]
    return f", with {' or '.join(splits)}" if splits else ""


def departures(results: Results) -> list[str]:
    """From the protocol of a built-in paper."""
    layout, paper, protocol = results.layout, results.paper, results.layout.protocol
    if not paper.name:
        return []
    sentences = []
    printed = {dataset for dataset, _, _ in results.published}
    if printed - set(results.statistics):
        sentences.append(
            f"Of the paper's {len(printed)} data sets, {len(printed & set(results.statistics))} ran."
        )
    if paper.folds and protocol.get("folds", paper.folds) != paper.folds:
        sentences.append(f"The paper has {paper.folds} folds, and this run {protocol['folds']}.")
    if protocol.get("repeats", 1) > 1:
        sentences.append(f"This run repeats the cross-validation {protocol['repeats']} times.")
    if protocol.get("stratify"):
        sentences.append("This run's folds are stratified.")
    if layout.convention != paper.convention:
        sentences.append(f"The measures follow the convention '{layout.convention}', and not the paper's.")
    if results.added:
        added = dict.fromkeys(layout.short_title(pair, layout.main) for pair in results.added)
        sentences.append(f"The paper has no column for {listed(added)}.")
    return [*sentences, *paper.protocol]


def findings(results: Results, comparison: pd.DataFrame, verdicts: list[Verdict]) -> list[str]:
    """The headline comes first."""
    layout = results.layout
    if not layout.main.pairs:
        return _under_readings(verdicts)
    if len(comparison):
        return [*_agreement(results, comparison), *_papers_claims(verdicts), *_own_claims(verdicts)]
    if layout.against_best_published and (table := best_published_table(results)).rows:
        return [
            f"{table.title}, leaving out the cells that look misprinted; the papers' thresholds are fixed."
        ]
    return [*_own_claims(verdicts), _leader(results)]


def _agreement(results: Results, comparison: pd.DataFrame) -> list[str]:
    cells = comparable(comparison)
    if cells.empty:
        return ["None of the published cells was run."]
    sentences = [
        f"Our mean is within 0.02 of the paper's in {close_counts(cells).near} of the {len(cells)} cells "
        "that we could compare."
    ]
    if cells.published_std.any():
        sentences.append(
            f"By a wider rule, which allows two standard deviations, {verdict_counts(cells)['match']} of "
            f"{len(cells)} published cells match."
        )
    if found := placebo(results):
        own = results.layout.learner_title(results.paper.proposes)
        sentences.append(
            f"As a control: of {found.ran} published cells for {own}, our {own} is within 0.02 in "
            f"{found.own_near}, and the Euclidean distance, which learns nothing, in {found.unlearned_near}."
        )
    return sentences


def _papers_claims(verdicts: list[Verdict]) -> list[str]:
    stated = [one.default for one in verdicts if not one.claim.is_own]
    judged = [finding for finding in stated if finding.enough]
    sentences = []
    if judged:
        n_holding = sum(finding.holds for finding in judged)
        sentences.append(
            f"Of the paper's claims, {n_holding} of {len(judged)} hold under these settings; "
            "other settings may change that."
        )
    if len(judged) < len(stated):
        sentences.append(f"For {len(stated) - len(judged)} of the paper's claims, {TOO_LITTLE}.")
    return sentences


def _own_claims(verdicts: list[Verdict]) -> list[str]:
    own = [one for one in verdicts if one.claim.is_own]
    judged = [one for one in own if one.default.enough]
    sentences = [
        f"Our own claim “{one.claim.text}” {'holds' if one.default.holds else 'does not hold'}: "
        f"{_evidence(one)}."
        for one in judged
    ]
    if len(judged) < len(own):
        sentences.append(f"For {counted(len(own) - len(judged), 'claim')} of our own, {TOO_LITTLE}.")
    return sentences


def _evidence(verdict: Verdict) -> str:
    return f"{verdict.default.text} won/tied/lost" if verdict.claim.counts_wins else verdict.default.text


def _under_readings(verdicts: list[Verdict]) -> list[str]:
    """The papers' claims count apart from ours, which would else seem to be their failures."""
    if all(verdict.reach() == TOO_LITTLE for verdict in verdicts):
        return [f"For all its claims, {TOO_LITTLE}."]
    sentences = []
    for whose, is_own in (("from the papers", False), ("of our own", True)):
        reaches = [one.reach() for one in verdicts if one.claim.is_own == is_own]
        if not reaches:
            continue
        sentence = (
            f"Of {counted(len(reaches), 'claim')} {whose}, {reaches.count('all')} hold under every reading "
            f"that we tried, {reaches.count('some')} under some, and {reaches.count('none')} under none"
        )
        if TOO_LITTLE in reaches:
            sentence += f"; for {reaches.count(TOO_LITTLE)}, {TOO_LITTLE}"
        sentences.append(f"{sentence}.")
    return sentences


def _leader(results: Results) -> str:
    layout, main = results.layout, results.layout.main
    measures = results.headline_measures(main)
    if not (measures and results.ran(main)):
        return "No method has a score."
    measure = "average_precision" if "average_precision" in measures and not layout.measures else measures[0]
    if len(ran := results.ran(main)) == 1:
        return standing.in_words(results, ran[0], measure)
    if len(main.pairs) == 1:
        return f"{layout.title(main.pairs[0])} is the only method, so none is named the best."
    ranks, name = ranked(results, main, main.pairs, measure), describe(measure).title
    means = ranks.means()
    if not means or not ranks.covers_half:
        shared = f"{len(ranks.datasets)} of {ranks.n_ran}"
        return f"The methods have only {shared} data sets in common, too few to name the best."
    best = [pair for pair, rank in means.items() if rank == min(means.values())]
    leaders = f"By {name[0].lower()}{name[1:]}, {listed(map(layout.title, best))}"
    leaders += " has" if len(best) == 1 else " have"
    return (
        f"{leaders} the best mean rank, {means[best[0]]:.2f} among {counted(len(means), 'method')}, "
        f"ranked on {len(ranks.datasets)} of {ranks.n_ran} data sets."
    )


def warnings(results: Results) -> list[str]:
    sentences = [results.vocabulary_note()]
    failed = results.scores[results.scores.status == "failed"]
    if n_failed := len(failed.groupby(PAIR_ON_DATASET)):
        sentences.append(f"Failed, and so left out: {counted(n_failed, 'pair')} of a method and a data set.")
    if results.hubs and results.layout.main.pairs:
        sentences.append(
            f"There are hubs in {listed(results.hubs)}: empty or short rows that, before any scaling, are "
            "among the neighbours of many others. Unless the scaling lengthens them, the Euclidean distance "
            "suffers, so any learned distance may seem to gain. Compare with the learner cosine, or drop the "
            "empty rows with the key drop_empty."
        )
    return list(filter(None, sentences))
