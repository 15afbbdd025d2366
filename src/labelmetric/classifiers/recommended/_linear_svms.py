"""A linear support vector machine for each label, which leans on the words that go with that label."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix, dense, row_blocks
from labelmetric._utils.jit import kernel
from labelmetric._utils.ranks import mean_precision
from labelmetric._utils.threads import in_parallel
from labelmetric.classifiers.recommended._calibration import MOST_ROWS, fit_blend
from labelmetric.classifiers.recommended._margins import HighestMargins
from labelmetric.classifiers.recommended._member import Member, OutputOfRows
from labelmetric.classifiers.recommended._svm_solver import LABEL_BLOCK, margins, stored_margins, svm_weights
from labelmetric.features._views import View

COSTS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
FIRST_COST, SMALLEST_EMPHASIS = 1.0, 1e-5  # of the fit whose weights become the emphasis
N_FOLDS = 5
# From so many stored values × labels, fewer passes and then fewer folds are worth their small loss.
LARGE, HUGE = 5e8, 2e9
FEW_FOLDS = 3
ENOUGH_HELD_OUT = 1500  # rows, to choose between sets of terms
SMALLEST_WEIGHT = 2e-3  # smaller ones are dropped, which keeps many labels' weights sparse
MOST_WEIGHTS = 30_000_000  # of all labels
NEARLY_ALL = 0.9


class _Effort(NamedTuple):
    most_epochs: int | None = None
    usual_bias: float = 0


# With a bias of −1 every row starts as a no, which is nearly right for most of many labels.
QUICK_FOLD, QUICK_FINAL = _Effort(3, -1), _Effort(5, -1)
THOROUGH = _Effort()


class _HeldOut(NamedTuple):
    cost: float
    log_loss: float
    average_precision: float


class _Trial(NamedTuple):
    columns: Integers
    view: View
    is_reweighted: bool
    held_out: _HeldOut


class LabelMachines(Member):
    """Chooses its own cost, and one of the given views of the features.

    On text it also chooses whether to do without the `optional` columns, and whether to reweight the terms.
    """

    gamma_ = 0.0  # a linear function is the limit of a wide kernel
    array_axes: ClassVar = {"weights_": "terms labels"}
    may_reweight = False  # also in a model of an earlier format

    def __init__(self, views: Sequence[str] = ("raw",), may_reweight: bool = False) -> None:
        self.views = views
        self.may_reweight = may_reweight

    def fit_rows(
        self, X: Matrix, Y: Labels, rng: np.random.Generator, optional: range | None = None
    ) -> OutputOfRows:
        work = X.nnz * Y.shape[1]
        n_folds = FEW_FOLDS if work > HUGE else N_FOLDS
        fold = rng.permutation(X.shape[0]) % n_folds
        best = self._best_trial(X, Y, fold, optional)
        self.used_, self.view_, self.is_reweighted_ = best.columns, best.view, best.is_reweighted
        X, cost = _viewed(self.view_, X, self.used_), best.held_out.cost
        self.penalty_ = 0.5 / cost
        # No row is in the last fold, so its training has them all.
        efforts = [QUICK_FOLD] * n_folds + [QUICK_FINAL] if work > LARGE else [THOROUGH] * (n_folds + 1)
        trainings = [
            _Training(X, np.flatnonzero(fold != number), effort, best.is_reweighted)
            for number, effort in enumerate(efforts)
        ]
        held = [np.flatnonzero(fold == number) for number in range(n_folds)]
        tasks = list(product(range(0, Y.shape[1], LABEL_BLOCK), range(n_folds + 1)))
        streams = dict(zip(tasks, rng.spawn(len(tasks)), strict=True))

        def trained(task: tuple[int, int]) -> Matrix:
            """A block of labels: its margins on the fold's rows, or else its weights."""
            start, number = task
            labels = Y[:, start : start + LABEL_BLOCK]
            (weights,) = trainings[number].weights(labels, [cost], streams[task])
            if number < n_folds:
                return margins(X, held[number], weights)
            return _pruned(weights, MOST_WEIGHTS * labels.shape[1] // Y.shape[1])

        left_out, kept = HighestMargins(*Y.shape), []
        for found, (start, number) in zip(in_parallel(trained, tasks, "Linear SVMs"), tasks, strict=True):
            if number < n_folds:
                left_out.add(held[number], start, found)
            else:
                kept.append(found)
        self.weights_ = sparse.hstack(kept, format="csr")
        return left_out.output()

    def _best_trial(self, X: Matrix, Y: Labels, fold: Integers, optional: range | None) -> _Trial:
        """One choice after the other: the columns, the view, and the reweighting.

        The first and the last go by average precision, since they change the margins' tails, which the log
        loss of a straight calibration would hold against them.
        """
        n_held = -(-ENOUGH_HELD_OUT // (fold == 0).sum()) if self.may_reweight else 1
        held = [fold == number for number in np.unique(fold)[:n_held]]

        def tried(settings: tuple[Integers, str, bool]) -> _Trial:
            columns, kind, is_reweighted = settings
            view = View(kind).fit(X[:, columns])
            held_out = _best_cost(_viewed(view, X, columns), Y, held, is_reweighted)
            return _Trial(columns, view, is_reweighted, held_out)

        def most_precise(trials: Iterable[_Trial]) -> _Trial:
            return max(trials, key=lambda trial: trial.held_out.average_precision)

        filled = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
        fewer = np.setdiff1d(filled, optional or ())
        choices = [filled, fewer] if 0 < len(fewer) < len(filled) else [filled]
        first = most_precise(in_parallel(tried, [(columns, self.views[0], False) for columns in choices]))
        settings = [(first.columns, kind, False) for kind in self.views[1:]]
        settings += [(first.columns, self.views[0], True)] if self.may_reweight else []
        trials = [first, *in_parallel(tried, settings, "Choosing")]
        plain = min((one for one in trials if not one.is_reweighted), key=lambda one: one.held_out.log_loss)
        return most_precise([plain, *(one for one in trials if one.is_reweighted)])

    def predict(self, X: Matrix) -> Floats:
        return stored_margins(self.view_.transform(X[:, self.used_]), self.weights_)

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return values


def _viewed(view: View, X: Matrix, columns: Integers) -> Matrix:
    """In float32, and a block at a time: the features may take most of the memory."""
    blocks = (X[rows][:, columns] for rows in row_blocks(X.shape[0], 1))
    return sparse.vstack([view.transform(block).astype(np.float32) for block in blocks], format="csr")


class _Training:
    """Some rows, with the statistics of their features that all labels share."""

    def __init__(self, X: Matrix, rows: Integers, effort: _Effort, is_reweighted: bool = False) -> None:
        self.X, self.rows, self.effort, self.is_reweighted = X, rows, effort, is_reweighted
        self.counts, self.squares = np.zeros((2, X.shape[1]), np.float32)
        for block in row_blocks(len(rows), 1):
            part = X[rows[block]]
            self.counts += np.bincount(part.indices, minlength=X.shape[1])
            self.squares += np.bincount(part.indices, part.data**2, X.shape[1])

    def weights(self, Y: Labels, costs: Sequence[float], rng: np.random.Generator) -> Iterator[Floats]:
        emphasis = self.emphasis(Y)
        if self.is_reweighted:  # a step towards an L1 penalty, which suits a few telling words among many
            (first,) = svm_weights(self.X, Y, self.rows, [FIRST_COST], rng, emphasis, *self.effort)
            emphasis = self._levelled(np.abs(first[:-1]) + SMALLEST_EMPHASIS)
        return svm_weights(self.X, Y, self.rows, costs, rng, emphasis, *self.effort)

    def emphasis(self, Y: Labels) -> Floats:
        """Features × labels: 0.1 + log²(rows with both / as many by chance), after Wang and Manning."""
        Y = Y[self.rows]
        stored = self.X.indices, self.X.indptr
        both = _shared_rows(*stored, self.rows, Y.indices, Y.indptr, self.X.shape[1], Y.shape[1])
        by_chance = np.outer(self.counts, Y.mean(axis=0).astype(np.float32))
        return self._levelled(0.1 + np.log((both + 1) / (by_chance + 1)) ** 2)

    def _levelled(self, emphasis: Floats) -> Floats:
        """Scaled to leave the rows' mean length as it is. A column that nearly every row has gets 1."""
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


def _pruned(weights: Floats, most: int) -> Matrix:
    sizes = np.abs(weights)
    large = sizes[sizes >= SMALLEST_WEIGHT]
    least = np.partition(large, -most)[-most] if large.size > most else SMALLEST_WEIGHT
    return sparse.csr_array(np.where(sizes < least, 0, weights))


def _best_cost(X: Matrix, Y: Labels, held: list[Booleans], is_reweighted: bool) -> _HeldOut:
    """That of least log loss on each of the held folds, for a sample of labels in which common ones lead."""
    rng = np.random.default_rng(0)  # every trial must meet the same sample
    effort = QUICK_FOLD if X.nnz * Y.shape[1] > LARGE else THOROUGH
    Y = Y[:, np.argsort(rng.exponential(size=Y.shape[1]) / (Y.sum(axis=0) + 1e-9))[:LABEL_BLOCK]]
    rows = [np.flatnonzero(is_held)[:MOST_ROWS] for is_held in held]
    paths = [_Training(X, np.flatnonzero(~one), effort, is_reweighted).weights(Y, COSTS, rng) for one in held]
    labels, best = Y[np.concatenate(rows)], _HeldOut(COSTS[0], np.inf, 0)
    truth = dense(labels) > 0
    for cost, *by_fold in zip(COSTS, *paths, strict=True):
        found = np.vstack([margins(X, *one) for one in zip(rows, by_fold, strict=True)], dtype=np.float64)
        intercept, slope = fit_blend([found], truth, np.random.default_rng(0))
        logits = intercept + slope * found
        if (loss := float(np.mean(np.logaddexp(0, logits) - truth * logits))) >= best.log_loss:
            break
        best = _HeldOut(cost, loss, mean_precision(labels, found))
    return best
