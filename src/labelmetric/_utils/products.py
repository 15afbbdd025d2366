"""Products with a sparse matrix, whose results are dense.

A product goes through the dense factor one narrow strip of columns at a time. The strip stays in the cache,
and its sums stay in registers. A row's terms are added in their order, whatever rows stand beside it.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix, dense
from labelmetric._utils.jit import intrinsic, kernel

STRIP_BYTES = 256  # eight registers of AVX2
CACHE_LINE = 64  # bytes


class SparseRows(NamedTuple):
    """A CSR matrix as compiled loops take it. Making or slicing one spares SciPy's costly checks."""

    values: Floats
    columns: Integers
    starts: Integers

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "SparseRows":
        # Unsigned, so that compiled loops skip the test for a negative index.
        return cls(matrix.data, matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64))

    def between(self, first: int, stop: int) -> "SparseRows":
        return SparseRows(self.values, self.columns, self.starts[first : stop + 1])


def strip_width(dtype: Any) -> int:
    return STRIP_BYTES // np.dtype(dtype).itemsize


def times(X: Matrix, W: Floats) -> Floats:
    """XW, where X is dense, sparse or `SparseRows`."""
    if sparse.issparse(X) and X.format == "csr" and W.ndim == 2:
        dtype = np.result_type(X.dtype, W.dtype, np.float32)
        X, W = SparseRows.of(X.astype(dtype, copy=False)), W.astype(dtype, copy=False)
    if not isinstance(X, SparseRows):
        return X @ W
    return _times(X, W) if X.starts[-1] - X.starts[0] > len(W) else _times_few(X, W)


def transposed_times(left: Matrix, right: Matrix) -> Floats:
    """leftᵀ right, where either may be sparse."""
    if not sparse.issparse(left):
        return dense(left.T @ right)
    transposed = sparse.csr_array(left.T)
    if not sparse.issparse(right):
        return times(transposed, right)
    return _times_sparse(SparseRows.of(transposed), SparseRows.of(sparse.csr_array(right)), right.shape[1])


def weighted_sum(values: Matrix, rows: Integers, weights: Floats | None = None) -> Matrix:
    """Per query, Σ weight × values[row] over its neighbours, nearest first."""
    n_queries, k = rows.shape
    entries = np.ones(rows.size) if weights is None else weights.ravel()
    choice = (entries, rows.ravel(), np.arange(n_queries + 1) * k)
    return sparse.csr_array(choice, shape=(n_queries, values.shape[0])) @ values


@intrinsic
def sum_strip_rows(
    context: Any,
    out: Any,
    row: Any,
    column: Any,
    strip: Any,
    values: Any,
    columns: Any,
    first: Any,
    stop: Any,
) -> Any:
    """out[row, column:] = Σ values[e] × strip[columns[e]] over first ≤ e < stop, as one wide vector.

    numba would keep such a sum in memory, at three times the cost.
    """
    signature = types.void(out, types.intp, types.intp, strip, values, columns, types.intp, types.intp)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(argument: int, *indices: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, arguments[argument])
            return cgutils.get_item_pointer(context, builder, kind, array, indices)

        number, width = context.get_value_type(strip.dtype), strip_width(str(strip.dtype))
        vector, zero = ir.VectorType(number, width), cgutils.intp_t(0)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), width), None)
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range(builder, arguments[7], start=arguments[6]) as loop:
            source = context.cast(builder, builder.load(address(5, loop.index)), columns.dtype, types.intp)
            term = builder.load(builder.bitcast(address(3, source, zero), vector.as_pointer()), align=4)
            factor = builder.insert_element(
                ir.Constant(vector, None), builder.load(address(4, loop.index)), zero
            )
            factor = builder.shuffle_vector(factor, factor, first_lane)
            builder.store(builder.fadd(builder.load(total), builder.fmul(factor, term)), total)
        target = builder.bitcast(address(0, arguments[1], arguments[2]), vector.as_pointer())
        builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    return signature, generate


@kernel
def _aligned_zeros(size: int, like: Floats) -> Floats:
    """They start a cache line, so that no load of a strip's row spans two."""
    room = np.zeros(size + CACHE_LINE, like.dtype)
    skipped = -np.int64(room.ctypes.data) % CACHE_LINE // like.itemsize
    return room[skipped : skipped + size]


@kernel
def _times(X: SparseRows, W: Floats) -> Floats:
    n_rows, n_columns, width = len(X.starts) - 1, W.shape[1], STRIP_BYTES // W.itemsize
    product = np.empty((n_rows, n_columns), W.dtype)
    strip, spare = _aligned_zeros(len(W) * width, W).reshape(len(W), width), np.empty((1, width), W.dtype)
    for first in range(0, n_columns, width):
        used = min(width, n_columns - first)
        for row in range(len(W)):
            for lane in range(used):
                strip[row, lane] = W[row, np.uint64(first + lane)]
        for row in range(n_rows):
            start, stop = X.starts[row], X.starts[row + 1]
            if used == width:
                sum_strip_rows(product, row, first, strip, X.values, X.columns, start, stop)
            else:
                sum_strip_rows(spare, 0, 0, strip, X.values, X.columns, start, stop)
                for lane in range(used):
                    product[row, np.uint64(first + lane)] = spare[0, lane]
    return product


@kernel
def _times_few(X: SparseRows, W: Floats) -> Floats:
    """For so few entries that copying the strips would not pay."""
    product = np.zeros((len(X.starts) - 1, W.shape[1]), W.dtype)
    for row in range(len(product)):
        for entry in range(X.starts[row], X.starts[row + 1]):
            value, column = X.values[entry], X.columns[entry]
            for at in range(W.shape[1]):
                product[row, at] += value * W[column, at]
    return product


@kernel
def transposed_product_in_strips(X: SparseRows, W: Floats) -> Floats:
    """(XW)ᵀ as strips × rows × `strip_width`, padded with zeros."""
    n_rows, n_columns, width = len(X.starts) - 1, W.shape[1], STRIP_BYTES // W.itemsize
    n_strips = -(-n_rows // width)
    strips = _aligned_zeros(n_strips * n_columns * width, W).reshape(n_strips, n_columns, width)
    block = 16 * width
    for first in range(0, n_rows, block):
        product = _times(SparseRows(X.values, X.columns, X.starts[first : first + block + 1]), W)
        for start in range(0, len(product), width):
            strip, rows = strips[(first + start) // width], product[start : start + width]
            for column in range(n_columns):
                for lane in range(len(rows)):
                    strip[column, lane] = rows[lane, column]
    return strips


@kernel
def _times_sparse(left: SparseRows, right: SparseRows, n_columns: int) -> Floats:
    product = np.zeros((len(left.starts) - 1, n_columns), left.values.dtype)
    for row in range(len(product)):
        for entry in range(left.starts[row], left.starts[row + 1]):
            factor, other = left.values[entry], left.columns[entry]
            for at in range(np.uint64(right.starts[other]), np.uint64(right.starts[other + 1])):
                product[row, right.columns[at]] += factor * right.values[at]
    return product
