"""RBF kernel ridge regression onto the labels, with its leave-one-out values in closed form.

It is exact up to `n_landmarks` rows, and beyond that a Nyström approximation, linear in the rows.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import linalg, sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense, row_blocks, squared_norms
from labelmetric._utils.threads import in_parallel
from labelmetric.classifiers.recommended._calibration import soft_logit
from labelmetric.classifiers.recommended._member import Member, OutputOfRows, TrainingOutput
from labelmetric.features._scaling import Scaler, suitable_scalings

GAMMAS = (0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0)  # squared distances average 2 under every scaling
PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
SEARCH_ROWS, SEARCH_LABELS = 2000, 256
BLOCK = 4096
KEPT_BLOCKS = 8  # whitened once for both passes; the rest twice, which bounds the memory
JITTER = 2e-3  # on the landmarks' kernel, so that float32 can factor it


class Settings(NamedTuple):
    scaler: Scaler
    gamma: float
    penalty: float


class _Solution(NamedTuple):
    """A ridge regression on features F, for one penalty λ."""

    root: Floats  # R with RᵀR = (FᵀF + λI)⁻¹
    weights: Floats  # on the features FRᵀ


def squared_distances(A: Matrix, B: Matrix, dtype: Any = np.float32) -> Floats:
    """Fitting is in float32, which is ample for a kernel with a ridge."""
    left, right = A.astype(dtype), B.astype(dtype)
    is_narrow = sparse.issparse(B) and B.shape[1] <= 10_000  # a dense right side is then faster
    products = dense(left @ (dense(right).T.copy() if is_narrow else right.T))
    products *= -2
    products += squared_norms(left)[:, None]
    products += squared_norms(right)
    return products


def rbf(squared: Floats, gamma: float) -> Floats:
    exponents = squared * np.float32(-gamma)
    np.clip(exponents, -30, 0, out=exponents)  # the floor avoids slow subnormal numbers
    return np.exp(exponents, out=exponents)


def inverse_factor(gram: Floats, penalty: float) -> Floats:
    """R with RᵀR = (gram + penalty × I)⁻¹, lower triangular. It reads only gram's upper triangle."""
    shifted = gram.copy()
    shifted[np.diag_indices_from(shifted)] += np.float32(penalty)
    factor = linalg.cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.lapack.strtri(factor, lower=True, overwrite_c=True)[0]


def exact_solution(gram: Floats, targets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Dual coefficients a = (K + λI)⁻¹Y, and d = diag (K + λI)⁻¹. The leave-one-out residuals are a / d."""
    root = inverse_factor(gram, penalty)
    return root.T @ (root @ targets), squared_norms(root.T)[:, None]


def _descend(
    error: Callable[..., float], start: tuple[int, ...], moves: list[tuple[int, ...]], sizes: tuple[int, ...]
) -> tuple[int, ...]:
    """Walk downhill on a grid of these sizes: along each move in turn, or else along its opposite."""
    point = start
    for move in moves:
        for sign in (1, -1):
            origin = point
            while True:
                step = tuple(at + sign * by for at, by in zip(point, move, strict=True))
                is_inside = all(0 <= at < size for at, size in zip(step, sizes, strict=True))
                if not is_inside or error(*step) >= error(*point):
                    break
                point = step
            if point != origin:
                break
    return point


def choose_settings(X: Matrix, targets: Floats, scalers: list[Scaler]) -> Settings:
    """The scaler, then the width and the penalty, with the least leave-one-out squared error."""
    squared = {}
    for scaler in scalers:
        scaled = scaler.transform(X)
        squared[scaler.kind] = squared_distances(scaled, scaled)

    @cache
    def error(kind: str, gamma_at: int, penalty_at: int) -> float:
        gram = rbf(squared[kind], GAMMAS[gamma_at])
        dual, diagonal = exact_solution(gram, targets, PENALTIES[penalty_at])
        return float(np.sum((dual / diagonal) ** 2))

    start = GAMMAS.index(0.5), PENALTIES.index(1.0)
    best = min(scalers, key=lambda scaler: error(scaler.kind, *start))
    gamma_at, penalty_at = _descend(
        partial(error, best.kind), start, moves=[(0, 1), (1, 0), (1, 1)], sizes=(len(GAMMAS), len(PENALTIES))
    )
    return Settings(best, GAMMAS[gamma_at], PENALTIES[penalty_at])


class LabelRegression(Member):
    """Kernel ridge regression that chooses its own scaling, kernel width and penalty."""

    array_axes: ClassVar = {
        "prior_": "labels",
        "landmarks_": "landmarks features",
        "dual_": "landmarks labels",
    }

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize

    def fit_rows(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> OutputOfRows:
        order = rng.permutation(X.shape[0])
        self.prior_ = Y.mean(axis=0).astype(np.float32)
        kinds = suitable_scalings(X) if self.normalize else ["raw"]
        scalers = [Scaler(kind).fit(X) for kind in kinds]
        sample = order[:SEARCH_ROWS]
        common = np.argsort(-self.prior_, kind="stable")[:SEARCH_LABELS]
        targets = _centred(Y[sample][:, common], self.prior_[common])
        self.view_, self.gamma_, self.penalty_ = choose_settings(X[sample], targets, scalers)
        X = self.view_.transform(X)
        self.landmarks_ = X[np.sort(order[: self.n_landmarks])]
        if X.shape[0] > self.n_landmarks:
            return self._fit_nystrom(X, Y, sample)
        return self._fit_exact(X, Y)

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return soft_logit(values, prior)

    def predict(self, X: Matrix) -> Floats:
        X = self.view_.transform(X)
        # In float32, a row's prediction would depend on the rows that come with it.
        kernels = (self._kernel(X[block], np.float64) for block in _blocks(X))
        return np.vstack([kernel @ self.dual_ + self.prior_ for kernel in kernels])

    def _kernel(self, X: Matrix, dtype: Any = np.float32) -> Floats:
        return rbf(squared_distances(X, self.landmarks_, dtype), self.gamma_)

    def _fit_exact(self, X: Matrix, Y: Labels) -> OutputOfRows:
        self.dual_, diagonal = exact_solution(self._kernel(X), _centred(Y, self.prior_), self.penalty_)

        def output(rows: Integers) -> TrainingOutput:
            labels, dual = dense(Y[rows]).astype(np.float32), self.dual_[rows]
            return TrainingOutput(labels - self.penalty_ * dual, labels - dual / diagonal[rows])

        return output

    def _fit_nystrom(self, X: Matrix, Y: Labels, sample: Integers) -> OutputOfRows:
        """The penalty is chosen anew on the sample, since the regression now learns from all rows."""
        ridge = _NystromRidge(self._kernel, self.landmarks_, X, Y, self.prior_)
        solve = lru_cache(2)(ridge.solve)
        features, truth = ridge.features(sample), Y[sample]

        @cache
        def error(penalty_at: int) -> float:
            solution, total = solve(PENALTIES[penalty_at]), 0.0
            for rows in row_blocks(*truth.shape):
                left_out = ridge.output(features[rows], truth[rows], solution).left_out
                total += float(np.sum((left_out - dense(truth[rows])) ** 2))
            return total

        start = PENALTIES.index(self.penalty_)
        (penalty_at,) = _descend(error, (start,), moves=[(1,)], sizes=(len(PENALTIES),))
        self.penalty_ = PENALTIES[penalty_at]
        best = solve(self.penalty_)
        self.dual_ = ridge.whiten.T @ (best.root.T @ best.weights)
        return lambda rows: ridge.output(ridge.features(rows), Y[rows], best)


class _NystromRidge:
    """Ridge regression onto the centred labels. Its features F are the kernel to the landmarks, whitened."""

    def __init__(
        self, kernel: Callable[[Matrix], Floats], landmarks: Matrix, X: Matrix, Y: Labels, prior: Floats
    ) -> None:
        self.kernel, self.X, self.prior = kernel, X, prior
        self.whiten = inverse_factor(kernel(landmarks), JITTER)
        n_landmarks = len(self.whiten)
        self.kept = np.empty((min(X.shape[0], KEPT_BLOCKS * BLOCK), n_landmarks), np.float32)
        self.gram = np.zeros_like(self.whiten, order="F")  # the lower triangle of FᵀF
        self.moments = np.zeros((n_landmarks, Y.shape[1]), np.float32)  # Fᵀ(Y − prior)
        blocks = list(_blocks(X))
        kernels = in_parallel(lambda block: kernel(X[block]), blocks, "Kernel")
        for to_landmarks, block in zip(kernels, blocks, strict=True):
            features = _lower_times(self.whiten, to_landmarks)
            if block.start < len(self.kept):
                self.kept[block] = features
            self.gram = linalg.blas.ssyrk(1.0, features.T, 1.0, self.gram, lower=True, overwrite_c=True)
            self.moments += (Y[block].T.astype(np.float32) @ features).T
            self.moments -= np.outer(features.sum(axis=0), prior)

    def features(self, rows: Integers) -> Floats:
        if rows.max() < len(self.kept):
            return self.kept[rows]
        return _lower_times(self.whiten, self.kernel(self.X[rows]))

    def solve(self, penalty: float) -> _Solution:
        root = inverse_factor(self.gram.T, penalty)
        return _Solution(root, root @ self.moments)

    def output(self, features: Floats, labels: Labels, solution: _Solution) -> TrainingOutput:
        """Of some training rows. A leave-one-out residual is the fitted one over 1 − leverage."""
        projected = _lower_times(solution.root, features)
        fitted, targets = projected @ solution.weights, _centred(labels, self.prior)
        leverage = np.minimum(squared_norms(projected), 0.99)[:, None]
        left_out = targets - (targets - fitted) / (1 - leverage)
        return TrainingOutput(fitted + self.prior, left_out + self.prior)


def _centred(Y: Labels, prior: Floats) -> Floats:
    return dense(Y).astype(np.float32) - prior


def _lower_times(lower: Floats, rows: Floats) -> Floats:
    """rows @ lower.T, at half the cost of a full product."""
    return linalg.blas.strmm(1.0, lower, rows.T, lower=True).T


def _blocks(X: Matrix) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, X.shape[0], BLOCK))
