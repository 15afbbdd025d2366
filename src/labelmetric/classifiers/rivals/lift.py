"""LIFT: features of its own for each label (Zhang and Wu, IEEE TPAMI 2015)."""

import math
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from labelmetric._utils import validation
from labelmetric._utils.arrays import (
    Floats,
    Integers,
    Labels,
    Matrix,
    MatrixLike,
    dense,
    label_columns,
    squared_norms,
)
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.products import SparseRows, times, transposed_times
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers.rivals._base import Rival

MOST_ROUNDS = 100
ROUNDING = 1e-13
STEP_LENGTHS = 0.5 ** np.arange(6)


class LIFT(Rival):
    """For each label, clusters the rows with it and those without, and learns from the distances to both.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        The base estimator; by default a linear SVM.
    ratio : float
        Each side gets this share of the smaller side's rows as its number of centres, rounded up.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds k-means and the base estimators.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> LIFT(random_state=0).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    most_terms = 5000
    models_per_label = 20

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        ratio: float = 0.1,
        C: float | None = None,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.ratio = ratio
        self.C = C
        self.threshold = threshold
        self.random_state = random_state

    def fit_each(self, X: MatrixLike, y: MatrixLike, candidates: Iterable[dict[str, Any]]) -> Iterator[Self]:
        """Yield a fitted copy per set of parameters. Those with the same `ratio` share their centres."""
        by_ratio: dict[float, list[Floats]] = {}
        for candidate in candidates:
            model = copy(self).set_params(**candidate)
            features = validation.training_features(model, X)
            labels, rng = model._fit_labels(features, y), validation.generator(model.random_state)
            model._fit(features, labels, rng, by_ratio.get(model.ratio))
            by_ratio[model.ratio] = model.centres_
            yield model

    def _default_estimator(self) -> BaseEstimator:
        return NewtonSVM()

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator, known: list[Floats] | None = None) -> None:
        validation.require_between(self, "ratio", 1e-9, 1)
        seed, columns = int(rng.integers(2**31)), label_columns(Y)
        self.centres_ = known or [self._centres(X, column, seed) for column in columns]
        self.models_, self.means_ = [], []
        for centres, column in zip(self.centres_, columns, strict=True):
            distances = _distances(X, centres)
            # Centring spares the SVM a large bias, which it would penalise.
            self.means_.append(distances.mean(axis=0))
            distances -= self.means_[-1]
            self.models_ += self._class_models(distances, [column], rng)

    def _centres(self, X: Matrix, column: Integers, seed: int) -> Floats:
        sides = X[column == 1], X[column == 0]
        n_centres = math.ceil(self.ratio * min(side.shape[0] for side in sides))
        if not n_centres:
            return np.zeros((1, X.shape[1]))
        return np.vstack([k_means(side, n_centres, np.random.default_rng(seed)) for side in sides])

    def _scores(self, X: Matrix) -> Floats:
        columns = []
        for centres, mean, model in zip(self.centres_, self.means_, self.models_, strict=True):
            distances = _distances(X, centres)
            columns.append(model.probabilities(distances - mean)[:, 1])
        return np.column_stack(columns)

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        seconds, megabytes, _ = super().estimate_cost(shape)
        return Cost(seconds, megabytes + 24e-6 * self.ratio * shape.rows**2)  # rows × centres, three times


def k_means(X: Matrix, n_centres: int, rng: np.random.Generator) -> Floats:
    """Lloyd's algorithm, from rows drawn at random. A centre that loses all its rows stays where it was."""
    n_rows = X.shape[0]
    centres, nearest = dense(X[rng.choice(n_rows, n_centres, replace=False)]), np.full(n_rows, -1)
    # Sparse rows have no large offset, so float32 tells their centres apart.
    dtype = np.float32 if sparse.issparse(X) else np.float64
    rows = SparseRows.of(X.astype(dtype)) if sparse.issparse(X) else X
    for _ in range(MOST_ROUNDS):
        products = times(rows, np.ascontiguousarray(-2 * centres.T, dtype))
        products += squared_norms(centres).astype(dtype)
        nearest, before = products.argmin(axis=1), nearest
        if (nearest == before).all():
            break
        members = sparse.csr_array((np.ones(n_rows), nearest, np.arange(n_rows + 1)), (n_rows, n_centres))
        sizes = np.bincount(nearest, minlength=n_centres)[:, None]
        np.divide(transposed_times(members, X), sizes, out=centres, where=sizes > 0)
    return centres


def _distances(X: Matrix, centres: Floats) -> Floats:
    squared = times(X, np.ascontiguousarray(-2 * centres.T))
    squared += squared_norms(X)[:, None]
    squared += squared_norms(centres)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


class NewtonSVM(ClassifierMixin, BaseEstimator):
    """The problem of scikit-learn's `LinearSVC`, for dense and correlated features and the classes 0 and 1.

    The squared hinge is quadratic on the rows within the margin, so each Newton step solves for those rows
    exactly (Keerthi and DeCoste, 2005).
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Floats, y: Integers) -> Self:
        X, signs = np.column_stack([X, np.ones(len(X))]), 2.0 * y - 1
        ridge = max(1 / (2 * self.C), ROUNDING * np.vdot(X, X))  # a smaller one would be lost in the sums
        gram, is_within = X.T @ X + ridge * np.eye(X.shape[1]), np.ones(len(X), bool)
        weights, outputs = np.zeros(X.shape[1]), np.zeros(len(X))
        for _ in range(MOST_ROUNDS):
            step = linalg.cho_solve(linalg.cho_factor(gram), (signs * is_within) @ X) - weights
            shift = X @ step
            lengths = STEP_LENGTHS[:, None]
            slacks = np.maximum(1 - signs * (outputs + lengths * shift), 0)
            objectives = ridge * squared_norms(weights + lengths * step) + squared_norms(slacks)
            length = STEP_LENGTHS[objectives.argmin()]
            weights, outputs = weights + length * step, outputs + length * shift
            is_within, was_within = signs * outputs < 1, is_within
            entered, left = X[is_within & ~was_within], X[was_within & ~is_within]
            if not len(entered) + len(left) and length == 1:
                break
            gram += entered.T @ entered - left.T @ left
        self.weights_, self.intercept_ = weights[:-1], float(weights[-1])
        return self

    def decision_function(self, X: Floats) -> Floats:
        return X @ self.weights_ + self.intercept_
