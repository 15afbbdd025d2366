"""Tables of the data sets and of each measure, with the paper's numbers under ours."""

import pandas as pd

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.registry import describe
from labelmetric.papers import read_paper
from labelmetric.report import published
from labelmetric.report.study import Layout, Pair, Part, Results, deviation
from labelmetric.report.table import Table

CONVENTION_NOTES = {
    "paper": "of tied labels the higher index ranks first, a tied pair is a ranking error, coverage is "
    "(rank − 1)/labels, and F1 counts 0/0 as 1",
    "sklearn": "tied labels all get the worst rank, coverage is the rank, and F1 counts 0/0 as 0",
    "mulan": "of tied labels the higher index ranks first, coverage is rank − 1, and F1 counts 0/0 as 1",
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
    if vote := layout.classifiers.get("knn", {}).get("params"):
        weights = "weights 1/d" if vote.get("weights") == "distance" else "equal weights"
        note += f" kNN votes with {weights} and predicts from {vote.get('threshold', 0.5)}."
    return note


def numbered(number: int | None, name: str, title: str) -> tuple[str, str]:
    """A table's file name and title, with its number in the paper if it has one."""
    return (f"table{number}_{name}", f"Table {number}. {title}") if number else (name, title)


def dataset_table(results: Results) -> Table:
    layout, quoted = results.layout, published.published_datasets(results.layout.paper)
    name, title = numbered(read_paper(layout.paper).tables.get("datasets"), "datasets", "Data sets")
    header = ["Data set", "Source", "Domain", *(heading for heading, _ in STATISTICS.values())]
    table = Table(
        name, title, header, text_columns=3, note="Cardinality is labels per row, and density that per label."
    )

    def cells(values: dict[str, float]) -> list[str]:
        return [
            format(values[key], form) if pd.notna(values.get(key)) else ""
            for key, (_, form) in STATISTICS.items()
        ]

    for dataset, about in layout.datasets.items():
        values = dict(results.statistics.get(dataset, {}))
        if values and about["max_features"]:
            values["features"] = min(values["features"], about["max_features"])
        table.rows.append(
            [
                dataset,
                "ours",
                about["domain"],
                *(cells(values) if values else ["unavailable", *cells({})[1:]]),
            ]
        )
        if dataset in quoted.index:
            table.add_quoted([dataset, "paper", "", *cells(quoted.loc[dataset].to_dict())])
    return without_idle_source(table)


def measure_tables(results: Results) -> list[Table]:
    """One a measure, the paper's first."""
    layout, part = results.layout, results.layout.main
    numbers = read_paper(layout.paper).measures
    quoted = {
        (cell.dataset, (cell.learner, cell.classifier), cell.measure): cell
        for cell in published.published_cells(layout.paper).itertuples()
    }
    tables = []
    measures = [name for name in results.shown_measures(part) if not name.startswith("accuracy_")]
    for measure in sorted(measures, key=lambda name: numbers.get(name) or 99):
        name, title = numbered(numbers.get(measure), measure, heading(measure))
        header = ["Data set", "Source", *(layout.title(pair) for pair in part.columns())]
        table = Table(name, title, header, note=_score_note(layout, part), text_columns=2)
        for dataset in part.datasets:
            add_scores(table, results, part, dataset, measure, [dataset, "ours"])
            cells = [quoted.get((dataset, pair, measure)) for pair in part.columns()]
            if any(cells):
                table.add_quoted([dataset, "paper", *map(quoted_text, cells)])
        ranks = {
            pair: rank
            for group in part.groups().values()
            for pair, rank in results.mean_ranks(part, group, measure).items()
            if len(group) > 1
        }
        if ranks:
            table.footer = [
                "Mean rank",
                "",
                *(f"{ranks[pair]:.2f}" if pair in ranks else "" for pair in part.columns()),
            ]
        if measure == "macro_f1_strict":
            table.note += " This table alone counts 0/0 as 0 under every convention."
        if any("†" in text for row in table.rows for text in row):
            table.note += (
                " † This published cell looks misprinted or uses another convention: see comparison.csv."
            )
        tables.append(without_idle_source(table))
    return tables


def extra_table(results: Results, name: str, part: Part, measures: list[str]) -> Table:
    layout = results.layout
    header = ["Measure", "Data set", *(layout.title(pair, part) for pair in part.columns())]
    table = Table(name, part.title, header, note=_score_note(layout, part), text_columns=2)
    if measures == ["rrmse"]:
        table.note = (
            "Mean ± standard deviation over the folds of the RMSE relative to predicting the training mean."
        )
    for measure in measures:
        for dataset in part.datasets:
            add_scores(table, results, part, dataset, measure, [describe(measure).title, dataset])
    return table


def heading(measure: str) -> str:
    return (
        f"{describe(measure).title} ({'higher' if describe(measure).higher_is_better else 'lower'} is better)"
    )


def score_text(values: Floats) -> str:
    return mean_text(values.mean(), deviation(values) if len(values) > 1 else None)


def mean_text(mean: float, std: float | None) -> str:
    """With no deviation for a single split."""
    return f"{mean:.3f}" if std is None else f"{mean:.3f} ± {std:.3f}"


def quoted_text(cell: pd.Series | None) -> str:
    return "" if cell is None else mean_text(cell.mean, cell.std or None) + " †" * bool(cell.note)


def add_scores(
    table: Table, results: Results, part: Part, dataset: str, measure: str, lead: list[str]
) -> None:
    """A row of mean ± std, with the best of each group in bold, as far as three decimals tell."""
    values = {pair: results.values(dataset, pair, measure) for pair in part.columns()}
    sign = 1 if describe(measure).higher_is_better else -1
    for group in part.groups().values():
        merit: dict[Pair, float] = {
            pair: sign * float(f"{values[pair].mean():.3f}") for pair in group if len(values[pair])
        }
        best = [pair for pair in merit if merit[pair] == max(merit.values()) and len(group) > 1]
        table.bold += [(len(table.rows), len(lead) + part.columns().index(pair)) for pair in best]
        own = next((pair for name in results.layout.focus for pair in group if name in pair), None)
        for rival in group if own else ():
            if own and (won := results.outcome(dataset, own, rival, measure)):
                table.marks.append(
                    (len(table.rows), len(lead) + part.columns().index(rival), "•" if won > 0 else "◦")
                )
                whose = results.layout.short_title(own, part)
                table.legend = f"• {whose} is significantly better, and ◦ worse ({results.test_name})."
    cells = [
        score_text(folds) if len(folds) else results.status(dataset, pair, measure)
        for pair, folds in values.items()
    ]
    table.rows.append(lead + cells)


def without_idle_source(table: Table) -> Table:
    """Drop the second column, Source, from a table that quotes no paper."""
    if not table.quoted_rows:
        for row in [table.header, *table.rows, table.footer]:
            del row[1:2]
        table.marks = [(row, column - 1, mark) for row, column, mark in table.marks]
        table.bold = [(row, column - 1) for row, column in table.bold]
        table.text_columns -= 1
    return table


def _score_note(layout: Layout, part: Part) -> str:
    best = "the best" if None in part.groups() else "the best for each classifier"
    return f"Mean ± standard deviation over the folds; {best} is in bold. {convention_note(layout)}"
