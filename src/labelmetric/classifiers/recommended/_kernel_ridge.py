"""RBF kernel ridge regression onto the labels, with its left-out values in closed form.

It is exact up to `n_landmarks` rows, and beyond that a Nyström approximation, linear in the rows.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import linalg, sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense, row_blocks, squared_norms
from labelmetric._utils.threads import in_parallel
from labelmetric.classifiers.recommended._calibration import soft_logit
from labelmetric.classifiers.recommended._left_out import ALONE, left_out_parts, rows_by_part
from labelmetric.classifiers.recommended._member import Member, OutputOfRows, TrainingOutput
from labelmetric.features._scaling import Scaler, suitable_scalings

GAMMAS = (0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0)  # squared distances average 2 under every scaling
PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
SEARCH_ROWS, SEARCH_LABELS = 2000, 256
BLOCK = 4096
KEPT_BLOCKS = 8  # whitened once for both passes; the rest twice, which bounds the memory
JITTER = 2e-3  # on the landmarks' kernel, so that float32 can factor it


class KernelSettings(NamedTuple):
    scaler: Scaler
    gamma: float
    penalty: float


class _Solution(NamedTuple):
    """A ridge regression on features F, for one penalty λ."""

    root: Floats  # R with RᵀR = (FᵀF + λI)⁻¹
    weights: Floats  # on the features FRᵀ
    without_part: dict[int, Floats]  # the weights on F of the regression that lacks that part's rows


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


def cholesky_factor(gram: Floats, penalty: float) -> Floats:
    """L with LLᵀ = gram + penalty × I, lower triangular. It reads only gram's upper triangle."""
    shifted = gram.copy()
    shifted[np.diag_indices_from(shifted)] += np.float32(penalty)
    return linalg.cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)


def inverse_factor(gram: Floats, penalty: float) -> Floats:
    """R with RᵀR = (gram + penalty × I)⁻¹, lower triangular."""
    return linalg.lapack.strtri(cholesky_factor(gram, penalty), lower=True, overwrite_c=True)[0]


def exact_solution(gram: Floats, targets: Floats, penalty: float, parts: Integers) -> tuple[Floats, Floats]:
    """The dual coefficients a = AY, where A = (K + λI)⁻¹, and the left-out residuals.

    Those of some rows S that are left out together are (A_SS)⁻¹ a_S, which for one row is aᵢ / Aᵢᵢ.
    """
    root = inverse_factor(gram, penalty)
    dual = root.T @ (root @ targets)
    residuals = dual / squared_norms(root.T)[:, None]
    for rows in rows_by_part(parts).values():
        columns = root[:, rows].astype(np.float64)
        residuals[rows] = np.linalg.solve(columns.T @ columns, dual[rows])
    return dual, residuals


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


def choose_settings(X: Matrix, targets: Floats, parts: Integers, scalers: list[Scaler]) -> KernelSettings:
    """The scaler, then the width and the penalty, with the least left-out squared error."""
    squared = {}
    for scaler in scalers:
        scaled = scaler.transform(X)
        squared[scaler.kind] = squared_distances(scaled, scaled)

    @cache
    def error(kind: str, gamma_at: int, penalty_at: int) -> float:
        gram = rbf(squared[kind], GAMMAS[gamma_at])
        _, residuals = exact_solution(gram, targets, PENALTIES[penalty_at], parts)
        return float(np.sum(residuals**2))

    start = GAMMAS.index(0.5), PENALTIES.index(1.0)
    best = min(scalers, key=lambda scaler: error(scaler.kind, *start))
    gamma_at, penalty_at = _descend(
        partial(error, best.kind), start, moves=[(0, 1), (1, 0), (1, 1)], sizes=(len(GAMMAS), len(PENALTIES))
    )
    return KernelSettings(best, GAMMAS[gamma_at], PENALTIES[penalty_at])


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

    def fit_rows(self, X: Matrix, Y: Labels, groups: Integers, rng: np.random.Generator) -> OutputOfRows:
        order, parts = rng.permutation(X.shape[0]), left_out_parts(groups)
        self.prior_ = Y.mean(axis=0).astype(np.float32)
        kinds = suitable_scalings(X) if self.normalize else ["raw"]
        scalers = [Scaler(kind).fit(X) for kind in kinds]
        sample = order[:SEARCH_ROWS]
        common = np.argsort(-self.prior_, kind="stable")[:SEARCH_LABELS]
        targets = _centred(Y[sample][:, common], self.prior_[common])
        self.view_, self.gamma_, self.penalty_ = choose_settings(X[sample], targets, parts[sample], scalers)
        X = self.view_.transform(X)
        self.landmarks_ = X[np.sort(order[: self.n_landmarks])]
        if X.shape[0] > self.n_landmarks:
            return self._fit_nystrom(X, Y, parts, sample)
        return self._fit_exact(X, Y, parts)

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return soft_logit(values, prior)

    def predict(self, X: Matrix) -> Floats:
        X = self.view_.transform(X)
        # In float32, a row's prediction would depend on the rows that come with it.
        kernels = (self._kernel(X[block], np.float64) for block in _blocks(X))
        return np.vstack([kernel @ self.dual_ + self.prior_ for kernel in kernels])

    def _kernel(self, X: Matrix, dtype: Any = np.float32) -> Floats:
        return rbf(squared_distances(X, self.landmarks_, dtype), self.gamma_)

    def _fit_exact(self, X: Matrix, Y: Labels, parts: Integers) -> OutputOfRows:
        self.dual_, residuals = exact_solution(
            self._kernel(X), _centred(Y, self.prior_), self.penalty_, parts
        )

        def output(rows: Integers) -> TrainingOutput:
            labels, dual = dense(Y[rows]).astype(np.float32), self.dual_[rows]
            return TrainingOutput(labels - self.penalty_ * dual, labels - residuals[rows])

        return output

    def _fit_nystrom(self, X: Matrix, Y: Labels, parts: Integers, sample: Integers) -> OutputOfRows:
        """The penalty is chosen anew on the sample, since the regression now learns from all rows."""
        ridge = _NystromRidge(self._kernel, self.landmarks_, X, Y, self.prior_, parts)
        solve = lru_cache(2)(ridge.solve)
        features, truth = ridge.features(sample), Y[sample]

        @cache
        def error(penalty_at: int) -> float:
            solution, total = solve(PENALTIES[penalty_at]), 0.0
            for rows in row_blocks(*truth.shape):
                left_out = ridge.output(features[rows], truth[rows], parts[sample[rows]], solution).left_out
                total += float(np.sum((left_out - dense(truth[rows])) ** 2))
            return total

        start = PENALTIES.index(self.penalty_)
        (penalty_at,) = _descend(error, (start,), moves=[(1,)], sizes=(len(PENALTIES),))
        self.penalty_ = PENALTIES[penalty_at]
        best = solve(self.penalty_)
        self.dual_ = ridge.whiten.T @ (best.root.T @ best.weights)
        return lambda rows: ridge.output(ridge.features(rows), Y[rows], parts[rows], best)


class _NystromRidge:
    """Ridge regression onto the centred labels. Its features F are the kernel to the landmarks, whitened."""

    def __init__(
        self,
        kernel: Callable[[Matrix], Floats],
        landmarks: Matrix,
        X: Matrix,
        Y: Labels,
        prior: Floats,
        parts: Integers,
    ) -> None:
        self.kernel, self.X, self.prior = kernel, X, prior
        self.whiten = inverse_factor(kernel(landmarks), JITTER)
        n_landmarks = len(self.whiten)
        self.kept = np.empty((min(X.shape[0], KEPT_BLOCKS * BLOCK), n_landmarks), np.float32)
        # Both are summed over the rows of each part, and over the rows that are alone.
        names = np.unique(parts).tolist()
        self.grams = {part: np.zeros_like(self.whiten, order="F") for part in names}  # FᵀF's lower triangle
        shape = n_landmarks, Y.shape[1]
        self.moments = {part: np.zeros(shape, np.float32) for part in names}  # Fᵀ(Y − prior)
        blocks = list(_blocks(X))
        kernels = in_parallel(lambda block: kernel(X[block]), blocks, "Kernel")
        for to_landmarks, block in zip(kernels, blocks, strict=True):
            features = _lower_times(self.whiten, to_landmarks)
            if block.start < len(self.kept):
                self.kept[block] = features
            for part in np.unique(parts[block]).tolist():
                in_part = parts[block] == part
                self._add(part, features[in_part], Y[block][in_part])

    def _add(self, part: int, features: Floats, Y: Labels) -> None:
        self.grams[part] = linalg.blas.ssyrk(
            1.0, features.T, 1.0, self.grams[part], lower=True, overwrite_c=True
        )
        self.moments[part] += (Y.T.astype(np.float32) @ features).T
        self.moments[part] -= np.outer(features.sum(axis=0), self.prior)

    def features(self, rows: Integers) -> Floats:
        if rows.max() < len(self.kept):
            return self.kept[rows]
        return _lower_times(self.whiten, self.kernel(self.X[rows]))

    def solve(self, penalty: float) -> _Solution:
        gram, moments = self._sums(without=None)
        root = inverse_factor(gram.T, penalty)
        without_part = {part: self._weights_without(part, penalty) for part in self.grams if part != ALONE}
        return _Solution(root, root @ moments, without_part)

    def _sums(self, without: int | None) -> tuple[Floats, Floats]:
        """Added anew, since in float32 a difference of two Gram matrices need not be positive."""
        kept = [part for part in self.grams if part != without]
        gram = reduce(np.add, (self.grams[part] for part in kept))
        return gram, reduce(np.add, (self.moments[part] for part in kept))

    def _weights_without(self, part: int, penalty: float) -> Floats:
        gram, moments = self._sums(without=part)
        return linalg.cho_solve((cholesky_factor(gram.T, penalty), True), moments, check_finite=False)

    def output(
        self, features: Floats, labels: Labels, parts: Integers, solution: _Solution
    ) -> TrainingOutput:
        """Of some training rows. A leave-one-out residual is the fitted one over 1 − leverage."""
        projected = _lower_times(solution.root, features)
        fitted, targets = projected @ solution.weights, _centred(labels, self.prior)
        leverage = np.minimum(squared_norms(projected), 0.99)[:, None]
        left_out = targets - (targets - fitted) / (1 - leverage)
        for part, rows in rows_by_part(parts).items():
            left_out[rows] = features[rows] @ solution.without_part[part]
        return TrainingOutput(fitted + self.prior, left_out + self.prior)


def _centred(Y: Labels, prior: Floats) -> Floats:
    return dense(Y).astype(np.float32) - prior


def _lower_times(lower: Floats, rows: Floats) -> Floats:
    """rows @ lower.T, at half the cost of a full product."""
    return linalg.blas.strmm(1.0, lower, rows.T, lower=True).T


def _blocks(X: Matrix) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, X.shape[0], BLOCK))
