"""Array types, and the storage that computations use."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a 2-D array or a SciPy sparse matrix
MatrixLike: TypeAlias = Any  # also a DataFrame or nested lists, not yet checked
Labels: TypeAlias = sparse.csr_array  # rows × labels, with 1.0 where a label is relevant

SPARSE_BELOW = 0.1  # share of non-zero values under which sparse products beat BLAS
FAR = 10  # ranges from zero
BLOCK_CELLS = 2**20  # of rows × labels that are dense at one time


class TermColumns(NamedTuple):
    words: range
    pieces: range  # of words


class TextMatrix(sparse.csr_array):
    """Features of which some are the terms of a text. It says which; a part or a copy of it does not."""

    terms: TermColumns | None = None


def dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def is_mostly_zero(X: Matrix) -> bool:
    enough = SPARSE_BELOW * X.shape[0] * X.shape[1]
    if sparse.issparse(X):
        return bool(X.count_nonzero() < enough)
    head = 1 + len(X) // 8  # it settles the matter for fully dense data
    nonzero = np.count_nonzero(X[:head] != 0)
    return bool(nonzero < enough and nonzero + np.count_nonzero(X[head:] != 0) < enough)


def with_storage(X: Matrix, as_sparse: bool | None = None) -> Matrix:
    """X in float64, stored as its values suggest, so that dense and sparse input round alike."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
    if is_mostly_zero(X) if as_sparse is None else as_sparse:
        X = sparse.csr_array(X, dtype=np.float64)
        if X.nnz < 2**31:  # scikit-learn's trees take only 32-bit indices
            X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        return X
    return np.ascontiguousarray(dense(X), dtype=np.float64)


def row_blocks(n_rows: int, width: int, most: int = 4096) -> Iterator[slice]:
    """Stretches of rows that are small as dense arrays of this width."""
    size = min(max(BLOCK_CELLS // max(width, 1), 1), most)
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def largest(values: Floats, k: int) -> Integers:
    """The columns of each row's k largest values, in falling order. Ties go to the lower column."""
    if k >= values.shape[1]:
        return np.argsort(-values, axis=1, kind="stable")
    level = np.partition(values, -k, axis=1)[:, [-k]]
    above, tied = values > level, values == level
    above |= tied & (tied.cumsum(axis=1, dtype=np.int32) <= k - above.sum(axis=1, keepdims=True))
    columns = above.nonzero()[1].reshape(-1, k)
    return np.take_along_axis(columns, largest(np.take_along_axis(values, columns, 1), k), 1)


def squared_norms(X: Matrix) -> Floats:
    return X.multiply(X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def unit_rows(X: Matrix) -> Matrix:
    """Rows of length 1, except the empty ones. It spares one new row scikit-learn's costly checks."""
    if not sparse.issparse(X):
        lengths = np.sqrt(squared_norms(X))
        return X / np.where(lengths > 0, lengths, 1)[:, None]
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    lengths = np.sqrt(np.bincount(rows, X.data**2, X.shape[0]))
    values = X.data / np.where(lengths > 0, lengths, 1)[rows]
    return sparse.csr_array((values, X.indices, X.indptr), X.shape)


def far_origin(X: Matrix) -> Floats | None:
    """The middle of each column that lies far from zero for its range, as timestamps do; None if none does.

    Products and float32 would lose what little varies in such a column.
    """
    if sparse.issparse(X):
        full = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0])
        values = X[:, full].toarray()
    else:
        full, values = np.arange(X.shape[1]), X
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_far = np.maximum(low, -high) > FAR * np.where(high > low, high - low, 1)
    if not is_far.any():
        return None
    origin = np.zeros(X.shape[1])
    origin[full[is_far]] = np.nanmean(values[:, is_far], axis=0)
    return origin


def shifted(X: Matrix, origin: Floats | None) -> Matrix:
    if origin is None:
        return X
    if not sparse.issparse(X):
        return X - origin
    return with_storage(X - sparse.csr_array(origin[None])[np.zeros(X.shape[0], np.intp)], as_sparse=True)


def label_matrix(Y: MatrixLike) -> Labels:
    """A rows × labels matrix of 0/1, ±1 or booleans, as sparse 0/1."""
    if not sparse.issparse(Y):
        Y = np.asarray(Y)
        if Y.dtype.kind not in "biuf":
            Y = Y.astype(np.float64)
    if Y.ndim != 2:
        raise ValueError(f"Labels must be a rows × labels matrix, not an array of shape {Y.shape}.")
    labels = sparse.csr_array(Y, dtype=np.float64, copy=True)
    labels.sum_duplicates()
    labels.eliminate_zeros()
    if (labels.data == -1).any() and labels.nnz == Y.shape[0] * Y.shape[1]:
        labels.data[labels.data == -1] = 0
        labels.eliminate_zeros()
    if (wrong := labels.data[labels.data != 1]).size:
        raise ValueError(f"Labels must be 0/1 or ±1, but one is {wrong[0]:g}.")
    return with_storage(labels, as_sparse=True)


def distinct_label_sets(Y: Labels) -> tuple[Labels, Integers]:
    """The distinct rows of Y in order of appearance, and each row's position among them."""
    positions: dict[bytes, int] = {}
    rows = (Y.indices[start:stop].tobytes() for start, stop in zip(Y.indptr, Y.indptr[1:], strict=False))
    set_of_row = np.array([positions.setdefault(row, len(positions)) for row in rows], dtype=np.int64)
    return Y[np.unique(set_of_row, return_index=True)[1]], set_of_row


def label_columns(Y: Labels) -> Integers:
    """Labels × rows, as 0 and 1."""
    return np.ascontiguousarray(Y.astype(np.int8).toarray().T)
