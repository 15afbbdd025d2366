"""Tables of how the fits went: time, chosen parameters, solver behaviour, retrieval and the data audit."""

from collections import Counter
from typing import Any

import numpy as np

from labelmetric.papers import read_paper
from labelmetric.report import published
from labelmetric.report.score_tables import numbered, score_text, without_idle_source
from labelmetric.report.study import Results
from labelmetric.report.table import Table


def time_table(results: Results) -> Table:
    layout, part = results.layout, results.layout.main
    quoted, paper = published.published_seconds(layout.paper), read_paper(layout.paper)
    name, title = numbered(paper.tables.get("time"), "time", "Training time in seconds")
    note = (
        "Ours is the sum over all folds of tuning, fitting and the neighbour search. Classifiers that "
        f"share a tuning pass share its time. {paper.notes.get('time', '')}"
    )
    table = Table(
        name, title, ["Data set", "Source", *map(layout.title, part.columns())], note=note, text_columns=2
    )
    for dataset in results.ran(part):
        fits = [results.fits_of(dataset, pair) for pair in part.columns()]
        seconds = [
            f"{sum(sum(fit['seconds'].values()) for fit in folds):.1f}" if folds else "" for folds in fits
        ]
        table.rows.append([dataset, "ours", *seconds])
        if any(theirs := [quoted.get((dataset, *pair)) for pair in part.columns()]):
            table.add_quoted([dataset, "paper", *(f"{value:.1f}" if value else "" for value in theirs)])
    return without_idle_source(table)


def parameter_table(results: Results) -> Table:
    header = [
        "Data set",
        "Method",
        "Chosen most often",
        "In folds",
        "Steps or epochs",
        "Non-zero weights",
        "Fell back or collapsed",
        "Recall",
    ]
    note = (
        "Steps and weights are medians over the folds. "
        "A learner falls back to the original distance when its own is zero. "
        "Recall is that of the approximate search. fits.csv has every fold."
    )
    table = Table("parameters", "Chosen parameters and solver behaviour", header, note=note, text_columns=3)
    shown = set()
    for dataset, *pair in dict.fromkeys(
        (fit["dataset"], fit["learner"], fit["classifier"]) for fit in results.fits
    ):
        fits = results.fits_of(dataset, (pair[0], pair[1]))
        diagnostics = [fit["diagnostics"] for fit in fits]
        chosen, count = Counter(
            ", ".join(f"{key} = {value}" for key, value in fit["params"].items()) for fit in fits
        ).most_common(1)[0]
        is_shared = not chosen and pair[0] != "original"  # one fit serves every classifier
        title = (
            results.layout.learner_title(pair[0]) if is_shared else results.layout.title((pair[0], pair[1]))
        )
        if (not chosen and not diagnostics[0]) or (dataset, title) in shown:
            continue
        shown.add((dataset, title))
        weights = [found["nonzero_path"] for found in diagnostics if "nonzero_path" in found]
        failures = [found.get("fell_back", found.get("collapsed")) for found in diagnostics]
        recalls = [found["recall"] for found in diagnostics if "recall" in found]
        table.rows.append(
            [
                *(dataset, title, chosen, f"{count}/{len(fits)}" if chosen else ""),
                _median([found["n_iter"] for found in diagnostics if "n_iter" in found]),
                f"{_median([path[-1] for path in weights])} of {weights[0][0]}" if weights else "",
                "" if None in failures else f"{sum(failures)}/{len(fits)}",
                f"{np.mean(recalls):.3f}" if recalls else "",
            ]
        )
    used = [column for column in range(len(header)) if column < 3 or any(row[column] for row in table.rows)]
    table.header, table.rows = [header[at] for at in used], [[row[at] for at in used] for row in table.rows]
    return table


def fallback_table(results: Results) -> Table:
    layout, part = results.layout, results.layout.main
    counts = {
        (dataset, pair): [
            fit["diagnostics"].get("fell_back", False) for fit in results.fits_of(dataset, pair)
        ]
        for dataset in results.ran(part)
        for pair in part.columns()
    }
    pairs = list(dict.fromkeys(pair for (_, pair), folds in counts.items() if any(folds)))
    note = "A learner whose own distance is zero falls back to the original one, and then ties with it."
    header = ["Data set", *map(layout.title, pairs)]
    table = Table("fallbacks", "Folds in which a learner was the original distance", header, note=note)
    for name, datasets in [*((name, [name]) for name in results.ran(part)), ("In total", results.ran(part))]:
        folds = [[fold for dataset in datasets for fold in counts[dataset, pair]] for pair in pairs]
        table.rows.append([name, *(f"{sum(found)}/{len(found)}" for found in folds)])
    return table


def retrieval_table(results: Results) -> Table:
    note = (
        "Each label set of a test fold is mapped through G, and the ten nearest test items are retrieved. "
        "An item counts if it has every label asked for. Rare sets have fewer than ten such items."
    )
    header = ["Data set", "Learner", "Precision at 10", "Chance", "Best possible"]
    table = Table(
        "retrieval", "Retrieval by label set (the paper's section 7.2)", header, note=note, text_columns=2
    )
    for dataset in results.layout.main.datasets:
        for learner, classifier in dict(results.layout.main.pairs).items():
            if fits := [
                fit for fit in results.fits_of(dataset, (learner, classifier)) if "retrieval_precision" in fit
            ]:
                columns = (
                    np.array([fit[f"retrieval_{key}"] for fit in fits])
                    for key in ("precision", "chance", "ceiling")
                )
                table.rows.append([dataset, results.layout.learner_title(learner), *map(score_text, columns)])
    return table


def audit_table(results: Results) -> Table:
    rows = [
        [dataset, finding]
        for dataset, findings in results.audit.items()
        for finding in findings or ["Nothing to report."]
    ]
    return Table("audit", "Data audit", ["Data set", "Finding"], rows, text_columns=2)


def _median(values: list[Any]) -> str:
    return f"{np.median(np.hstack(values)):g}" if values else ""
