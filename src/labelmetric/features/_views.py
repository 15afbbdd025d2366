"""Ways to put features of any unit on one scale."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Matrix, dense, squared_norms, unit_rows
from labelmetric.features.preprocessing import deviations

SPREAD_ROWS = 20_000  # are ample to measure the spread


def suitable_views(X: Matrix) -> list[str]:
    """The views worth trying. Text and other mostly-zero data is not centred, so that it stays sparse."""
    return ["root", "root-idf", "standard"] if sparse.issparse(X) else ["standard", "root", "standard-unit"]


class View(BaseEstimator):
    """Scales each column by its training values, so that no unit of measurement matters.

    "standard" is the z-score with its tails compressed by asinh. "root" is the signed square root of the
    share of the column's largest value, in rows of length 1; "-idf" weighs rare columns up, and "-unit"
    also gives rows length 1. "raw" leaves the columns alone. All end with a mean squared spread of 1.
    """

    array_axes: ClassVar = {"shift_": "features", "factor_": "features"}

    def __init__(self, kind: str = "standard") -> None:
        self.kind = kind

    def fit(self, X: Matrix) -> Self:
        n_rows, n_features = X.shape
        low, high = dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()
        self.shift_, size = np.zeros(n_features), np.ones(n_features)
        if self.kind.startswith("standard"):
            size = 2 * deviations(X)
            self.shift_ = self.shift_ if sparse.issparse(X) else X.mean(axis=0)
        elif self.kind.startswith("root"):
            size = np.maximum(high, -low)
        self.factor_ = np.divide(1, size, out=np.zeros(n_features), where=(high > low) & (size > 0))
        if self.kind == "root-idf":
            self.factor_ *= (1 + np.log((1 + n_rows) / (1 + (X != 0).sum(axis=0)))) ** 2
        self.overall_ = 1.0
        viewed = self.transform(X[:: 1 + n_rows // SPREAD_ROWS])
        spread = squared_norms(viewed).mean() - np.sum(viewed.mean(axis=0) ** 2)
        self.overall_ = float(1 / np.sqrt(spread)) if spread > 1e-12 else 1.0
        return self

    def transform(self, X: Matrix) -> Matrix:
        if X.shape[1] != len(self.factor_):
            raise ValueError(f"X has {X.shape[1]} features, but the view has {len(self.factor_)}.")
        if sparse.issparse(X):
            X = X.copy()
            X.data = self._compressed(X.data * self.factor_[X.indices])
        else:
            X = self._compressed((X - self.shift_) * self.factor_)
        return (X if self.kind in ("standard", "raw") else unit_rows(X)) * self.overall_

    def _compressed(self, values: Any) -> Any:
        if self.kind.startswith("root"):
            return np.sign(values) * np.sqrt(np.abs(values))
        return values if self.kind == "raw" else np.arcsinh(values)
