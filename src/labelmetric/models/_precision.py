"""Giving a model the threshold for a chosen precision, from the scores of left-out training rows."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from labelmetric._utils import estimators
from labelmetric._utils.arrays import Floats, Integers, Labels, dense
from labelmetric.evaluation.folds import random_folds
from labelmetric.evaluation.thresholds import threshold_for
from labelmetric.evaluation.tuning import Rows
from labelmetric.models.evaluation import expected_quality
from labelmetric.models.model import Model

N_FOLDS = 5
THRESHOLD_CELLS = 5_000_000  # of rows × labels, from which a threshold is learned
ScoresOf: TypeAlias = Callable[[Integers], Floats]


def by_cross_validation(build: Callable[[], tuple[Any, Any]], rows: Rows, seed: int) -> ScoresOf:
    """For a learner and a classifier that have no left-out scores of their own."""
    fold_of_row = random_folds(rows.Y.shape[0], N_FOLDS, seed)

    def scores_of(wanted: Integers) -> Floats:
        scores = np.empty((len(wanted), rows.Y.shape[1]))
        for fold in np.unique(fold_of_row[wanted]):
            learner, classifier = build()
            train = rows.take(fold_of_row != fold)
            estimators.fit(classifier, estimators.fit_transform(learner, train.X, train.Y), train.Y)
            is_held_out = fold_of_row[wanted] == fold
            held_out = estimators.transform(learner, rows.X[wanted[is_held_out]])
            scores[is_held_out] = estimators.label_scores(classifier, held_out)
        return scores

    return scores_of


def choose_threshold(source: str, model: Model, Y: Labels, scores_of: ScoresOf, precision: float) -> None:
    n_rows, n_labels = Y.shape
    most_rows = THRESHOLD_CELLS // n_labels + 1
    sample = np.sort(np.random.default_rng(0).permutation(n_rows)[:most_rows])
    scores, truth = scores_of(sample), dense(Y[sample]) > 0
    model.threshold = threshold_for(precision, truth, scores)
    model.expected = expected_quality(truth, scores >= model.threshold, model.label_names)
    if model.expected.precision < precision:
        warnings.warn(
            f"{source}: a precision of {precision:g} cannot be reached. The best on left-out rows is "
            f"{model.expected.precision:.3f}, with a recall of {model.expected.recall:.3f}, "
            "and the model takes that.",
            stacklevel=4,
        )
