"""How good a model is: on labelled rows, and as its left-out training rows promise."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric._utils.arrays import Booleans, Floats, Matrix, dense
from labelmetric.datasets.dataset import Dataset
from labelmetric.evaluation.measures import evaluate
from labelmetric.evaluation.thresholds import label_quality, set_quality, threshold_table

PROBABILITIES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
N_WEAKEST = 5
FEWEST_ROWS = 10  # a label with fewer rows has no F1 worth naming
EDGES = (0, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
NOTABLE = 0.1  # lower scores are most of the cases and easy to get right, so they would hide any error


@dataclass(repr=False)
class Evaluation:
    """What `labelmetric evaluate` prints, which is also how it shows.

    Attributes
    ----------
    n_rows : int
        How many rows were scored.
    measures : dict of str to float
        Every measure by name. An F1 of 0/0 counts as 0, as in scikit-learn.
    by_label : DataFrame
        Each label's rows, predictions, precision, recall and F1.
    by_threshold : DataFrame
        The precision, recall, micro-F1 and share of rows tagged that other thresholds give.
    calibration : DataFrame or None
        How often a label with each score is right; None if the scores are no probabilities.
    unseen_labels : dict of str to int
        The labels that the model never saw, with their numbers of rows. They count as missed.
    """

    n_rows: int
    measures: dict[str, float]
    by_label: pd.DataFrame
    by_threshold: pd.DataFrame
    calibration: pd.DataFrame | None
    unseen_labels: dict[str, int]

    def __repr__(self) -> str:
        measures = (f"{name:<20}{value:.4f}" for name, value in self.measures.items())
        parts = [
            "\n".join([f"{self.n_rows} rows and {len(self.by_label)} labels", *measures]),
            _shown(self.by_label),
            "A higher threshold gives fewer tags, and surer ones; predict takes it as --threshold.\n"
            + _shown(self.by_threshold.rename("{:.3g}".format)),
        ]
        if self.calibration is not None:
            parts.append(
                "Calibration: a label with a score of 0.3 should be right three times in ten.\n"
                + _shown(self.calibration.rename(lambda span: f"{span.left:g} to {span.right:g}"))
                + f"\nExpected and observed differ by {calibration_error(self.calibration):.3f}, "
                "for scores from 0.1 up."
            )
        if self.unseen_labels:
            listed = ", ".join(f"{name} ({count})" for name, count in self.unseen_labels.items())
            are_counted = self.by_label.index.isin(list(self.unseen_labels)).any()
            fate = "count them as missed" if are_counted else "leave them out"
            parts.append(f"The model never saw these labels, and the figures above {fate}: {listed}.")
        return "\n\n".join(parts)


def _shown(table: pd.DataFrame) -> str:
    return table.to_string(float_format="%.3f", na_rep="-")


def evaluation_of(
    data: Dataset, scores: Floats, predicted: Booleans, are_probabilities: bool, known_labels_only: bool
) -> Evaluation:
    truth, names = dense(data.targets) > 0, data.label_names
    calibration = reliability(truth, scores) if are_probabilities else None
    thresholds = (
        PROBABILITIES if are_probabilities else np.quantile(scores.max(axis=1), PROBABILITIES).tolist()
    )
    if data.unseen_targets is not None and not known_labels_only:  # they rank last, and are never predicted
        unseen = dense(data.unseen_targets) > 0
        truth, names = np.hstack([truth, unseen]), [*names, *data.unseen_labels]
        scores = np.hstack([scores, np.full(unseen.shape, -np.inf)])
        predicted = np.hstack([predicted, np.zeros_like(unseen)])
    overall = set_quality(truth, predicted)
    measures = evaluate(truth, scores, predicted)
    measures |= {name: overall[name] for name in ("precision", "recall", "rows_tagged")}
    return Evaluation(
        len(scores),
        measures,
        label_quality(truth, predicted, names),
        threshold_table(truth, scores, thresholds),
        calibration,
        data.unseen_labels,
    )


class Expected(NamedTuple):
    """The quality on new rows that are like the training rows.

    Attributes
    ----------
    n_rows : int
        How many training rows it is estimated from, each scored as if it had been left out.
    precision, recall, micro_f1 : float
        Over all labels together.
    rows_tagged : float
        The share of rows that get a label.
    weakest_labels : list of (str, float)
        The labels of lowest F1, with their F1.
    """

    n_rows: int
    precision: float
    recall: float
    micro_f1: float
    rows_tagged: float
    weakest_labels: list[tuple[str, float]]

    def __str__(self) -> str:
        lines = [
            f"Expected on new rows, from {self.n_rows} left-out training rows: micro-F1 {self.micro_f1:.3f}, "
            f"precision {self.precision:.3f}, recall {self.recall:.3f}, "
            f"and {self.rows_tagged:.0%} of rows tagged."
        ]
        if self.weakest_labels:
            weakest = ", ".join(f"{name} ({f1:.2f})" for name, f1 in self.weakest_labels)
            lines.append(f"The weakest labels, by F1: {weakest}.")
        return "\n".join(lines)


def expected_quality(truth: Booleans, predicted: Booleans, names: list[str]) -> Expected:
    by_label = label_quality(truth, predicted, names)
    weakest = by_label.f1[by_label.rows >= FEWEST_ROWS].sort_values(kind="stable")[:N_WEAKEST]
    return Expected(len(truth), **set_quality(truth, predicted), weakest_labels=list(weakest.items()))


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
