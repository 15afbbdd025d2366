"""What a model's left-out training rows promise: its quality, and the threshold for a chosen precision."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Booleans, Floats, Integers, dense
from labelmetric.datasets.grouping import Grouping, group_folds
from labelmetric.errors import InputError
from labelmetric.evaluation.folds import Folds, tested_rows, time_folds
from labelmetric.evaluation.thresholds import threshold_for
from labelmetric.evaluation.trials import Rows
from labelmetric.models.evaluation import expected_quality
from labelmetric.models.model import Model

N_FOLDS = 5
LATEST_FOLDS = 2  # of those by time; the earlier ones train on too little to stand for the model
MOST_CELLS = 5_000_000  # of rows × labels, from which a threshold is learned


class Scored(NamedTuple):
    """Training rows, each with what a model gave it that had not seen it."""

    rows: Integers
    scores: Floats
    predicted: Booleans


def sample_of(rows: Integers, n_labels: int) -> Integers:
    return np.sort(np.random.default_rng(0).permutation(rows)[: MOST_CELLS // n_labels + 1])


def estimating_folds(grouping: Grouping, seed: int) -> Folds:
    if grouping.times is not None:
        folds = folds_by_time(grouping)
        return Folds(folds.tested[-LATEST_FOLDS:], folds.trained[-LATEST_FOLDS:])
    if grouping.n_groups < 2:
        raise InputError("all rows are of one group, so none can be left out.")
    return Folds.testing(tested_rows([group_folds(grouping.groups, N_FOLDS, np.random.default_rng(seed))]))


def folds_by_time(grouping: Grouping) -> Folds:
    """As many as the times allow, such as a few years."""
    assert grouping.times is not None
    return time_folds(grouping, int(np.clip(len(np.unique(grouping.times)) - 1, 1, N_FOLDS)))


def by_refitting(fit: Callable[[Rows], Model], rows: Rows, folds: Folds) -> Scored:
    """`rows` are not preprocessed yet, since each fold must learn that anew too."""
    is_wanted = np.zeros(rows.Y.shape[0], bool)
    is_wanted[sample_of(np.flatnonzero(folds.tested.any(axis=0)), rows.Y.shape[1])] = True
    by_fold = []
    for train, test in Folds(folds.tested & is_wanted, folds.trained).indices():
        if len(test):
            model = fit(rows.take(train))
            by_fold.append((test, *model.decided(model.embedded_inputs(rows.X[test]))))
    tested, scores, predicted = map(np.concatenate, zip(*by_fold, strict=True))
    return Scored(tested, scores, predicted > 0)


def set_expectation(source: str, model: Model, rows: Rows, scored: Scored, precision: float | None) -> None:
    """With a `precision`, the model also gets its threshold."""
    truth, predicted = dense(rows.Y[scored.rows]) > 0, scored.predicted
    if precision is not None:
        model.threshold = threshold_for(precision, truth, scored.scores)
        predicted = scored.scores >= model.threshold
    model.expected = expected_quality(truth, predicted, model.label_names)
    if precision is not None and model.expected.precision < precision:
        warnings.warn(
            f"{source}: a precision of {precision:g} cannot be reached. The best on left-out rows is "
            f"{model.expected.precision:.3f}, with a recall of {model.expected.recall:.3f}, "
            "and the model takes that.",
            stacklevel=4,
        )
