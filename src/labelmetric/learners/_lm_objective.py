"""LM's loss, its gradient, and the projection onto positive semidefinite matrices."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, with_storage
from labelmetric._utils.jit import kernel, vector_kernel

SINGLE_PRECISION_FROM = 200  # labels; from here the q³ work is most of a fit
BLAS_ADVANTAGE = 20  # products that BLAS does in the time of one that waits for memory
FEW_EIGENPAIRS = 0.2  # beyond this share, finding all is faster
BLOCK = 2048


class MarginObjective:
    """F(Q) = ½ tr Q + (C/n) Σ ξ_i² for positive semidefinite Q.

    ξ_i = [max over neighbours j of ‖y_i − y_j‖₁ + d(ŷ_i, y_i) − d(ŷ_i, y_j)]₊, with ŷ = Pᵀx and
    d(a, b) = (a − b)ᵀQ(a − b). Expanding d cancels ŷᵀQŷ, so that ŶQ is needed only at the labels of
    each row and its neighbours.
    """

    def __init__(self, X: Matrix, P: Floats, Y: Labels, neighbors: Integers, C: float) -> None:
        n_rows, n_labels = Y.shape
        self.Y, self.neighbors, self.cost = Y, neighbors, C / n_rows
        self.hamming = np.column_stack([abs(Y - Y[column]).sum(axis=1) for column in neighbors.T])
        wanted = with_storage(sum((Y[column] for column in neighbors.T), Y), as_sparse=True)
        self.wanted = _parts(wanted)
        self.known: list[tuple[Floats, Floats]] = []  # the violations at the current and the latest point
        self.dtype: Any = np.float32 if n_labels >= SINGLE_PRECISION_FROM else np.float64
        # Ŷ = XP stays as two factors where that makes products with it cheaper.
        self.is_factored = sparse.issparse(X) and P.size / BLAS_ADVANTAGE < wanted.nnz
        if self.is_factored:
            self.X = X.astype(self.dtype)
            self.P: Floats = P.astype(self.dtype)
        else:
            self.regressed = np.empty(Y.shape, self.dtype)
            for start in range(0, n_rows, BLOCK):
                self.regressed[start : start + BLOCK] = X[start : start + BLOCK] @ P

    def loss(self, point: Floats) -> float:
        slack, _ = self._slack(point)
        return self.cost * float(slack @ slack)

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        slack, rival = self._slack(point)
        Y = self.Y
        gaps = (Y - Y[rival]).astype(self.dtype)
        gaps.data *= np.repeat(slack, np.diff(gaps.indptr))
        if self.is_factored:
            cross = _transposed_product(_parts(gaps), _parts(self.X), Y.shape[1], len(self.P)) @ self.P
        else:
            cross = gaps.T @ self.regressed
        net_weight = slack - np.bincount(rival, slack, minlength=len(slack))
        weighted = (np.repeat(net_weight.astype(self.dtype), np.diff(Y.indptr)), *_parts(Y)[1:])
        outer = _transposed_product(weighted, _parts(Y.astype(self.dtype)), *point.shape)
        outer -= cross + cross.T  # Σ ξ (aaᵀ − bbᵀ)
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
        return without_negative_part(shifted)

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
            pull = _sparse_product_at(wanted, _parts(self.X), self.P @ Q)
        else:
            pull = _dense_product_at(wanted, self.regressed, Q)
        violations = self.hamming + _advantages((pull, *wanted[1:]), Q, _parts(self.Y), self.neighbors)
        self.known = [*self.known[:1], (point, violations)]
        return violations


def without_negative_part(Q: Floats) -> Floats:
    """Q with its negative eigenvalues set to zero, perhaps in place.

    Counting them is cheap, and the eigenpairs of one sign cost far less than all, if they are few.
    """
    n_negative = _count_negative_eigenvalues(Q)
    if n_negative == 0:
        return Q
    if min(n_negative, len(Q) - n_negative) > FEW_EIGENPAIRS * len(Q):
        factor = positive_factor(Q)
        return factor @ factor.T
    few_negative = 2 * n_negative < len(Q)
    side = (-np.inf, 0) if few_negative else (0, np.inf)
    values, vectors = linalg.eigh(Q.T, subset_by_value=side, driver="evr", check_finite=False)
    factor = vectors * np.sqrt(np.abs(values))
    return np.add(Q, factor @ factor.T, out=Q) if few_negative else factor @ factor.T


def _count_negative_eigenvalues(Q: Floats) -> int:
    """Q = LDLᵀ has as many as D (Sylvester's law), and each 2 × 2 block of D has one."""
    (factorise,) = linalg.get_lapack_funcs(["sytrf"], [Q])
    factors, pivots, _ = factorise(Q.T, lower=True, lwork=64 * len(Q))
    return int(np.sum(factors.diagonal()[pivots > 0] < 0) + np.sum(pivots < 0) // 2)


def positive_factor(Q: Floats, shift: float = 0.0) -> Floats:
    """V such that VVᵀ is Q − shift × I, less the eigenvalues that are not positive in Q's precision."""
    values, vectors = linalg.eigh(Q, driver="evd")
    kept = values - shift > max(1e-12, 10 * float(np.finfo(Q.dtype).eps)) * max(values[-1], 0)
    return vectors[:, kept] * np.sqrt(values[kept] - shift)


def _parts(matrix: sparse.csr_array) -> tuple[Floats, Integers, Integers]:
    # Unsigned, so that the compiled loops skip the test for negative indices.
    return matrix.data, matrix.indices.astype(np.uint32), matrix.indptr


@kernel
def _transposed_product(left: Any, right: Any, height: int, width: int) -> Floats:
    """leftᵀ right, dense, of two sparse matrices."""
    product = np.zeros((height, width), left[0].dtype)
    for i in range(len(left[2]) - 1):
        values, columns = right[0][right[2][i] : right[2][i + 1]], right[1][right[2][i] : right[2][i + 1]]
        for entry in range(left[2][i], left[2][i + 1]):
            row, factor = product[left[1][entry]], left[0][entry]
            for at in range(len(columns)):
                row[columns[at]] += factor * values[at]
    return product


@vector_kernel
def _sparse_product_at(wanted: Any, X: Any, PQ: Floats) -> Floats:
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
def _dense_product_at(wanted: Any, regressed: Floats, Q: Floats) -> Floats:
    _, labels, starts = wanted
    pull = np.zeros(len(labels), Q.dtype)
    for i in range(len(regressed)):
        for entry in range(starts[i], starts[i + 1]):
            row, total = Q[labels[entry]], pull[entry]
            for column in range(len(row)):
                total += regressed[i, column] * row[column]
            pull[entry] = total
    return pull


@vector_kernel
def _advantages(pull: Any, Q: Floats, Y: Any, neighbors: Integers) -> Floats:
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
