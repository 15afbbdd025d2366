"""RBF kernel ridge regression onto the labels, with its leave-one-out values in closed form.

It is exact up to `n_landmarks` rows, and beyond that a Nyström approximation, linear in the rows.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import linalg, sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense, row_blocks, squared_norms
from labelmetric._utils.threads import in_parallel
from labelmetric.classifiers.recommended._calibration import soft_logit
from labelmetric.classifiers.recommended._member import Member, OutputOfRows, TrainingOutput
from labelmetric.features._views import View, suitable_views

GAMMAS = (0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0)  # squared distances average 2 in every view
PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
SEARCH_ROWS, SEARCH_LABELS = 2000, 256
BLOCK = 4096
KEPT_BLOCKS = 8  # whitened once for both passes; the rest twice, which bounds the memory
JITTER = 2e-3  # on the landmarks' kernel, so that float32 can factor it


class Settings(NamedTuple):
    view: str
    gamma: float
    penalty: float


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
    error: Any, start: tuple[int, ...], moves: list[tuple[int, ...]], sizes: tuple[int, ...]
) -> tuple[int, ...]:
    """Walk a grid downhill, along each move and its opposite in turn."""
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


def choose_settings(X: Matrix, targets: Floats, views: dict[str, View]) -> Settings:
    """The view, then the width and the penalty, with the least leave-one-out squared error."""
    squared = {name: squared_distances(*[view.transform(X)] * 2) for name, view in views.items()}

    @cache
    def error(view: str, gamma: int, penalty: int) -> float:
        dual, diagonal = exact_solution(rbf(squared[view], GAMMAS[gamma]), targets, PENALTIES[penalty])
        return float(np.sum((dual / diagonal) ** 2))

    start = GAMMAS.index(0.5), PENALTIES.index(1.0)
    view = min(views, key=lambda name: error(name, *start))
    gamma, penalty = _descend(
        lambda *at: error(view, *at), start, [(0, 1), (1, 0), (1, 1)], (len(GAMMAS), len(PENALTIES))
    )
    return Settings(view, GAMMAS[gamma], PENALTIES[penalty])


class LabelRegression(Member):
    """Chooses its own view of the features, kernel width and penalty."""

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
        views = {kind: View(kind).fit(X) for kind in (suitable_views(X) if self.normalize else ["raw"])}
        sample, common = order[:SEARCH_ROWS], np.argsort(-self.prior_, kind="stable")[:SEARCH_LABELS]
        targets = dense(Y[sample][:, common]).astype(np.float32) - self.prior_[common]
        view, self.gamma_, self.penalty_ = choose_settings(X[sample], targets, views)
        self.view_ = views[view]
        X = self.view_.transform(X)
        self.landmarks_ = X[np.sort(order[: self.n_landmarks])]
        if X.shape[0] > self.n_landmarks:
            return self._fit_nystrom(X, Y, sample)
        self.dual_, diagonal = exact_solution(self._kernel(X), self._centred(Y), self.penalty_)

        def output(rows: Integers) -> TrainingOutput:
            labels, dual = dense(Y[rows]).astype(np.float32), self.dual_[rows]
            return TrainingOutput(labels - self.penalty_ * dual, labels - dual / diagonal[rows])

        return output

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return soft_logit(values, prior)

    def predict(self, X: Matrix) -> Floats:
        X = self.view_.transform(X)
        # In float32, a row's prediction would depend on the rows that come with it.
        kernels = (self._kernel(X[block], np.float64) for block in _blocks(X))
        return np.vstack([kernel @ self.dual_ + self.prior_ for kernel in kernels])

    def _centred(self, Y: Labels) -> Floats:
        return dense(Y).astype(np.float32) - self.prior_

    def _kernel(self, X: Matrix, dtype: Any = np.float32) -> Floats:
        return rbf(squared_distances(X, self.landmarks_, dtype), self.gamma_)

    def _fit_nystrom(self, X: Matrix, Y: Labels, sample: Integers) -> OutputOfRows:
        """Ridge regression on the kernel to the landmarks, whitened."""
        whiten = inverse_factor(self._kernel(self.landmarks_), JITTER)
        kept = np.empty((min(X.shape[0], KEPT_BLOCKS * BLOCK), len(whiten)), np.float32)
        gram = np.zeros_like(whiten, order="F")
        moments = np.zeros((len(whiten), Y.shape[1]), np.float32)
        blocks = list(_blocks(X))
        kernels = in_parallel(lambda block: self._kernel(X[block]), blocks, "Kernel")
        for kernel, block in zip(kernels, blocks, strict=True):
            features = _lower_times(whiten, kernel)
            if block.start < len(kept):
                kept[block] = features
            gram = linalg.blas.ssyrk(1.0, features.T, 1.0, gram, lower=True, overwrite_c=True)
            moments += (Y[block].T.astype(np.float32) @ features).T
            moments -= np.outer(features.sum(axis=0), self.prior_)

        def whitened(rows: Integers) -> Floats:
            return kept[rows] if rows.max() < len(kept) else _lower_times(whiten, self._kernel(X[rows]))

        @lru_cache(2)
        def solution(penalty: int) -> tuple[Floats, Floats]:
            root = inverse_factor(gram.T, PENALTIES[penalty])
            return root, root @ moments

        def output(features: Floats, labels: Labels, penalty: int) -> TrainingOutput:
            root, weights = solution(penalty)
            projected = _lower_times(root, features)
            fitted, targets = projected @ weights, self._centred(labels)
            leverage = np.minimum(squared_norms(projected), 0.99)[:, None]
            return TrainingOutput(
                fitted + self.prior_, targets - (targets - fitted) / (1 - leverage) + self.prior_
            )

        sampled, truth = whitened(sample), Y[sample]

        @cache
        def error(penalty: int) -> float:
            parts = ((sampled[rows], truth[rows]) for rows in row_blocks(*truth.shape))
            return sum(
                float(np.sum((output(*part, penalty).left_out - dense(part[1])) ** 2)) for part in parts
            )

        (best,) = _descend(error, (PENALTIES.index(self.penalty_),), [(1,)], (len(PENALTIES),))
        root, weights = solution(best)
        self.penalty_, self.dual_ = PENALTIES[best], whiten.T @ (root.T @ weights)
        return lambda rows: output(whitened(rows), Y[rows], best)


def _lower_times(lower: Floats, rows: Floats) -> Floats:
    """rows @ lower.T, at half the cost of a full product."""
    return linalg.blas.strmm(1.0, lower, rows.T, lower=True).T


def _blocks(X: Matrix) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, X.shape[0], BLOCK))
