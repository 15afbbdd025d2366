"""The one table that answers first: each method's mean rank and record, by measure."""

import numpy as np

from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.significance import LEVEL, WinTieLoss
from labelmetric.report._ranks import Ranks, coverage_note, ranked
from labelmetric.report.study import Pair, Results
from labelmetric.report.table import ResultTable


def overview_table(results: Results) -> ResultTable:
    layout, part = results.layout, results.layout.main
    measures = results.headline_measures(part)
    groups = [group for group in part.groups().values() if len(group) > 1] if results.ran(part) else []
    rankings = [[ranked(results, part, group, measure) for measure in measures] for group in groups]
    every = [ranks for by_measure in rankings for ranks in by_measure]
    leaves_out = any(ranks.left_out for ranks in every)
    note = (
        "Mean rank (1 is best), and wins/ties/losses against each other method on each data set, "
        f"by the {results.test_name} at {LEVEL}. {coverage_note(results, part, every)}"
    )
    if part.is_grouped:
        note += " Methods compete with those that have the same classifier."
    header = ["Method", *(describe(measure).title for measure in measures)]
    if leaves_out:
        header.append("Ranked on")
    table = ResultTable("overview", "Mean rank and win/tie/loss", header, note=note, method_column=0)
    for group, by_measure in zip(groups, rankings, strict=True):
        for pair in group:
            row = [layout.title(pair)]
            for ranks in by_measure:
                means = ranks.means()
                if pair in means and ranks.covers_half and np.isclose(means[pair], min(means.values())):
                    table.bold.append((len(table.rows), len(row)))
                counts = _against_the_others(results, pair, group, ranks.measure)
                rank_text = f"{means[pair]:.2f}" if pair in means else ""
                counts_text = f"({counts})" if counts.n_cases else ""
                row.append(f"{rank_text} {counts_text}".strip())
            if leaves_out:
                row.append(_ranked_on(pair, by_measure))
            table.rows.append(row)
    return table


def _against_the_others(results: Results, pair: Pair, group: list[Pair], measure: str) -> WinTieLoss:
    return WinTieLoss.of(
        results.outcome(dataset, pair, rival, measure)
        for dataset in results.ran(results.layout.main)
        for rival in group
        if rival != pair
    )


def _ranked_on(pair: Pair, by_measure: list[Ranks]) -> str:
    counts = sorted({len(ranks.datasets) for ranks in by_measure if pair in ranks.pairs})
    return f"{' or '.join(map(str, counts))} of {by_measure[0].n_ran} data sets" if counts else ""
