"""The control that learns nothing, and ignores a row's length."""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from labelmetric._utils.arrays import Matrix, MatrixLike, with_storage
from labelmetric._utils.cost import Cost, Shape, search_seconds
from labelmetric._utils.transformer import Transformer


class Cosine(ClassNamePrefixFeaturesOutMixin, Transformer, BaseEstimator):
    """Cosine distance: half the squared Euclidean distance between two transformed rows is 1 − cos.

    Each row is scaled to length 1. An empty row has no direction, and at the origin it would be nearer to
    every row than most others are. It gets a last column of its own, which puts it at cosine distance 1
    from every row that is not empty, as in scikit-learn. Empty rows are equal, and so at 0 from each other.

    Examples
    --------
    >>> Cosine().fit_transform([[3, 4], [0, 0]]).round(3).tolist()
    [[0.6, 0.8, 0.0], [0.0, 0.0, 1.0]]
    """

    most_terms = 200_000

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        validate_data(self, X, accept_sparse="csr")
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        rows = with_storage(X, as_sparse=True)  # one path, so that dense and sparse input round alike
        # Squares of very large or small values would leave float64's range.
        rows = normalize(normalize(rows, norm="max"))
        is_empty = sparse.csr_array(np.diff(rows.indptr)[:, None] == 0)
        return with_storage(sparse.hstack([rows, is_empty]), as_sparse=sparse.issparse(X))

    @property
    def _n_features_out(self) -> int:
        return self.n_features_in_ + 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def estimate_cost(self, shape: Shape) -> Cost:
        return Cost(search_seconds(shape.rows, min(shape.features, 40)))
