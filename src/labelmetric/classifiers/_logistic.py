"""Many logistic regressions on the same rows, which share each product with the features.

Each minimises Σ loss + ‖w‖²/2C with a free intercept, as scikit-learn's `LogisticRegression` does. Two
classes take one column of weights, and more take a column each. The solver is L-BFGS, in float32.
"""

from collections import deque
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy import sparse, special

from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric._utils.jit import vector_kernel
from labelmetric._utils.products import SparseRows, times

COLUMNS_AT_ONCE = 64
SPARSE_BELOW = 0.25  # share of non-zero values; so many columns at once make a sparse product pay early
TOLERANCE = 1e-4  # a problem is solved once a step promises less than this share of its objective
MOST_STEPS, REMEMBERED_STEPS = 100, 5


class LogisticModel:
    """Of the classes 0, 1, and so on."""

    def __init__(self, weights: Floats, intercepts: Floats) -> None:
        self.weights, self.intercepts = weights, intercepts

    def predict_proba(self, X: Matrix) -> Floats:
        logits = X @ self.weights + self.intercepts
        if logits.shape[1] == 1:
            return special.expit(np.hstack([-logits, logits]))
        return special.softmax(logits, axis=1)


def logistic_models(
    X: Matrix,
    targets: Sequence[Integers],
    C: float,
    counts: Integers | None = None,
    widths: Sequence[int] | None = None,
) -> list[LogisticModel]:
    """A model for each vector of classes, which count from 0.

    `counts` weigh the rows. With `widths`, each model sees only so many of the first features.
    """
    features = _Features(X, np.ones(X.shape[0]) if counts is None else counts)
    widths = [X.shape[1]] * len(targets) if widths is None else widths
    n_columns = [1 if classes.max() <= 1 else int(classes.max()) + 1 for classes in targets]
    models = {}
    for size, group in groupby(np.argsort(n_columns, kind="stable"), n_columns.__getitem__):
        alike, step = list(group), max(COLUMNS_AT_ONCE // size, 1)
        for batch in (alike[start : start + step] for start in range(0, len(alike), step)):
            classes = np.column_stack([targets[at] for at in batch])
            solved = _Problems(features, classes, size, C, [widths[at] for at in batch]).solved()
            for at, weights in zip(batch, np.hsplit(solved, len(batch)), strict=True):
                slopes = weights[1 : 1 + widths[at]] / features.units[: widths[at], None]
                models[at] = LogisticModel(slopes, weights[0] - features.origin[: widths[at]] @ slopes)
    return [models[at] for at in range(len(targets))]


class _Features:
    """A column of ones, and then (X − origin) / units, which lies within ±1 and so fits float32."""

    def __init__(self, X: Matrix, counts: np.ndarray) -> None:
        self.counts = counts.astype(np.float32)
        if sparse.issparse(X) or np.count_nonzero(X) < SPARSE_BELOW * X.size:
            X, self.origin = sparse.csr_array(X), np.zeros(X.shape[1])
            self.units = np.maximum(abs(X).max(axis=0).toarray().ravel(), 1)
            X = sparse.hstack([np.ones((X.shape[0], 1)), X.multiply(1 / self.units)], "csr", np.float32)
            self.rows, self.columns = SparseRows.of(X), SparseRows.of(sparse.csr_array(X.T))
        else:
            self.origin, self.units = X.mean(axis=0), np.maximum(np.ptp(X, axis=0), 1)
            X = np.hstack([np.ones((len(X), 1)), (X - self.origin) / self.units], dtype=np.float32)
            self.rows, self.columns = X, X.T
        self.means = self.counts @ X / self.counts.sum()
        self.means[0] = 0
        self.scatters = np.maximum(self.counts @ X**2 - self.counts.sum() * self.means**2, 0)


class _Problems:
    """Several with `size` columns each, side by side. Each takes its own steps, and stops by itself.

    The unknowns are the weights of centred features, times the root of their curvature at the start. That
    puts rare and common labels and features on one footing.
    """

    def __init__(self, X: _Features, classes: Integers, size: int, C: float, widths: list[int]) -> None:
        self.X, self.size, self.n_problems = X, size, classes.shape[1]
        self.classes, self.truth = classes.astype(np.int32), classes.astype(np.float32)
        totals = np.array([np.bincount(one, X.counts, max(size, 2)) for one in classes.T]) + 0.5
        priors = (totals / totals.sum(axis=1, keepdims=True))[:, -size:].ravel()
        self.first_intercepts = special.logit(priors) if size == 1 else np.log(priors)
        self.penalties = np.append(0, 1 / (C * X.units**2)).astype(np.float32)[:, None]
        curvatures = np.outer(X.scatters, priors * (1 - priors)) + self.penalties + 1e-12
        is_seen = np.arange(len(curvatures))[:, None] <= np.repeat(widths, size)
        self.scales = (is_seen / np.sqrt(curvatures)).astype(np.float32)

    def solved(self) -> Floats:
        """The weights, with the intercepts in the first row."""
        point = np.zeros_like(self.scales)
        point[0] = self.first_intercepts / self.scales[0]
        objectives, gradient = self._evaluated(point)
        history: deque[tuple[Floats, Floats]] = deque(maxlen=REMEMBERED_STEPS)
        is_open, lengths = np.ones(self.n_problems, bool), np.ones(self.n_problems, np.float32)
        for _ in range(MOST_STEPS):
            step = self._direction(gradient, history)
            is_open &= -self._dots(gradient, step) > TOLERANCE * (objectives + 1)
            if not is_open.any():
                break
            step *= (lengths * is_open).repeat(self.size)
            found, new_gradient = self._evaluated(point + step)
            change = np.subtract(new_gradient, gradient, out=new_gradient)
            history.append((step, change))  # a step that went too far still shows the curvature
            is_better = found < objectives
            self._add(point, is_better, step)
            self._add(gradient, is_better, change)
            objectives, lengths = np.minimum(objectives, found), np.where(is_better, 1, lengths / 2)
        return self._weights(point)

    def _weights(self, point: Floats) -> Floats:
        weights = point * self.scales
        weights[0] -= self.X.means @ weights
        return weights

    def _evaluated(self, point: Floats) -> tuple[Floats, Floats]:
        """The objectives and their gradient."""
        weights, counts = self._weights(point), self.X.counts
        logits = times(self.X.rows, weights)
        if self.size == 1:
            odds = np.exp(logits.clip(-60, 60, out=logits))
            losses = np.log(1 + odds) - self.truth * logits
            residuals = counts[:, None] * (odds / (1 + odds) - self.truth)
        else:
            residuals, by_problem = logits, logits.reshape(len(logits), self.n_problems, self.size)
            own = _lower_by_highest(by_problem, self.classes)
            np.exp(logits, out=logits)
            losses = np.log(_to_residuals(by_problem, self.classes, counts)) - own
        gradient = times(self.X.columns, residuals)
        penalties = _finish_gradient(gradient, weights, self.penalties.ravel(), self.X.means, self.scales)
        return counts @ losses + penalties.reshape(-1, self.size).sum(axis=1), gradient

    def _direction(self, gradient: Floats, history: Sequence[tuple[Floats, Floats]]) -> Floats:
        """The two loops of L-BFGS (Nocedal and Wright, Algorithm 7.4)."""
        direction, shares = -gradient, []
        inverses = [_inverse(self._dots(step, change)) for step, change in history]
        for (step, change), inverse in zip(reversed(history), reversed(inverses), strict=True):
            shares.append(inverse * self._dots(step, direction))
            self._add(direction, -shares[-1], change)
        if history:
            _, change = history[-1]
            direction *= _inverse(inverses[-1] * self._dots(change, change)).repeat(self.size)
        for (step, change), inverse, share in zip(history, inverses, reversed(shares), strict=True):
            self._add(direction, share - inverse * self._dots(change, direction), step)
        return direction

    def _dots(self, first: Floats, second: Floats) -> Floats:
        return _column_dots(first, second).reshape(-1, self.size).sum(axis=1)

    def _add(self, total: Floats, factors: np.ndarray, columns: Floats) -> None:
        _add_multiples(total, factors.astype(np.float32).repeat(self.size), columns)


def _inverse(values: Floats) -> Floats:
    """0 for a value that is not positive."""
    return np.divide(1, values, np.zeros_like(values), where=values > 1e-30)


@vector_kernel
def _column_dots(first: Floats, second: Floats) -> Floats:
    dots = np.zeros(first.shape[1], np.float32)
    for row in range(len(first)):
        for column in range(len(dots)):
            dots[column] += first[row, column] * second[row, column]
    return dots


@vector_kernel
def _add_multiples(total: Floats, factors: Floats, columns: Floats) -> None:
    for row in range(len(total)):
        for column in range(len(factors)):
            total[row, column] += factors[column] * columns[row, column]


@vector_kernel
def _finish_gradient(
    gradient: Floats, weights: Floats, penalties: Floats, means: Floats, scales: Floats
) -> Floats:
    """From Xᵀ residuals to the gradient of the unknowns, in place. It returns each column's penalty."""
    of_intercepts, totals = gradient[0].copy(), np.zeros(gradient.shape[1], np.float32)
    for row in range(len(gradient)):
        for column in range(len(totals)):
            pull = penalties[row] * weights[row, column]
            totals[column] += pull * weights[row, column]
            centred = gradient[row, column] - means[row] * of_intercepts[column]
            gradient[row, column] = (centred + pull) * scales[row, column]
    return totals / 2


@vector_kernel
def _lower_by_highest(logits: Floats, classes: Integers) -> Floats:
    """In place, within each problem. It returns the logit of the true class."""
    own = np.empty(classes.shape, np.float32)
    for row in range(len(logits)):
        for problem in range(logits.shape[1]):
            highest = logits[row, problem, 0]
            for at in range(logits.shape[2]):
                highest = max(highest, logits[row, problem, at])
            own[row, problem] = logits[row, problem, classes[row, problem]] - highest
            for at in range(logits.shape[2]):  # the floor spares slow subnormal numbers
                logits[row, problem, at] = max(logits[row, problem, at] - highest, np.float32(-40))
    return own


@vector_kernel
def _to_residuals(odds: Floats, classes: Integers, counts: Floats) -> Floats:
    """To count × (probability − truth), in place. It returns the sums of the odds."""
    totals = np.empty(classes.shape, np.float32)
    for row in range(len(odds)):
        for problem in range(odds.shape[1]):
            total = np.float32(0)
            for at in range(odds.shape[2]):
                total += odds[row, problem, at]
            for at in range(odds.shape[2]):
                odds[row, problem, at] *= counts[row] / total
            odds[row, problem, classes[row, problem]] -= counts[row]
            totals[row, problem] = total
    return totals
