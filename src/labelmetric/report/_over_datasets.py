"""The table of tests over data sets, in which each data set counts once, by its mean over the folds."""

import numpy as np

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.significance import EQUIVALENT_WITHIN, LEVEL, bayesian_signed_rank, holm, wilcoxon
from labelmetric.report.significance_tables import contests
from labelmetric.report.study import Pair, Results
from labelmetric.report.table import Table

FEWEST_DATASETS = 6  # with fewer, Wilcoxon's test cannot reach the level


def mean_gains(results: Results, pair: Pair, rival: Pair, measure: str) -> Floats:
    """By how much the pair is better, on each data set that both ran on."""
    by_fold = [results.differences(name, pair, rival, measure) for name in results.layout.main.datasets]
    return np.array([differences.mean() for differences in by_fold if len(differences)])


def over_datasets_table(results: Results) -> Table:
    layout = results.layout
    header = ["Measure", "Method", "Against", "Data sets", "Ahead on", "Mean gain", "Wilcoxon p"]
    header += ["P(better)", "P(equivalent)", "P(worse)"]
    note = (
        "Each data set counts once, by its mean over the folds. Wilcoxon's signed-rank test has Holm's "
        f"adjustment over the rivals of one method, and is in bold below {LEVEL}. The probabilities are the "
        f"Bayesian signed-rank test's, for which two methods are equivalent within {EQUIVALENT_WITHIN}."
    )
    table = Table("over_datasets", "Tests over the data sets", header, note=note, text_columns=3)
    matches = contests(layout.main, layout.in_focus())
    for measure in results.headline_measures(layout.main):
        for pair in dict.fromkeys(pair for pair, _ in matches):
            gains = {
                rival: mean_gains(results, pair, rival, measure) for own, rival in matches if own == pair
            }
            gains = {rival: found for rival, found in gains.items() if len(found) >= FEWEST_DATASETS}
            adjusted = holm([wilcoxon(found) for found in gains.values()])
            for (rival, found), p_value in zip(gains.items(), adjusted, strict=True):
                if p_value < LEVEL:
                    table.bold.append((len(table.rows), header.index("Wilcoxon p")))
                names = [describe(measure).title, layout.title(pair), layout.title(rival)]
                counts = [str(len(found)), str(np.count_nonzero(found.round(12) > 0)), f"{found.mean():+.3f}"]
                chances = [f"{chance:.2f}" for chance in bayesian_signed_rank(found)]
                table.rows.append([*names, *counts, f"{p_value:.2g}", *chances])
    return table
