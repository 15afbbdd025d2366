"""The training rows that look most like a new one.

The recommended model's voters are near in their likely labels, and may have nothing else in common with it.
"""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Integers, Labels, Matrix, row_blocks
from labelmetric._utils.estimators import with_plain_output
from labelmetric.features._scaling import Scaler
from labelmetric.learners.cosine import Cosine
from labelmetric.neighbors.search import Neighbors, search

KEPT_VALUES = 64  # of a sparse row, the largest; they tell it from the others, and keep the model small


class Examples(NamedTuple):
    """What a prediction shows of its neighbours among the training rows."""

    labels: Labels
    ids: list[str] | None
    snippets: list[str] | None
    row_numbers: Integers | None = None  # in the training file, unless they simply count from 1


class SimilarRows:
    """By cosine distance between sparse rows, and by Euclidean distance between standardised dense ones."""

    array_axes: ClassVar = {"points_": "rows coordinates"}

    def fit(self, X: Matrix, has_text: bool) -> Self:
        is_sparse = sparse.issparse(X)
        if has_text:  # its terms are weighted already
            scaling = "raw"
        elif is_sparse:
            scaling = "root-idf"
        else:
            scaling = "standard"
        self.view_ = Scaler(scaling).fit(X)
        blocks = [self.points(X[rows]) for rows in row_blocks(X.shape[0], 1)]
        self.points_ = sparse.vstack(blocks, format="csr") if is_sparse else np.vstack(blocks)
        return self

    def nearest(self, X: Matrix, k: int) -> Neighbors:
        return search(self.points_, self.points(X), k)

    @with_plain_output()
    def points(self, X: Matrix) -> Matrix:
        X = self.view_.transform(X)
        if sparse.issparse(X):
            X = Cosine().fit_transform(_largest_values(X))
        return X.astype(np.float32)


def _largest_values(X: sparse.csr_array) -> sparse.csr_array:
    X = X.copy()
    for row in np.flatnonzero(np.diff(X.indptr) > KEPT_VALUES):
        values = X.data[X.indptr[row] : X.indptr[row + 1]]
        values[np.argsort(-np.abs(values), kind="stable")[KEPT_VALUES:]] = 0
    X.eliminate_zeros()
    return X
