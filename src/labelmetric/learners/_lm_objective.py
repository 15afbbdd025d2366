"""LM's loss and its gradient."""

from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, with_storage
from labelmetric._utils.jit import vector_kernel
from labelmetric._utils.products import SparseRows, times, transposed_times
from labelmetric.learners._semidefinite import SemidefiniteProjection

SINGLE_PRECISION_FROM = 200  # labels; from here the q³ work is most of a fit
SCATTERED_COST = 25  # of a product with a non-zero feature, in products along a row
TILE_BYTES = 2**23  # of Q, which stay in the cache while all rows meet them


class MarginObjective:
    """F(Q) = ½ tr Q + (C/n) Σ ξ_i² for positive semidefinite Q.

    ξ_i = [max over neighbours j of ‖y_i − y_j‖₁ + d(ŷ_i, y_i) − d(ŷ_i, y_j)]₊, with ŷ = Pᵀx and
    d(a, b) = (a − b)ᵀQ(a − b). Expanding d cancels ŷᵀQŷ, so that ŶQ is needed only at the labels of
    each row and its neighbours.
    """

    def __init__(self, X: Matrix, P: Floats, Y: Labels, neighbors: Integers, C: float) -> None:
        n_rows, n_labels = Y.shape
        self.dtype: Any = np.float32 if n_labels >= SINGLE_PRECISION_FROM else np.float64
        self.Y, self.neighbors, self.cost = Y.astype(self.dtype), neighbors, C / n_rows
        self.hamming = np.column_stack([abs(Y - Y[column]).sum(axis=1) for column in neighbors.T])
        wanted = with_storage(sum((Y[column] for column in neighbors.T), Y), as_sparse=True)
        self.wanted = SparseRows.of(wanted)
        self.known: list[tuple[Floats, Floats]] = []  # the violations at the current and the latest point
        self.project = SemidefiniteProjection()
        # Ŷ = XP stays as two factors where that makes products with it cheaper.
        self.is_factored = sparse.issparse(X) and X.nnz / n_rows * SCATTERED_COST < n_labels
        X, P = X.astype(self.dtype), P.astype(self.dtype)
        if self.is_factored:
            self.X, self.P = X, P
        else:
            self.regressed: Floats = times(X, P)

    def loss(self, point: Floats) -> float:
        slack, _ = self._slack(point)
        return self.cost * float(slack @ slack)

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        slack, rival = self._slack(point)
        Y = self.Y
        gaps = _scaled_rows(Y - Y[rival], slack)
        cross: Floats
        if self.is_factored:
            cross = transposed_times(gaps, self.X) @ self.P
        else:
            cross = transposed_times(gaps, self.regressed)
        net_weight = slack - np.bincount(rival, slack, minlength=len(slack))
        outer = transposed_times(_scaled_rows(Y, net_weight), Y)
        _subtract_with_transpose(outer, cross)  # Σ ξ (aaᵀ − bbᵀ)
        outer *= 2 * self.cost
        return self.cost * float(slack @ slack), outer

    def extrapolate(self, new: Floats, old: Floats, weight: float) -> Floats:
        """The violations are linear in Q, so they extrapolate too."""
        at_new, at_old = self._violations(new), self._violations(old)
        ahead = new * (1 + weight)
        ahead -= weight * old
        self.known = [(new, at_new), (ahead, at_new + weight * (at_new - at_old))]
        return ahead

    def penalty(self, point: Floats) -> float:
        return float(np.trace(point, dtype=np.float64)) / 2

    def proximal(self, point: Floats, step: float) -> Floats:
        shifted = point.copy()
        shifted[np.diag_indices_from(shifted)] -= step / 2
        return self.project(shifted)

    def _slack(self, Q: Floats) -> tuple[Floats, Integers]:
        """Each row's slack, and the neighbour that causes it."""
        violations = self._violations(Q)
        worst = np.arange(len(violations)), violations.argmax(axis=1)
        return np.maximum(violations[worst], 0), self.neighbors[worst]

    def _violations(self, point: Floats) -> Floats:
        for Q, violations in self.known:
            if Q is point:
                return violations
        Q, wanted = np.asarray(point, self.dtype), self.wanted
        if self.is_factored:
            pull = _sparse_product_at(wanted, SparseRows.of(self.X), self.P @ Q)
        else:
            pull = _dense_product_at(wanted, self.regressed, Q)
        violations = self.hamming + _advantages(
            wanted._replace(values=pull), Q, SparseRows.of(self.Y), self.neighbors
        )
        self.known = [*self.known[:1], (point, violations)]
        return violations


def _scaled_rows(matrix: sparse.csr_array, factors: Floats) -> sparse.csr_array:
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr)).astype(matrix.dtype)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


@vector_kernel
def _subtract_with_transpose(total: Floats, square: Floats) -> None:
    """total −= square + squareᵀ, in tiles that fit the cache."""
    size, tile = len(total), 32
    for top in range(0, size, tile):
        for left in range(0, size, tile):
            for row in range(top, min(top + tile, size)):
                for column in range(left, min(left + tile, size)):
                    total[row, column] -= square[row, column] + square[column, row]


@vector_kernel
def _sparse_product_at(wanted: SparseRows, X: SparseRows, PQ: Floats) -> Floats:
    _, labels, starts = wanted
    pull = np.zeros(len(labels), PQ.dtype)
    for i in range(len(starts) - 1):
        own, out = labels[starts[i] : starts[i + 1]], pull[starts[i] : starts[i + 1]]
        for entry in range(X[2][i], X[2][i + 1]):
            feature, value = X[1][entry], X[0][entry]
            for at in range(len(own)):
                out[at] += value * PQ[feature, own[at]]
    return pull


@vector_kernel
def _dense_product_at(wanted: SparseRows, regressed: Floats, Q: Floats) -> Floats:
    _, labels, starts = wanted
    pull, width = np.zeros(len(labels), Q.dtype), max(TILE_BYTES // Q.itemsize // len(Q) // 32 * 32, 32)
    for first in range(0, len(Q), width):
        tile = np.ascontiguousarray(Q[:, first : first + width])
        for i in range(len(regressed)):
            own = regressed[i][first : first + width]
            for entry in range(starts[i], starts[i + 1]):
                label, total = labels[entry], pull[entry]
                for column in range(len(own)):
                    total += own[column] * tile[label, column]
                pull[entry] = total
    return pull


@vector_kernel
def _advantages(pull: SparseRows, Q: Floats, Y: SparseRows, neighbors: Integers) -> Floats:
    """d(ŷ_i, y_i) − d(ŷ_i, y_j) for each neighbour j. `pull` is ŶQ where it is wanted."""
    _, labels, starts = Y
    n = len(neighbors)
    lengths = np.zeros(n)  # yᵀQy
    for i in range(n):
        own, total = labels[starts[i] : starts[i + 1]], 0.0
        for first in range(len(own)):
            row = Q[own[first]]
            total += row[own[first]]
            for second in range(first):
                total += 2 * row[own[second]]
        lengths[i] = total
    pulled = np.zeros(len(Q))

    def distance(j: int) -> float:
        total = 0.0
        for entry in range(starts[j], starts[j + 1]):
            total += pulled[labels[np.uint64(entry)]]
        return lengths[j] - 2 * total

    advantages = np.empty(neighbors.shape)
    for i in range(n):
        for entry in range(pull[2][i], pull[2][i + 1]):
            pulled[pull[1][np.uint64(entry)]] = pull[0][np.uint64(entry)]
        to_own = distance(i)
        for position in range(neighbors.shape[1]):
            advantages[i, position] = to_own - distance(neighbors[i, position])
    return advantages
