"""The table of tests over data sets, in which each data set counts once, by its mean over the folds."""

import numpy as np

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.significance import (
    EQUIVALENT_WITHIN,
    LEVEL,
    bayesian_signed_rank,
    fewest_for_wilcoxon,
    holm,
    wilcoxon,
)
from labelmetric.report.significance_tables import contests
from labelmetric.report.study import Pair, Results
from labelmetric.report.table import ResultTable


def mean_gains(results: Results, pair: Pair, rival: Pair, measure: str) -> Floats:
    """By how much the pair is better, on each data set that both ran on."""
    by_fold = [results.differences(name, pair, rival, measure) for name in results.layout.main.datasets]
    return np.array([differences.mean() for differences in by_fold if len(differences)])


def over_datasets_table(results: Results) -> ResultTable:
    layout = results.layout
    header = ["Measure", "Method", "Against", "Data sets", "Ahead on", "Mean gain", "Wilcoxon p"]
    header += ["P(better)", "P(equivalent)", "P(worse)"]
    note = (
        "Each data set counts once, by its mean over the folds. Wilcoxon's signed-rank test has Holm's "
        f"adjustment over the rivals of one method, and is in bold below {LEVEL}. The probabilities are the "
        f"Bayesian signed-rank test's, for which two methods are equivalent within {EQUIVALENT_WITHIN}."
    )
    table = ResultTable(
        "over_datasets", "Tests over the data sets", header, note=note, text_columns=3, method_column=1
    )
    rivals_of: dict[Pair, list[Pair]] = {}
    for pair, rival in contests(layout.main, layout.in_focus()):
        rivals_of.setdefault(pair, []).append(rival)
    for measure in results.headline_measures(layout.main):
        for pair, rivals in rivals_of.items():
            _add_rows(table, results, measure, pair, rivals)
    return table


def _add_rows(table: ResultTable, results: Results, measure: str, pair: Pair, rivals: list[Pair]) -> None:
    """One for each rival that shares enough data sets with the pair for the test to reach its level."""
    by_rival = {rival: mean_gains(results, pair, rival, measure) for rival in rivals}
    tested = {rival: gains for rival, gains in by_rival.items() if len(gains)}
    while tested and min(map(len, tested.values())) < fewest_for_wilcoxon(len(tested)):
        fewest = min(map(len, tested.values()))
        tested = {rival: gains for rival, gains in tested.items() if len(gains) > fewest}
    p_values = holm([wilcoxon(gains) for gains in tested.values()])
    for (rival, gains), p_value in zip(tested.items(), p_values, strict=True):
        if p_value < LEVEL:
            table.bold.append((len(table.rows), table.header.index("Wilcoxon p")))
        table.rows.append(
            [
                describe(measure).title,
                results.layout.title(pair),
                results.layout.title(rival),
                str(len(gains)),
                str(np.count_nonzero(gains.round(12) > 0)),
                f"{gains.mean():+.3f}",
                f"{p_value:.2g}",
                *(f"{chance:.2f}" for chance in bayesian_signed_rank(gains)),
            ]
        )
