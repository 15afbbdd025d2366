"""Imputation, feature selection and scaling, all learned from training rows."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, validate_data

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Matrix, with_storage
from labelmetric.features._scaling import column_scale, rescaled

COLUMN_STATISTICS = {"standard": "deviation", "minmax": "range"}  # the other scales leave the columns alone


def filled(X: Matrix, fill: Floats) -> Matrix:
    """X with each NaN replaced by its column's entry of `fill`."""
    if not sparse.issparse(X):
        return np.where(np.isnan(X), fill, X)
    X = X.copy()
    X.data = np.where(np.isnan(X.data), fill[X.indices], X.data)
    return X


class Preprocessor(TransformerMixin, BaseEstimator):
    """Fills missing values with the training mean, keeps some features, and scales.

    Parameters
    ----------
    scale : {"none", "standard", "minmax", "unit"}
        "unit" gives rows of length 1. Mostly-zero data is not shifted, which keeps it sparse and changes no
        distance.
    max_features : int, optional
        Keep this many features, those with the largest sums.

    Attributes
    ----------
    fill_ : ndarray of shape (n_features,)
        What replaces a missing value.
    kept_ : ndarray of shape (n_kept,)
        The positions of the kept features.
    shift_, divisor_ : ndarray of shape (n_kept,)
        A kept value x becomes (x − shift) / divisor.

    Examples
    --------
    >>> Preprocessor("minmax").fit_transform([[2.0], [float("nan")], [6.0]]).ravel().tolist()
    [0.0, 0.5, 1.0]
    """

    array_axes: ClassVar = {"fill_": "features", "kept_": "kept", "shift_": "kept", "divisor_": "kept"}

    def __init__(self, scale: str = "none", max_features: int | None = None) -> None:
        self.scale = scale
        self.max_features = max_features

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the means, the kept features and their scales. y is ignored."""
        validation.require_choice(self, "scale", "none", "standard", "minmax", "unit")
        X = with_storage(validate_data(self, X, accept_sparse="csr", ensure_all_finite="allow-nan"))
        self.sparse_features_ = sparse.issparse(X)
        if self.sparse_features_:
            n_missing = np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
        else:
            n_missing = np.isnan(X).sum(axis=0)
        sums = filled(X, np.zeros(X.shape[1])).sum(axis=0)
        self.fill_ = sums / np.maximum(X.shape[0] - n_missing, 1)
        self.kept_ = np.sort(np.argsort(-sums, kind="stable")[: self.max_features])
        self.shift_: Floats = np.zeros(len(self.kept_))
        self.divisor_: Floats = np.ones(len(self.kept_))
        if statistic := COLUMN_STATISTICS.get(self.scale):
            self.shift_, size, varies = column_scale(filled(X, self.fill_)[:, self.kept_], statistic)
            self.divisor_ = np.where(varies, size, 1)
        return self

    def transform(self, X: Any) -> Matrix:
        """The rows filled, cut and scaled; sparse if the training rows were mostly zero."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", ensure_all_finite="allow-nan", reset=False)
        X = filled(with_storage(X, self.sparse_features_), self.fill_)
        if len(self.kept_) < X.shape[1]:
            X = X[:, self.kept_]
        X = rescaled(X, self.shift_, np.divide, self.divisor_)
        return with_storage(normalize(X) if self.scale == "unit" else X, self.sparse_features_)

    def feature_names(self, of_columns: Sequence[str]) -> list[str]:
        """The names of the kept features, given those of all."""
        return [of_columns[at] for at in self.kept_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
