"""Imputation, feature selection and scaling, all learned from training rows."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Matrix, MatrixLike, dense, squared_norms, with_storage
from labelmetric._utils.transformer import Transformer
from labelmetric.features._scaling import column_scale, rescaled, unit_scale

COLUMN_STATISTICS = {"standard": "deviation", "minmax": "range"}  # the other scales leave the columns alone
EMPTY = "(empty)"  # the name of the column that marks empty rows
MANY_COLUMNS = 10  # in fewer, a row of zeros is a row like any other


def filled(X: Matrix, fill: Floats) -> Matrix:
    """X with each NaN replaced by its column's entry of `fill`."""
    if not sparse.issparse(X):
        return np.where(np.isnan(X), fill, X)
    X = X.copy()
    X.data = np.where(np.isnan(X.data), fill[X.indices], X.data)
    return X


def _radius(X: Matrix) -> float:
    """The rows' typical distance from an empty one, which lies at 0 if they are sparse, or at their mean."""
    return float(np.sqrt(squared_norms(X if sparse.issparse(X) else X - X.mean(axis=0)).mean()))


class Preprocessor(OneToOneFeatureMixin, Transformer, BaseEstimator):
    """Fills missing values with the training mean, keeps some features, and scales.

    Parameters
    ----------
    scale : {"none", "auto", "standard", "minmax", "unit"}
        "auto" standardises the columns of measurements if their scales differ, and leaves 0/1 columns and
        counts of words. "unit" gives rows of length 1. Mostly-zero data is not shifted, which keeps it
        sparse and changes no distance.
    max_features : int, optional
        Keep this many features, those with the largest sums.
    mark_empty : bool
        An empty row lies nearer to most rows than they do to each other. If training has any, this adds a
        last column that puts them as far away as other rows are.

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
    # What a model of an earlier format has for the attributes that it lacks.
    mark_empty = False
    empty_mark_ = 0.0

    def __init__(
        self, scale: str = "none", max_features: int | None = None, mark_empty: bool = False
    ) -> None:
        self.scale = scale
        self.max_features = max_features
        self.mark_empty = mark_empty

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Learn the means, the kept features and their scales. y is ignored."""
        validation.require_choice(self, "scale", "auto", "none", "standard", "minmax", "unit")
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
        if self.scale in ("auto", *COLUMN_STATISTICS):
            kept = filled(X, self.fill_)[:, self.kept_]
            scale = (
                unit_scale(kept)
                if self.scale == "auto"
                else column_scale(kept, COLUMN_STATISTICS[self.scale])
            )
            self.shift_, self.divisor_ = scale.shift, np.where(scale.varies, scale.size, 1)
        self.empty_mark_ = 0.0
        if self.mark_empty and (is_empty := self._is_empty(X)).any() and not is_empty.all():
            self.empty_mark_ = _radius(self._scaled(X[~is_empty]))
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        """The rows filled, cut and scaled; sparse if the training rows were mostly zero."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", ensure_all_finite="allow-nan", reset=False)
        X = with_storage(X, self.sparse_features_)
        scaled = self._scaled(X)
        if self.empty_mark_:
            marks = self.empty_mark_ * self._is_empty(X)[:, None]
            scaled = sparse.hstack([scaled, marks]) if sparse.issparse(scaled) else np.hstack([scaled, marks])
        return with_storage(scaled, self.sparse_features_)

    def _scaled(self, X: Matrix) -> Matrix:
        X = rescaled(self._kept_columns(filled(X, self.fill_)), self.shift_, np.divide, self.divisor_)
        return normalize(X) if self.scale == "unit" else X

    def _kept_columns(self, X: Matrix) -> Matrix:
        return X[:, self.kept_] if len(self.kept_) < X.shape[1] else X

    def _is_empty(self, X: Matrix) -> Booleans:
        """Whether each of its values is missing; or, among many columns, missing or 0."""
        X = self._kept_columns(X)
        if X.shape[1] >= MANY_COLUMNS:
            return (filled(X, np.zeros(X.shape[1])) != 0).sum(axis=1) == 0
        return np.isnan(dense(X)).sum(axis=1) == X.shape[1]

    def feature_names(self, of_columns: Sequence[str]) -> list[str]:
        """The names of the columns that `transform` gives, given those of all features."""
        return [of_columns[at] for at in self.kept_] + ([EMPTY] if self.empty_mark_ else [])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Those names as scikit-learn takes them."""
        return np.array(self.feature_names(super().get_feature_names_out(input_features)), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
