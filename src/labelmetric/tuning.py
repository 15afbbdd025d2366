"""Choosing parameters by cross-validation. Nothing here is ever given a test row."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold

from labelmetric.arrays import Floats, Matrix
from labelmetric.estimators import fit, fit_transform, is_ours, label_scores, transform
from labelmetric.measures import CONVENTIONS, Convention, ranking_measures

log = logging.getLogger(__name__)

Params = dict[str, Any]


class Rows(NamedTuple):
    X: Matrix
    Y: Matrix

    def take(self, rows: Any) -> "Rows":
        return Rows(self.X[rows], self.Y[rows])


class Choice(NamedTuple):
    learner: Params
    classifier: Params
    average_precision: float


def candidates(grid: Mapping[str, Sequence[Any]]) -> list[Params]:
    """Every combination, with the last parameter changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def tune(
    learner: Any,
    classifier: Any,
    learner_grid: Mapping[str, Sequence[Any]],
    classifier_grid: Mapping[str, Sequence[Any]],
    train: Rows,
    n_folds: int = 3,
    seed: int = 0,
    convention: Convention = CONVENTIONS["paper"],
) -> Choice:
    """The parameters with the best mean average precision; the first of equals wins.

    A candidate that falls back to the original distance on any fold wins only if all do.
    """
    learners, classifiers = candidates(learner_grid), candidates(classifier_grid)
    precisions, fallbacks = [], []
    for number, (inner, held_out) in enumerate(
        KFold(n_folds, shuffle=True, random_state=seed).split(train.X), 1
    ):
        log.info(
            "tuning: inner fold %d of %d, %d candidates", number, n_folds, len(learners) * len(classifiers)
        )
        precision, fell_back = score_candidates(
            learner, classifier, learners, classifiers, train.take(inner), train.take(held_out), convention
        )
        precisions.append(np.nan_to_num(precision))  # a fold with no row to rank favours nobody
        fallbacks.append(fell_back)
    mean = np.mean(precisions, axis=0)
    merit = mean - 2 * np.any(fallbacks, axis=0)[:, None]
    best = np.unravel_index(merit.argmax(), merit.shape)
    return Choice(learners[best[0]], classifiers[best[1]], float(mean[best]))


def score_candidates(
    learner: Any,
    classifier: Any,
    learners: list[Params],
    classifiers: list[Params],
    train: Rows,
    held_out: Rows,
    convention: Convention,
) -> tuple[Floats, list[bool]]:
    """Average precision on `held_out`, learners × classifiers, and which learners fell back."""

    def precisions(embedded: Matrix, query: Matrix) -> list[float]:
        return [
            ranking_measures(held_out.Y, scores, convention)["average_precision"]
            for scores in _label_scores(classifier, classifiers, Rows(embedded, train.Y), query)
        ]

    @cache
    def with_original_distance() -> list[float]:
        return precisions(train.X, held_out.X)

    found, fell_back = [], []
    # Our estimators share work between candidates. A subclass may have its own `fit`, so it does not.
    if is_ours(learner) and hasattr(learner, "embed_each"):
        for embeddings in learner.embed_each(train.X, train.Y, held_out.X, learners):
            found.append(precisions(*embeddings) if embeddings else with_original_distance())
            fell_back.append(not embeddings)
    else:
        for params in learners:
            fitted = clone(learner).set_params(**params)
            found.append(precisions(fit_transform(fitted, train.X, train.Y), transform(fitted, held_out.X)))
            fell_back.append(bool(getattr(fitted, "fell_back_", False)))
    return np.array(found), fell_back


def _label_scores(classifier: Any, classifiers: list[Params], train: Rows, query: Matrix) -> Iterator[Floats]:
    if is_ours(classifier) and hasattr(classifier, "score_each"):
        yield from classifier.score_each(train.X, train.Y, query, classifiers)
    else:
        for params in classifiers:
            yield label_scores(fit(clone(classifier).set_params(**params), train.X, train.Y), query)
