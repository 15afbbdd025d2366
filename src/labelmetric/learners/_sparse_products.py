"""Products of a sparse and a dense matrix. They use SIMD, and on a mini-batch SciPy's checks cost as much."""

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric._utils.jit import vector_kernel


def times(X: Matrix, W: Floats) -> Floats:
    """XW, where X is dense or CSR."""
    return _times(X.data, X.indices, X.indptr, W) if sparse.issparse(X) else X @ W


def transposed_times(X: Matrix, W: Floats, shift: Floats | None = None) -> Floats:
    """(X − shift)ᵀW, where X is dense or CSR."""
    if not sparse.issparse(X):
        return (X if shift is None else X - shift).T @ W
    shift = np.zeros(X.shape[1], W.dtype) if shift is None else shift
    return _transposed_times(X.data, X.indices, X.indptr, W, shift, W.sum(axis=0))


@vector_kernel
def _times(values: Floats, columns: Integers, starts: Integers, W: Floats) -> Floats:
    product = np.zeros((len(starts) - 1, W.shape[1]), W.dtype)
    for row in range(len(product)):
        for entry in range(starts[row], starts[row + 1]):
            value, column = values[entry], np.uint64(columns[entry])
            for at in range(W.shape[1]):
                product[row, at] += value * W[column, at]
    return product


@vector_kernel
def _transposed_times(
    values: Floats, columns: Integers, starts: Integers, W: Floats, shift: Floats, sums: Floats
) -> Floats:
    product = np.empty((len(shift), W.shape[1]), W.dtype)
    for column in range(len(shift)):
        for at in range(W.shape[1]):
            product[column, at] = -shift[column] * sums[at]
    for row in range(len(W)):
        for entry in range(starts[row], starts[row + 1]):
            value, target = values[entry], np.uint64(columns[entry])
            for at in range(W.shape[1]):
                product[target, at] += value * W[row, at]
    return product
