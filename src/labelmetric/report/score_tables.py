"""Tables of the data sets and of each measure, with the paper's numbers under ours."""

import math

import numpy as np
import pandas as pd

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.registry import describe, label_of
from labelmetric.evaluation.significance import LEVEL
from labelmetric.papers import Cell
from labelmetric.report import published
from labelmetric.report._ranks import coverage_note, mean_ranks, ranked
from labelmetric.report.comparison import NEAR, verdict
from labelmetric.report.fold_details import folds_key
from labelmetric.report.layout import StudyPart
from labelmetric.report.study import PENDING, Layout, Pair, Results, deviation
from labelmetric.report.table import ResultTable

BETTER, WORSE, FELL_BACK = "▲", "▼", "‡"
CONVENTION_NOTES = {
    "neutral": "tied labels count as the mean over their orders, coverage is (rank − 1)/labels, and F1 "
    "counts 0/0 as 0",
    "paper": "of tied labels the higher index ranks first, a tied pair is a ranking error, coverage is "
    "(rank − 1)/labels, and F1 counts 0/0 as 1",
    "strict": "of tied labels the higher index ranks first, a tied pair is a ranking error, coverage is "
    "(rank − 1)/labels, and F1 counts 0/0 as 0",
    "sklearn": "tied labels all get the worst rank, coverage is the rank, and F1 counts 0/0 as 0",
    "mulan": "of tied labels the higher index ranks first, coverage is rank − 1, and F1 counts 0/0 as 1",
    "meka": "of tied labels the lower index ranks first, but in average precision all get the worst rank, "
    "and F1 counts 0/0 as 0",
}
DECISION_NOTES = {
    "own": "",
    "learned": "Thresholds are learned on held-out training rows.",
    "cardinality": "Each threshold is set among the test rows' scores, to predict as many labels a row as "
    "training has. It uses no test label.",
}
STATISTICS = {
    "rows": ("Rows", ".0f"),
    "features": ("Features", ".0f"),
    "labels": ("Labels", ".0f"),
    "cardinality": ("Cardinality", ".3f"),
    "density": ("Density", ".3f"),
    "label_sets": ("Label sets", ".0f"),
    "label_set_share": ("Label sets per row", ".3f"),
}


def convention_note(layout: Layout) -> str:
    note = f"Convention '{layout.convention}': {CONVENTION_NOTES[layout.convention]}."
    if decision := layout.protocol.get("decision"):
        return f"{note} {DECISION_NOTES[decision]}".strip()
    if vote := layout.classifiers.get("knn", {}).get("params"):
        weights = "weights 1/d" if vote.get("weights") == "distance" else "equal weights"
        note += f" kNN votes with {weights} and predicts from {vote.get('threshold', 0.5)}."
    return note


def dataset_table(results: Results) -> ResultTable:
    layout, quoted = results.layout, published.published_datasets(results.layout.paper)
    header = ["Data set", "Source", "Domain", *(heading for heading, _ in STATISTICS.values())]
    table = ResultTable(
        "datasets",
        "Data sets",
        header,
        note="Cardinality is labels per row, and density that per label.",
        text_columns=3,
        number=results.paper.tables.get("datasets"),
    )

    def cells(values: dict[str, float]) -> list[str]:
        return [
            format(values[key], form) if pd.notna(values.get(key)) else ""
            for key, (_, form) in STATISTICS.items()
        ]

    for dataset, about in layout.datasets.items():
        values = dict(results.statistics.get(dataset, {}))
        max_features = about.get("max_features")
        if max_features and "features" in values:
            values["features"] = min(values["features"], max_features)
        row = cells(values)
        if dataset not in results.statistics:
            row[0] = PENDING if dataset in results.datasets_with(PENDING) else "unavailable"
        table.rows.append([dataset, "ours", about["domain"], *row])
        if dataset in quoted.index:
            table.add_quoted([dataset, "paper", "", *cells(quoted.loc[dataset].to_dict())])
    return without_idle_source(table)


def measure_tables(results: Results) -> list[ResultTable]:
    """One a measure, the paper's first."""
    shown = results.shown_measures(results.layout.main)
    measures = [name for name in shown if not label_of(name)]
    measures.sort(key=lambda name: results.paper.measures.get(name) or math.inf)
    return [_measure_table(results, measure) for measure in measures]


def _measure_table(results: Results, measure: str) -> ResultTable:
    layout, part = results.layout, results.layout.main
    table = pair_table(results, part, measure, heading(measure), ["Data set", "Source"])
    table.number = results.paper.measures.get(measure)
    for dataset in part.datasets:
        add_scores(table, results, part, dataset, measure, [dataset, "ours"])
        add_published(table, results, dataset, measure, [dataset, "paper"])
    notes = [_score_note(part), *mark_notes(table), _add_ranks(table, results, measure)]
    if measure == "macro_f1_strict":
        notes.append("This table alone counts 0/0 as 0 under every convention.")
    if table.quotes_suspect_cell:
        notes.append("† This published cell looks misprinted or uses another convention: see comparison.csv.")
    table.note = " ".join(filter(None, [*notes, convention_note(layout)]))
    return without_idle_source(table)


def pair_table(results: Results, part: StudyPart, name: str, title: str, lead: list[str]) -> ResultTable:
    """An empty table with a column for each pair, grouped by classifier."""
    layout, columns = results.layout, dict(enumerate(part.columns(), len(lead)))
    header = [*lead, *(layout.title(pair, part) for pair in columns.values())]
    table = ResultTable(name, title, header, text_columns=len(lead), has_methods_across=True)
    if part.is_grouped:
        table.grouped = {
            at: (layout.classifier_title(classifier), layout.learner_title(learner))
            for at, (learner, classifier) in columns.items()
        }
    if part is layout.main:
        table.added = [at for at, pair in columns.items() if pair in results.added]
    return table


def _competing(results: Results, part: StudyPart) -> list[list[Pair]]:
    """The groups within which the best is marked. The columns that we added to a paper's stand apart."""
    apart = results.added if part is results.layout.main else []
    groups = ([pair for pair in group if pair not in apart] for group in part.groups().values())
    return [group for group in groups if len(group) > 1]


def _add_ranks(table: ResultTable, results: Results, measure: str) -> str:
    """Put our mean ranks under the table, with the paper's on the same data sets; return what they cover."""
    part = results.layout.main
    found = [ranked(results, part, group, measure) for group in _competing(results, part)]
    ours = {pair: rank for ranks in found for pair, rank in ranks.means().items()}
    theirs: dict[Pair, float] = {}
    for ranks in found:
        keys = [(dataset, pair, measure) for dataset in ranks.datasets for pair in ranks.pairs]
        if keys and all(key in results.published for key in keys):
            means = np.reshape([results.published[key].mean for key in keys], ranks.losses.shape)
            losses = -describe(measure).sign * means
            theirs |= zip(ranks.pairs, mean_ranks(losses), strict=True)

    def footer(source: str, ranks: dict[Pair, float]) -> list[str]:
        cells = [f"{ranks[pair]:.2f}" if pair in ranks else "" for pair in part.columns()]
        return ["Mean rank", source, *cells] if ranks else []

    table.footer, table.quoted_footer = footer("ours", ours), footer("paper", theirs)
    return coverage_note(results, part, found) if results.ran(part) else ""


def mark_notes(table: ResultTable) -> list[str]:
    notes, flags = [], {flag for _, _, flag in table.flags}
    if flags & {BETTER, WORSE}:
        notes.append(f"Ours is more than {NEAR} from the paper's, and {BETTER} better or {WORSE} worse.")
    if FELL_BACK in flags:
        notes.append(f"{FELL_BACK} In some folds it learned no distance, and fell back on the Euclidean one.")
    if table.added:
        notes.append("The methods in italics are not in the paper, and are neither bold nor ranked.")
    return notes


def extra_table(results: Results, name: str, part: StudyPart, measures: list[str]) -> ResultTable:
    table = pair_table(results, part, name, part.title, ["Measure", "Data set"])
    table.note = f"{_score_note(part)} {convention_note(results.layout)}"
    if measures == ["rrmse"]:
        table.note = (
            "Mean ± standard deviation over the folds of the RMSE relative to predicting the training mean."
        )
    for measure in measures:
        for dataset in part.datasets:
            add_scores(table, results, part, dataset, measure, [describe(measure).title, dataset])
    table.note = " ".join([*mark_notes(table), table.note])
    return table


def heading(measure: str) -> str:
    described = describe(measure)
    return f"{described.title} ({'higher' if described.higher_is_better else 'lower'} is better)"


def score_text(values: Floats) -> str:
    return mean_text(values.mean(), deviation(values) if len(values) > 1 else None)


def mean_text(mean: float, std: float | None) -> str:
    """With no deviation for a single split."""
    mean = round(float(mean), 7)  # so that scores stored to eight decimals show a mean of 0.1265 alike
    return f"{mean:.3f}" if std is None else f"{mean:.3f} ± {std:.3f}"


def quoted_text(cell: Cell | None) -> str:
    if cell is None:
        return ""
    return mean_text(cell.mean, cell.std or None) + (" †" if cell.note else "")


def add_scores(
    table: ResultTable, results: Results, part: StudyPart, dataset: str, measure: str, lead: list[str]
) -> None:
    """A row of mean ± std."""
    values = {pair: results.values(dataset, pair, measure) for pair in part.columns()}
    means = {pair: float(folds.mean()) for pair, folds in values.items() if len(folds)}
    _bold_best(table, results, part, measure, means)
    _mark_significance(table, results, part, dataset, measure)
    for column, pair in enumerate(part.columns(), len(lead)):
        if pair in means:
            table.links.append((len(table.rows), column, folds_key(results, dataset, pair)))
            if any(results.fell_back(dataset, pair)):
                table.flags.append((len(table.rows), column, FELL_BACK))
    cells = [
        score_text(folds) if len(folds) else results.status(dataset, pair, measure)
        for pair, folds in values.items()
    ]
    table.rows.append(lead + cells)


def add_published(table: ResultTable, results: Results, dataset: str, measure: str, lead: list[str]) -> None:
    """The paper's row, if it has one, under ours; and a flag on each of our cells that is far off."""
    part = results.layout.main
    cells = {pair: results.published.get((dataset, pair, measure)) for pair in part.columns()}
    if not any(cells.values()):
        return
    for column, (pair, cell) in enumerate(cells.items(), len(lead)):
        values = results.values(dataset, pair, measure)
        if cell and cell.note:
            table.quotes_suspect_cell = True
        elif cell and len(values):
            found = verdict(measure, values.mean() - cell.mean, NEAR)
            if found != "match":
                table.flags.append((len(table.rows) - 1, column, BETTER if found == "better" else WORSE))
    _bold_best(table, results, part, measure, {pair: cell.mean for pair, cell in cells.items() if cell})
    table.add_quoted([*lead, *map(quoted_text, cells.values())])


def _bold_best(
    table: ResultTable, results: Results, part: StudyPart, measure: str, means: dict[Pair, float]
) -> None:
    """In the row to come, the best of each group, as far as three decimals tell."""
    best_of = max if describe(measure).higher_is_better else min
    for group in _competing(results, part):
        printed = {pair: float(f"{means[pair]:.3f}") for pair in group if pair in means}
        if len(printed) < 2:
            continue
        for pair in printed:
            if printed[pair] == best_of(printed.values()):
                table.bold.append((len(table.rows), table.text_columns + part.columns().index(pair)))


def _mark_significance(
    table: ResultTable, results: Results, part: StudyPart, dataset: str, measure: str
) -> None:
    """In the row to come. The papers' tables have no such marks; their tests have a table of their own."""
    layout = results.layout
    if part is layout.main and results.paper.name:
        return
    for group in part.groups().values():
        own = layout.first_in_focus(group)
        if own is None:
            continue
        for rival in group:
            found = results.outcome(dataset, own, rival, measure)
            if found in (1, -1):
                column = table.text_columns + part.columns().index(rival)
                table.marks.append((len(table.rows), column, "•" if found == 1 else "◦"))
                table.legend = (
                    f"• {layout.short_title(own, part)} is significantly better, "
                    f"and ◦ worse ({results.test_name} at {LEVEL})."
                )


def without_idle_source(table: ResultTable) -> ResultTable:
    """Drop the second column, Source, from a table that quotes no paper."""
    if not table.quoted_rows:
        table.drop_text_column(1)
    return table


def _score_note(part: StudyPart) -> str:
    best = "the best for each classifier" if part.is_grouped else "the best"
    return f"Mean ± standard deviation over the folds; {best} is in bold."
