"""Whether scores are probabilities: how often a label with each score is right."""

import numpy as np
import pandas as pd

from labelmetric._utils.arrays import Floats, Matrix, dense

EDGES = (0, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
NOTABLE = 0.1  # lower scores are most of the cases and easy to get right, so they would hide any error


def reliability(truth: Matrix, scores: Floats) -> pd.DataFrame:
    """For each range of scores: its pairs of row and label, their mean score, and the share that is true."""
    bins = np.digitize(scores.ravel(), EDGES[1:-1])
    n_bins = len(EDGES) - 1
    cases = np.bincount(bins, minlength=n_bins)
    expected = np.bincount(bins, weights=scores.ravel(), minlength=n_bins)
    observed = np.bincount(bins, weights=dense(truth).ravel(), minlength=n_bins)
    ranges = pd.IntervalIndex.from_breaks(EDGES, closed="left")
    table = pd.DataFrame({"cases": cases, "expected": expected, "observed": observed}, ranges)[cases > 0]
    table[["expected", "observed"]] = table[["expected", "observed"]].div(table.cases, axis=0)
    return table.rename_axis(columns="score")


def calibration_error(table: pd.DataFrame) -> float:
    """The mean gap between expected and observed, over the cases of a notable score; NaN if there is none."""
    notable = table[table.index.left >= NOTABLE]
    gaps = (notable.expected - notable.observed).abs()
    return float(np.average(gaps, weights=notable.cases)) if len(notable) else np.nan
