"""Putting columns of any unit on one scale: their statistics, and the scaler of the self-tuning models."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import (
    Booleans,
    Floats,
    Matrix,
    dense,
    far_origin,
    shifted,
    squared_norms,
    unit_rows,
)

SPREAD_ROWS = 20_000  # are ample to measure the spread
NEARLY_ALL = 0.9  # a column that this share of the rows has is no term
ONE_SCALE = 3  # columns whose deviations lie within this factor need no scaling
FLAG_DEVIATION = 0.5  # the most that a column of 0 and 1 has


class ColumnScale(NamedTuple):
    """For (x − shift) / size. Sparse columns get no shift, so that they stay sparse."""

    shift: Floats
    size: Floats
    varies: Booleans  # where it is false, the size may be 0


def column_scale(X: Matrix, statistic: str) -> ColumnScale:
    """Each column's size by its "deviation", "range" or "largest" absolute value, or 1 for "none"."""
    low, high = dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()
    no_shift = np.zeros(X.shape[1])
    match statistic:
        case "deviation":
            shift, size = X.mean(axis=0), _deviations(X)
        case "range":
            shift, size = low, high - low
        case "largest":
            shift, size = no_shift, np.maximum(high, -low)
        case "none":
            shift, size = no_shift, np.ones(X.shape[1])
        case _:
            raise ValueError(f"There is no column statistic {statistic!r}.")
    return ColumnScale(no_shift if sparse.issparse(X) else shift, size, (high > low) & (size > 0))


def unit_scale(X: Matrix) -> ColumnScale:
    """Standardises the columns of measurements, unless all columns are on about one scale already.

    Columns of 0 and 1 stay as they are. So do the mostly empty columns of sparse rows, such as counts of
    words, unless they are wide: to standardise those would make a rare word outweigh all others.
    """
    shift, deviation, varies = column_scale(X, "deviation")
    n_filled, n_ones = (X != 0).sum(axis=0), (X == 1).sum(axis=0)
    is_measured = varies & (n_filled > n_ones)
    if sparse.issparse(X):
        is_measured &= (n_filled >= NEARLY_ALL * X.shape[0]) | (deviation > 1)
    sizes = np.where(is_measured, deviation, FLAG_DEVIATION)[varies]
    if sizes.size and sizes.max() <= ONE_SCALE * sizes.min():
        is_measured[:] = False
    return ColumnScale(np.where(is_measured, shift, 0), deviation, is_measured)


def _deviations(X: Matrix) -> Floats:
    if not sparse.issparse(X):
        return X.std(axis=0)
    X = shifted(X, far_origin(X))
    return np.sqrt(np.maximum(X.multiply(X).mean(axis=0) - X.mean(axis=0) ** 2, 0))


def rescaled(X: Matrix, shift: Floats, operation: np.ufunc, operand: Floats) -> Matrix:
    """X − shift, with each column multiplied or divided by its operand. Sparse rows are not shifted.

    Dividing rounds otherwise than multiplying by the inverse, which is enough to reorder tied neighbours.
    """
    if not sparse.issparse(X):
        return operation(X - shift, operand)
    return sparse.csr_array((operation(X.data, operand[X.indices]), X.indices, X.indptr), X.shape)


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))


class Scaling(NamedTuple):
    """The steps of one kind of `Scaler`, in their order."""

    statistic: str  # of `column_scale`
    multiple: float = 1  # of that statistic, by which a column is divided
    idf: bool = False  # weigh rare columns up, by their inverse document frequency
    compress: Callable[[Floats], Floats] | None = None  # shortens the tails
    unit_rows: bool = False


SCALINGS = {
    "raw": Scaling("none"),
    "standard": Scaling("deviation", multiple=2, compress=np.arcsinh),
    "standard-unit": Scaling("deviation", multiple=2, compress=np.arcsinh, unit_rows=True),
    "root": Scaling("largest", compress=_signed_root, unit_rows=True),
    "root-idf": Scaling("largest", idf=True, compress=_signed_root, unit_rows=True),
}


def suitable_scalings(X: Matrix) -> list[str]:
    """The kinds of `Scaler` that are worth trying, the likeliest first."""
    return ["root", "root-idf", "standard"] if sparse.issparse(X) else ["standard", "root", "standard-unit"]


class Scaler(BaseEstimator):
    """Scales each column by its training values, in one of the ways in `SCALINGS`.

    Every kind sets constant columns to 0, and ends with a factor that gives the rows a total variance of 1.
    """

    array_axes: ClassVar = {"shift_": "features", "factor_": "features"}

    def __init__(self, kind: str = "standard") -> None:
        self.kind = kind

    def fit(self, X: Matrix) -> Self:
        n_rows, n_features = X.shape
        scaling = SCALINGS[self.kind]
        self.shift_, size, varies = column_scale(X, scaling.statistic)
        self.factor_ = np.divide(1, scaling.multiple * size, out=np.zeros(n_features), where=varies)
        if scaling.idf:  # squared, as the root is taken later
            self.factor_ *= (1 + np.log((1 + n_rows) / (1 + (X != 0).sum(axis=0)))) ** 2
        sample = self._scaled(X[:: 1 + n_rows // SPREAD_ROWS])
        variance = squared_norms(sample).mean() - np.sum(sample.mean(axis=0) ** 2)
        self.overall_ = float(1 / np.sqrt(variance)) if variance > 1e-12 else 1.0
        return self

    def transform(self, X: Matrix) -> Matrix:
        if X.shape[1] != len(self.factor_):
            raise ValueError(f"X has {X.shape[1]} features, but the scaler has {len(self.factor_)}.")
        return self._scaled(X) * self.overall_

    def _scaled(self, X: Matrix) -> Matrix:
        scaling = SCALINGS[self.kind]
        X = rescaled(X, self.shift_, np.multiply, self.factor_)
        if scaling.compress and sparse.issparse(X):
            X.data = scaling.compress(X.data)
        elif scaling.compress:
            X = scaling.compress(X)
        return unit_rows(X) if scaling.unit_rows else X
