"""Solving linear support vector machines on sparse rows, for a block of labels at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense
from labelmetric._utils.jit import vector_kernel
from labelmetric.classifiers._calibration import blend

MOST_EPOCHS, TOLERANCE = 30, 0.02


@vector_kernel
def _products(stored: Any, rows: Integers, weights: Floats, squared: bool) -> Floats:
    """[x, 1] @ weights for some rows x, or for their squares."""
    values, columns, starts = stored
    products = np.empty((len(rows), weights.shape[1]), np.float32)
    total = np.empty(weights.shape[1], np.float32)
    for at, row in enumerate(rows):
        total[:] = weights[-1]
        for entry in range(starts[row], starts[row + 1]):
            value, weight = values[entry], weights[np.uint64(columns[entry])]
            value = value * value if squared else value
            for label in range(len(total)):
                total[label] += value * weight[label]
        products[at] = total
    return products


@vector_kernel
def _epoch(
    stored: Any,
    rows: Integers,
    order: Integers,
    signs: Floats,
    emphasis: Floats,
    norms: Floats,
    ridge: float,
    dual: Floats,
    weights: Floats,
) -> float:
    """One pass of dual coordinate descent (Hsieh et al., ICML 2008). The last row of weights is the bias."""
    values, columns, starts = stored
    n_labels, moved = signs.shape[1], np.zeros(signs.shape[1], np.float32)
    step, one, zero = np.empty(n_labels, np.float32), np.float32(1), np.float32(0)
    for at in order:
        first, last = starts[rows[at]], starts[rows[at] + 1]
        step[:] = weights[-1]
        for entry in range(first, last):
            value, weight = values[entry], weights[np.uint64(columns[entry])]
            for label in range(n_labels):
                step[label] += value * weight[label]
        for label in range(n_labels):
            gradient = signs[at, label] * step[label] - one + ridge * dual[at, label]
            change = max(-gradient / (norms[at, label] + ridge), zero - dual[at, label])
            dual[at, label] += change
            step[label] = change * signs[at, label]
            moved[label] += abs(change)
            weights[-1, label] += step[label]
        for entry in range(first, last):
            column = np.uint64(columns[entry])
            value, weight, factor = values[entry], weights[column], emphasis[column]
            for label in range(n_labels):
                weight[label] += value * step[label] * factor[label]
    return moved.sum()


def svm_weights(
    X: Matrix,
    Y: Labels,
    rows: Integers,
    costs: Sequence[float],
    rng: np.random.Generator,
    emphasis: Any = 1,
) -> Iterator[Floats]:
    """For each cost C, the minimiser of ½ Σ w²/e + C Σ max(0, 1 − y w·[x, 1])² over the given rows.

    The emphasis e is features × labels, and 1 for the bias.
    """
    signs = np.ascontiguousarray(2 * dense(Y[rows].astype(np.float32)) - 1)
    dual, weights = np.zeros_like(signs), np.zeros((X.shape[1] + 1, Y.shape[1]), np.float32)
    factors = np.ones_like(weights)
    factors[:-1] = emphasis
    stored = X.data, X.indices, X.indptr
    fixed = signs, factors, _products(stored, rows, factors, True)
    for cost in costs:
        for _ in range(MOST_EPOCHS):
            moved = _epoch(
                stored, rows, rng.permutation(len(rows)), *fixed, np.float32(0.5 / cost), dual, weights
            )
            if moved <= TOLERANCE * dual.sum():
                break
        yield weights


def margins(X: Matrix, rows: Integers, weights: Floats) -> Floats:
    return _products((X.data, X.indices, X.indptr), rows, weights, False)


def with_bias(X: Matrix) -> Matrix:
    return sparse.hstack([X, np.ones((X.shape[0], 1))], "csr")


class WideRegression(BaseEstimator):
    """The regression within a text model of format 2. It only predicts."""

    gamma_ = 0.0
    array_axes: ClassVar = {"weights_": "terms labels"}

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize

    def predict(self, X: Matrix) -> Floats:
        evidence = [dense(with_bias(self.view_.transform(X[:, self.used_])) @ self.weights_)]
        evidence += [self.kernel_.predict(dense(X[:, self.full_]))] if self.kernel_ else []
        return blend(evidence, self.blend_)
