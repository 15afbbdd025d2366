"""A linear support vector machine for each label, which leans on the words that go with that label."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix, dense, row_blocks
from labelmetric._utils.jit import kernel
from labelmetric.classifiers._calibration import MOST_ROWS, fit_blend
from labelmetric.classifiers._linear import LABEL_BLOCK, margins, svm_weights, with_bias
from labelmetric.classifiers._member import Member, OutputOfRows, TrainingOutput
from labelmetric.classifiers._views import View

COSTS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
N_FOLDS = 5
HUGE = 2e9  # stored values × labels, from which fewer folds and passes are worth their small loss
FEW_FOLDS, FEW_EPOCHS = 3, 4
KEPT_MARGINS = 128  # of each training row
SMALLEST_WEIGHT = 2e-3  # smaller ones are dropped, which keeps many labels' weights sparse
MOST_WEIGHTS = 30_000_000  # of all labels
NEARLY_ALL = 0.9


def is_full(X: Matrix) -> Booleans:
    """The columns of a sparse matrix that nearly every row has, such as numbers beside a text."""
    return np.bincount(X.indices, minlength=X.shape[1]) >= NEARLY_ALL * X.shape[0]


class LabelMachines(Member):
    """Chooses its own cost, and one of the given views of the features."""

    gamma_ = 0.0  # a linear function is the limit of a wide kernel
    array_axes: ClassVar = {"weights_": "terms labels"}

    def __init__(self, views: Sequence[str] = ("raw",)) -> None:
        self.views = views

    def fit_rows(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> OutputOfRows:
        self.used_ = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
        X = X if len(self.used_) == X.shape[1] else X[:, self.used_]
        n_folds, epochs = (FEW_FOLDS, FEW_EPOCHS) if X.nnz * Y.shape[1] > HUGE else (N_FOLDS, None)
        fold = rng.permutation(X.shape[0]) % n_folds
        views = [View(kind).fit(X) for kind in self.views]
        choices = [(*_best_cost(_viewed(view, X), Y, fold == 0), view) for view in views]
        _, cost, self.view_ = min(choices, key=lambda choice: choice[0])
        X, self.penalty_ = _viewed(self.view_, X), 0.5 / cost
        *folds, whole = (_Training(X, np.flatnonzero(fold != at), epochs) for at in range(n_folds + 1))
        left_out, kept = _HighestMargins(*Y.shape), []
        for start in range(0, Y.shape[1], LABEL_BLOCK):
            labels = Y[:, start : start + LABEL_BLOCK]
            for number, training in enumerate(folds):
                (weights,), held = training.weights(labels, [cost], rng), np.flatnonzero(fold == number)
                left_out.add(held, start, margins(X, held, weights))
            (weights,) = whole.weights(labels, [cost], rng)
            kept.append(_pruned(weights, MOST_WEIGHTS * labels.shape[1] // Y.shape[1]))
        self.weights_ = sparse.hstack(kept, format="csr")
        return left_out.output()

    def predict(self, X: Matrix) -> Floats:
        return dense(with_bias(self.view_.transform(X[:, self.used_])) @ self.weights_)

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return values


def _viewed(view: View, X: Matrix) -> Matrix:
    """In float32, and a block at a time: the features may take most of the memory."""
    blocks = row_blocks(X.shape[0], 1)
    return sparse.vstack([view.transform(X[rows]).astype(np.float32) for rows in blocks], format="csr")


class _Training:
    """Some rows, with the statistics of their features that all labels share."""

    def __init__(self, X: Matrix, rows: Integers, most_epochs: int | None = None) -> None:
        self.X, self.rows, self.most_epochs = X, rows, most_epochs
        self.counts, self.squares = np.zeros((2, X.shape[1]), np.float32)
        for block in row_blocks(len(rows), 1):
            part = X[rows[block]]
            self.counts += np.bincount(part.indices, minlength=X.shape[1])
            self.squares += np.bincount(part.indices, part.data**2, X.shape[1])

    def weights(self, Y: Labels, costs: Sequence[float], rng: np.random.Generator) -> Iterator[Floats]:
        return svm_weights(self.X, Y, self.rows, costs, rng, self.emphasis(Y), self.most_epochs)

    def emphasis(self, Y: Labels) -> Floats:
        """Features × labels: 0.1 + log²(rows with both / as many by chance), after Wang and Manning (2012).

        It is scaled to leave the rows' mean length as it is. A column that nearly every row has gets 1.
        """
        Y = Y[self.rows]
        stored = self.X.indices, self.X.indptr
        both = _shared_rows(*stored, self.rows, Y.indices, Y.indptr, self.X.shape[1], Y.shape[1])
        by_chance = np.outer(self.counts, Y.mean(axis=0).astype(np.float32))
        emphasis = 0.1 + np.log((both + 1) / (by_chance + 1)) ** 2
        is_term = self.counts < NEARLY_ALL * len(self.rows)
        if (squares := self.squares * is_term).any():
            emphasis *= squares.sum() / (squares @ emphasis)
        emphasis[~is_term] = 1
        return emphasis


@kernel
def _shared_rows(
    columns: Integers,
    starts: Integers,
    rows: Integers,
    labels: Integers,
    label_starts: Integers,
    n_features: int,
    n_labels: int,
) -> Floats:
    counts = np.zeros((n_features, n_labels), np.float32)
    for at, row in enumerate(rows):
        for label in labels[label_starts[at] : label_starts[at + 1]]:
            for column in columns[starts[row] : starts[row + 1]]:
                counts[column, label] += 1
    return counts


class _HighestMargins:
    """Each row's highest margins. In place of any other stands the mean of its label's others."""

    def __init__(self, n_rows: int, n_labels: int) -> None:
        self.values = np.full((n_rows, min(n_labels, KEPT_MARGINS)), -np.inf, np.float32)
        self.labels = np.zeros(self.values.shape, np.int32)
        self.totals = np.zeros(n_labels)

    def add(self, rows: Integers, first_label: int, found: Floats) -> None:
        self.totals[first_label : first_label + found.shape[1]] += found.sum(axis=0, dtype=np.float64)
        _keep_highest(self.values, self.labels, rows, first_label, found)

    def output(self) -> OutputOfRows:
        totals, counts = self.totals.copy(), np.full(len(self.totals), len(self.values))
        for block in row_blocks(*self.values.shape):
            labels = self.labels[block].ravel()
            totals -= np.bincount(labels, self.values[block].ravel(), len(totals))
            counts -= np.bincount(labels, minlength=len(totals))
        others = (totals / np.maximum(counts, 1)).astype(np.float32)

        def of_rows(rows: Integers) -> TrainingOutput:
            found = np.tile(others, (len(rows), 1))
            np.put_along_axis(found, self.labels[rows], self.values[rows], axis=1)
            return TrainingOutput(found, found)

        return of_rows


@kernel
def _keep_highest(values: Floats, labels: Integers, rows: Integers, first_label: int, found: Floats) -> None:
    """Each row of `values` is a heap, with its least in front."""
    size = values.shape[1]
    for at, row in enumerate(rows):
        heap, names = values[row], labels[row]
        for offset, value in enumerate(found[at]):
            if value > heap[0]:
                node = 0
                while 2 * node + 1 < size:
                    child = 2 * node + 1
                    if child + 1 < size and heap[child + 1] < heap[child]:
                        child += 1
                    if heap[child] >= value:
                        break
                    heap[node], names[node], node = heap[child], names[child], child
                heap[node], names[node] = value, first_label + offset


def _pruned(weights: Floats, most: int) -> Matrix:
    sizes = np.abs(weights)
    least = np.partition(sizes, -most, axis=None)[-most] if sizes.size > most else 0
    return sparse.csr_array(np.where(sizes < max(least, SMALLEST_WEIGHT), 0, weights))


def _best_cost(X: Matrix, Y: Labels, is_held: Booleans) -> tuple[float, float]:
    """The least log loss on the held rows and its cost, from a sample of labels in which common ones lead."""
    rng = np.random.default_rng(0)  # every view must meet the same sample
    Y = Y[:, np.argsort(rng.exponential(size=Y.shape[1]) / (Y.sum(axis=0) + 1e-9))[:LABEL_BLOCK]]
    rows = np.flatnonzero(is_held)[:MOST_ROWS]
    truth, best = dense(Y[rows]) > 0, (np.inf, COSTS[0])
    for cost, weights in zip(
        COSTS, _Training(X, np.flatnonzero(~is_held)).weights(Y, COSTS, rng), strict=True
    ):
        found = margins(X, rows, weights).astype(np.float64)
        intercept, slope = fit_blend([found], truth, np.random.default_rng(0))
        logits = intercept + slope * found
        if (loss := float(np.mean(np.logaddexp(0, logits) - truth * logits))) >= best[0]:
            break
        best = loss, cost
    return best
