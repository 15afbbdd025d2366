"""Solving linear support vector machines on sparse rows, for a block of labels at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense
from labelmetric._utils.jit import kernel, vector_kernel

LABEL_BLOCK = 32  # labels that share one pass over the rows, each in a lane of the vector instructions
MOST_EPOCHS = 30
TOLERANCE = 0.02  # the descent stops when a pass moves the dual variables by this share of their sum


def _vector_code(typing: Any, target: Any, number: Any, factors: Any) -> Any:
    """target += number × each of the factors, on LABEL_BLOCK float32 values.

    As single vector instructions, this is three times as fast as numba's short loop.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        lanes, integer = ir.VectorType(ir.FloatType(), LABEL_BLOCK), ir.IntType(32)

        def address(kind: Any, array: Any) -> Any:
            return builder.bitcast(context.make_array(kind)(context, builder, array).data, lanes.as_pointer())

        first = builder.insert_element(lanes(None), values[1], integer(0))
        product = builder.shuffle_vector(first, first, ir.VectorType(integer, LABEL_BLOCK)(None))
        for at, kind in enumerate(factors):
            factor = address(kind, builder.extract_value(values[2], at))
            product = builder.fmul(product, builder.load(factor, align=4))
        total = address(target, values[0])
        builder.store(builder.fadd(builder.load(total, align=4), product), total, align=4)

    return numba.void(target, numba.float32, factors), generate


_add_product: Any = intrinsic(_vector_code)


def _block_of_zeros(n_rows: int) -> Floats:
    """With LABEL_BLOCK columns of float32. Its rows start on cache lines, which are 64 bytes long."""
    space = np.zeros((n_rows + 1) * LABEL_BLOCK, np.float32)
    start = (-space.ctypes.data % 64) // space.itemsize
    return space[start : start + n_rows * LABEL_BLOCK].reshape(n_rows, LABEL_BLOCK)


def _csr_arrays(X: Matrix) -> tuple[Floats, Integers, Integers]:
    """The values, their columns, and where each row starts: a sparse matrix as compiled loops take it."""
    return X.data, X.indices, X.indptr


@vector_kernel
def _products(csr: Any, rows: Integers, weights: Floats, squared: bool) -> Floats:
    """[x, 1] @ weights for some rows x, or for their squares."""
    values, columns, starts = csr
    products = np.zeros((len(rows), LABEL_BLOCK), np.float32)
    for at, row in enumerate(rows):
        total = products[at]
        _add_product(total, 1, (weights[-1],))
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = values[entry] ** 2 if squared else values[entry]
            _add_product(total, value, (weights[np.uint64(columns[entry])],))
    return products


@vector_kernel
def _epoch(
    csr: Any,
    rows: Integers,
    order: Integers,
    signs: Floats,
    emphasis: Floats,
    norms: Floats,
    ridge: float,
    dual: Floats,
    weights: Floats,
) -> float:
    """One pass of dual coordinate descent (Hsieh et al., ICML 2008), in place.

    It returns how far the dual variables moved. The last row of `weights` is the bias.
    """
    values, columns, starts = csr
    step, moved = np.empty(LABEL_BLOCK, np.float32), 0.0
    for at in order:
        entries = range(np.uint64(starts[rows[at]]), np.uint64(starts[rows[at] + 1]))
        step[:] = 0  # first the row's margins, then the change of its signed dual variables
        _add_product(step, 1, (weights[-1],))
        for entry in entries:
            _add_product(step, values[entry], (weights[np.uint64(columns[entry])],))
        before = moved
        for label in range(signs.shape[1]):
            gradient = signs[at, label] * step[label] - 1 + ridge * dual[at, label]
            change = max(-gradient / (norms[at, label] + ridge), -dual[at, label])
            dual[at, label] += change
            step[label] = change * signs[at, label]
            moved += abs(change)
        if moved > before:
            _add_product(weights[-1], 1, (step,))
            for entry in entries:
                column = np.uint64(columns[entry])
                _add_product(weights[column], values[entry], (step, emphasis[column]))
    return moved


def svm_weights(
    X: Matrix,
    Y: Labels,
    rows: Integers,
    costs: Sequence[float],
    rng: np.random.Generator,
    emphasis: Floats | float = 1,
    most_epochs: int | None = None,
    usual_bias: float = 0,
) -> Iterator[Floats]:
    """For each cost C, the minimiser of ½ Σ w²/e + C Σ max(0, 1 − y w·[x, 1])² over the given rows.

    Y has at most LABEL_BLOCK labels. The emphasis e is features × labels, and 1 for the bias, whose
    penalty is on its distance from `usual_bias`. Each cost starts from the solution for the one before,
    and overwrites it.
    """
    n_features, n_labels = X.shape[1], Y.shape[1]
    csr = _csr_arrays(X)
    signs = np.ascontiguousarray(2 * dense(Y[rows].astype(np.float32)) - 1)
    factors = _block_of_zeros(n_features + 1)
    factors[:-1, :n_labels] = emphasis
    factors[-1, :n_labels] = 1
    norms = _products(csr, rows, factors, True)
    dual = np.zeros_like(signs)
    weights = _block_of_zeros(n_features + 1)
    weights[-1, :n_labels] = usual_bias
    for cost in costs:
        for _ in range(most_epochs or MOST_EPOCHS):
            order = rng.permutation(len(rows))
            moved = _epoch(csr, rows, order, signs, factors, norms, 0.5 / cost, dual, weights)
            if moved <= TOLERANCE * dual.sum():
                break
        yield weights[:, :n_labels]


def margins(X: Matrix, rows: Integers, weights: Floats) -> Floats:
    """[x, 1] @ weights for some sparse rows x, and at most LABEL_BLOCK labels."""
    n_labels = weights.shape[1]
    padded = _block_of_zeros(len(weights))
    padded[:, :n_labels] = weights
    return _products(_csr_arrays(X), rows, padded, False)[:, :n_labels]


def stored_margins(X: Matrix, weights: Matrix) -> Floats:
    """[x, 1] @ weights for each sparse row x. SciPy would copy sparse weights to float64 in every call."""
    if weights.shape[0] != X.shape[1] + 1:  # they may come from a file
        raise ValueError(f"There are {weights.shape[0]} rows of weights for {X.shape[1]} features.")
    if not sparse.issparse(weights):
        return X @ weights[:-1] + weights[-1]
    return _sparse_products(_csr_arrays(X), _csr_arrays(weights), weights.shape[1])


@kernel
def _sparse_products(csr: Any, weights_csr: Any, n_labels: int) -> Floats:
    values, columns, starts = csr
    factors, labels, label_starts = weights_csr
    products = np.zeros((len(starts) - 1, n_labels))
    for row, total in enumerate(products):
        for entry in range(starts[row], starts[row + 1]):
            for at in range(label_starts[columns[entry]], label_starts[columns[entry] + 1]):
                total[labels[at]] += values[entry] * factors[at]
        for at in range(label_starts[-2], label_starts[-1]):  # the bias
            total[labels[at]] += factors[at]
    return products
