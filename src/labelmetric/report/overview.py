"""The one table that answers first: each method's mean rank and record, by measure."""

import numpy as np

from labelmetric.evaluation.registry import describe
from labelmetric.report.study import Results
from labelmetric.report.table import Table


def overview_table(results: Results) -> Table:
    layout, part = results.layout, results.layout.main
    measures = results.headline_measures(part)
    note = (
        "Mean rank over the data sets on which all ran (1 is best), and wins/ties/losses against each other "
        f"method on each data set, by the {results.test_name}."
    )
    note += "" if None in part.groups() else " Methods compete with those that have the same classifier."
    header = ["Method", *(describe(measure).title for measure in measures)]
    table = Table("overview", "Mean rank and win/tie/loss", header, note=note)
    for group in part.groups().values():
        ranks = [results.mean_ranks(part, group, measure) for measure in measures]
        for pair in group if len(group) > 1 and results.ran(part) else ():
            row = [layout.title(pair)]
            for measure, rank in zip(measures, ranks, strict=True):
                outcomes = [
                    results.outcome(dataset, pair, rival, measure)
                    for dataset in results.ran(part)
                    for rival in group
                    if rival != pair
                ]
                counts = [outcomes.count(outcome) for outcome in (1, 0, -1)]
                if pair in rank and np.isclose(rank[pair], min(rank.values())):
                    table.bold.append((len(table.rows), len(row)))
                record = "({}/{}/{})".format(*counts) if any(counts) else ""
                row.append(f"{rank[pair]:.2f} {record}".strip() if pair in rank else record)
            table.rows.append(row)
    return table
