"""PLST: regression onto the principal axes of the labels."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache, lru_cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg, sparse

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Labels, Matrix, MatrixLike
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.products import times, transposed_times
from labelmetric._utils.ridge import ridge_coefficients
from labelmetric.classifiers.base import LabelClassifier

SINGLE_PRECISION_FROM = 500  # labels; from here their axes are most of a fit


def with_constant(X: Matrix) -> Matrix:
    ones = np.ones((X.shape[0], 1))
    if sparse.issparse(X):
        return sparse.hstack([sparse.csr_array(ones), X], format="csr")
    return np.hstack([ones, X])


def principal_label_axes(Y: Labels) -> Floats:
    """As columns, by rising variance."""
    frequency = Y.mean(axis=0)
    scatter = transposed_times(Y, Y) - Y.shape[0] * np.outer(frequency, frequency)
    dtype = np.float32 if len(scatter) >= SINGLE_PRECISION_FROM else np.float64
    return linalg.eigh(scatter.astype(dtype).T, driver="evd", overwrite_a=True)[1]


class PLST(LabelClassifier):
    """Principal label space transformation (Tai and Lin, Neural Computation 2012).

    Parameters
    ----------
    n_components : int or float
        The number of codes, or as a float their share of the labels.
    ridge : float
        The penalty of the regression. As in the authors' code, it applies to the intercept too.
    threshold : float
        The value of a reconstructed 0/1 label above which it is predicted.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> PLST().fit(X, Y).predict([[1, 1], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    array_axes: ClassVar = {"coef_": "terms labels", "mean_": "labels"}
    threshold = 0.5  # also of a model that was saved without one

    def __init__(self, n_components: float = 0.5, *, ridge: float = 0.1, threshold: float = 0.5) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.threshold = threshold

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        (fitted,) = self.fit_each(X, y, [{}])
        self.__dict__.update(vars(fitted))
        return self

    def fit_each(self, X: MatrixLike, y: MatrixLike, candidates: Iterable[dict[str, Any]]) -> Iterator[Self]:
        """Yield a fitted copy per set of parameters. They share the axes and the regression."""
        template = copy(self)
        X = with_constant(validation.training_features(template, X))
        Y = template._fit_labels(X, y)
        frequency = Y.mean(axis=0)
        axes = cache(lambda: principal_label_axes(Y))

        @lru_cache(maxsize=1)
        def onto_labels(ridge: float) -> Floats:
            """Onto the centred ±1 labels, 2(Y − frequency). The constant column keeps the targets sparse."""
            coefficients = ridge_coefficients(X, with_constant(Y), ridge)
            return 2 * (coefficients[:, 1:] - np.outer(coefficients[:, 0], frequency))

        for candidate in candidates:
            model = copy(template).set_params(**candidate)
            validation.require_positive(model, "n_components", "ridge")
            validation.require_between(model, "threshold", 0, 1)
            n_codes = model._n_codes(len(frequency))
            model.coef_, model.mean_ = onto_labels(model.ridge), 2 * frequency - 1
            if n_codes < len(frequency):
                leading = axes()[:, -n_codes:]
                model.coef_ = (model.coef_.astype(leading.dtype) @ leading @ leading.T).astype(np.float64)
            yield model

    def _n_codes(self, n_labels: int) -> int:
        if isinstance(self.n_components, Integral):
            return int(self.n_components)
        return int(np.ceil(self.n_components * n_labels))

    def decision_function(self, X: MatrixLike) -> Floats:
        """The reconstructed ±1 labels, less the threshold on that scale; a label is predicted above 0."""
        return self._decisions(self._scores(X))

    def _scores(self, X: MatrixLike) -> Floats:
        reconstructed = times(with_constant(validation.query_features(self, X)), self.coef_) + self.mean_
        return reconstructed - (2 * self.threshold - 1)

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The labels whose reconstruction is above the threshold, as rows × labels of 0 and 1."""
        scores = self._scores(X)
        return self._predictions(scores, scores > 0)

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        rows, features, labels = shape
        megabytes = 1e-6 * (32 * labels**2 + 24 * min(rows, features) ** 2 + 16 * rows * labels)
        scoring = 5e-8 * rows * labels
        return Cost(1e-10 * (labels**3 + min(rows, features) ** 3 / 2) + scoring, megabytes, scoring)
