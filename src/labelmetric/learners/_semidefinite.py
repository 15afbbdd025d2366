"""The projection onto positive semidefinite matrices, and their factors."""

import numpy as np
from scipy import linalg

from labelmetric._utils.arrays import Floats

FEW_EIGENPAIRS = 0.2  # beyond this share, finding all is faster
WARM_START_FROM = 2000  # rows; a smaller matrix is decomposed faster than it is iterated on
SPARE_VECTORS = 32  # beyond those that are wanted, for the eigenvalues that change their sign next
TOLERANCE = 0.01  # of a warm projection's residual, as a share of the change since the last matrix
LARGEST_BASIS = 0.4  # as a share of the rows; from there a decomposition is faster


class SemidefiniteProjection:
    """Sets the negative eigenvalues to zero, for one matrix after another.

    It needs only the eigenpairs of the rarer sign. In a large matrix, a block Lanczos method finds them from
    those of the matrix before.
    """

    def __init__(self) -> None:
        self.sign = 1  # of the rarer eigenvalues
        self.last: tuple[Floats, Floats] | None = None  # a matrix, and its eigenvectors at that end

    def __call__(self, Q: Floats) -> Floats:
        eigenpairs = self._refined(Q, *self.last) if self.last else None
        if eigenpairs is None:
            n_negative = _count_negative_eigenvalues(Q)
            if n_negative == 0:
                return Q
            self.sign = -1 if 2 * n_negative < len(Q) else 1
            eigenpairs = self._decomposed(Q, min(n_negative, len(Q) - n_negative))
        values, vectors = eigenpairs  # of sign × Q, rising
        n_wanted = np.count_nonzero(values > 0)
        is_worth_keeping = len(Q) >= WARM_START_FROM and n_wanted <= FEW_EIGENPAIRS * len(Q)
        self.last = (Q, vectors[:, -(n_wanted + SPARE_VECTORS) :]) if is_worth_keeping else None
        factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
        projected = factor @ factor.T
        return projected if self.sign > 0 else np.add(projected, Q, out=projected)

    def _decomposed(self, Q: Floats, n_wanted: int) -> tuple[Floats, Floats]:
        signed = self.sign * Q.T
        if n_wanted > FEW_EIGENPAIRS * len(Q):
            return linalg.eigh(signed, driver="evd", overwrite_a=True, check_finite=False)
        top = max(len(Q) - n_wanted - (SPARE_VECTORS if len(Q) >= WARM_START_FROM else 1), 0), len(Q) - 1
        return linalg.eigh(signed, subset_by_index=top, driver="evr", overwrite_a=True, check_finite=False)

    def _refined(self, Q: Floats, last: Floats, block: Floats) -> tuple[Floats, Floats] | None:
        """Ritz pairs from the Krylov space of `block`, or None if that space grows too large."""
        enough = TOLERANCE * np.linalg.norm(Q - last)
        basis = images = np.empty((len(Q), 0), Q.dtype)
        while basis.shape[1] + block.shape[1] <= LARGEST_BASIS * len(Q):
            image = self.sign * (Q @ block)
            basis, images = np.hstack([basis, block]), np.hstack([images, image])
            if basis.shape[1] > block.shape[1]:
                values, mixtures = linalg.eigh(basis.T @ images, driver="evd", check_finite=False)
                kept = slice(-(np.count_nonzero(values > 0) + SPARE_VECTORS), None)
                values, vectors = values[kept], basis @ mixtures[:, kept]
                residuals = images @ mixtures[:, kept] - vectors * values
                if np.linalg.norm(residuals[:, values > 0]) <= enough:
                    return values, vectors
            block = image
            for _ in range(2):  # the second pass removes what rounding left
                block = linalg.qr(block - basis @ (basis.T @ block), mode="economic", check_finite=False)[0]
        return None


def _count_negative_eigenvalues(Q: Floats) -> int:
    """Q = LDLᵀ has as many as D (Sylvester's law), and each 2 × 2 block of D has one."""
    (factorise,) = linalg.get_lapack_funcs(["sytrf"], [Q])
    factors, pivots, _ = factorise(Q.T, lower=True, lwork=64 * len(Q))
    return int(np.sum(factors.diagonal()[pivots > 0] < 0) + np.sum(pivots < 0) // 2)


def cholesky_factor(Q: Floats) -> Floats:
    """V with VVᵀ = Q, and as few columns as the rank of Q in its precision."""
    (factorise,) = linalg.get_lapack_funcs(["pstrf"], [Q])
    negligible = max(1e-12, 10 * float(np.finfo(Q.dtype).eps)) * Q.diagonal().max()
    lower, pivots, rank, _ = factorise(Q.T, tol=negligible, lower=True)
    return np.tril(lower[:, :rank])[np.argsort(pivots)]
