"""Linear support vector machines, one a label, for sparse features that outnumber any set of landmarks."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix, dense, squared_norms
from labelmetric._utils.jit import vector_kernel
from labelmetric.classifiers._calibration import blend, fit_blend
from labelmetric.classifiers._kernel_ridge import LabelRegression, TrainingOutput
from labelmetric.classifiers._views import View

COSTS = (0.03, 0.1, 0.3, 1.0, 3.0)
N_FOLDS = 5
LABEL_BLOCK = 32  # labels that are solved together
MOST_EPOCHS, TOLERANCE = 30, 0.02
SMALLEST_WEIGHT = 2e-3  # smaller ones are dropped, which keeps many labels' weights sparse
CALIBRATION_ROWS = 3000
NEARLY_ALL = 0.9


@vector_kernel
def _epoch(
    values: Floats,
    columns: Integers,
    starts: Integers,
    norms: Floats,
    signs: Floats,
    order: Integers,
    ridge: float,
    dual: Floats,
    weights: Floats,
) -> float:
    """One pass of dual coordinate descent (Hsieh et al., ICML 2008). The last row of weights is the bias."""
    n_labels, moved = signs.shape[1], 0.0
    step = np.empty(n_labels, np.float32)
    for row in order:
        step[:] = weights[-1]
        for entry in range(starts[row], starts[row + 1]):
            value, weight = values[entry], weights[np.uint64(columns[entry])]
            for label in range(n_labels):
                step[label] += value * weight[label]
        for label in range(n_labels):
            gradient = signs[row, label] * step[label] - 1 + ridge * dual[row, label]
            change = max(-gradient / (norms[row] + 1 + ridge), -dual[row, label])
            dual[row, label] += change
            step[label] = change * signs[row, label]
            moved += abs(change)
        weights[-1] += step
        for entry in range(starts[row], starts[row + 1]):
            value, weight = values[entry], weights[np.uint64(columns[entry])]
            for label in range(n_labels):
                weight[label] += value * step[label]
    return moved


def svm_weights(
    X: Matrix, Y: Labels, rows: Integers, costs: Sequence[float], rng: np.random.Generator
) -> Iterator[Floats]:
    """For each cost C, the minimiser of ½‖w‖² + C Σ max(0, 1 − y w·[x, 1])² over the given rows."""
    signs = np.ascontiguousarray(2 * dense(Y) - 1, np.float32)
    dual, weights = np.zeros_like(signs), np.zeros((X.shape[1] + 1, Y.shape[1]), np.float32)
    arrays = X.data, X.indices, X.indptr, squared_norms(X), signs
    for cost in costs:
        for _ in range(MOST_EPOCHS):
            if _epoch(*arrays, rng.permutation(rows), 0.5 / cost, dual, weights) <= TOLERANCE * dual.sum():
                break
        yield weights


def _margins(X: Matrix, weights: Floats) -> Floats:
    return X @ weights[:-1] + weights[-1]


class WideRegression(BaseEstimator):
    """Probabilities from the machines' margins. It chooses its own view of the features, and its cost.

    Columns that nearly every row has, such as numbers beside a text, also get the kernel regression.
    """

    gamma_ = 0.0  # a linear function is the limit of a wide kernel
    array_axes: ClassVar = {"weights_": "terms labels"}

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize

    def fit_output(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> TrainingOutput:
        """Fit, and return each training row's prediction without its own fold, as its fitted value too.

        The machines fit their own rows almost perfectly, so those values resemble no new row's.
        """
        counts = np.bincount(X.indices, minlength=X.shape[1])
        self.used_, self.full_ = np.flatnonzero(counts), np.flatnonzero(counts >= NEARLY_ALL * X.shape[0])
        evidence = [self._fit_machines(X[:, self.used_], Y, rng)]
        self.kernel_ = LabelRegression(self.n_landmarks, self.normalize) if len(self.full_) else None
        if self.kernel_:
            output = self.kernel_.fit_output(dense(X[:, self.full_]), Y, rng)
            evidence.append(output.left_out)
        sample = rng.permutation(X.shape[0])[:CALIBRATION_ROWS]
        self.blend_ = fit_blend(
            [one[sample].astype(np.float64) for one in evidence], dense(Y[sample]) > 0, rng
        )
        left_out = blend(evidence, self.blend_).astype(np.float32)
        return TrainingOutput(left_out, left_out)

    def predict(self, X: Matrix) -> Floats:
        with_bias = sparse.hstack([self.view_.transform(X[:, self.used_]), np.ones((X.shape[0], 1))], "csr")
        evidence = [dense(with_bias @ self.weights_)]
        evidence += [self.kernel_.predict(dense(X[:, self.full_]))] if self.kernel_ else []
        return blend(evidence, self.blend_)

    def _fit_machines(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> Floats:
        """Set the weights, and return the training rows' margins from the other folds."""
        fold = rng.permutation(X.shape[0]) % N_FOLDS
        views = [View(kind).fit(X) for kind in ("raw", "root-idf")[: 1 + self.normalize]]
        choices = [(*_best_cost(view.transform(X), Y, fold == 0), view) for view in views]
        _, cost, self.view_ = min(choices, key=lambda choice: choice[0])
        X, self.penalty_ = self.view_.transform(X).astype(np.float32), 0.5 / cost
        left_out, kept = np.empty(Y.shape, np.float32), []
        for start in range(0, Y.shape[1], LABEL_BLOCK):
            block = slice(start, start + LABEL_BLOCK)
            for held in (fold == number for number in range(N_FOLDS)):
                (weights,) = svm_weights(X, Y[:, block], np.flatnonzero(~held), [cost], rng)
                left_out[held, block] = _margins(X[held], weights)
            (weights,) = svm_weights(X, Y[:, block], np.arange(X.shape[0]), [cost], rng)
            kept.append(sparse.csr_array(np.where(abs(weights) < SMALLEST_WEIGHT, 0, weights)))
        self.weights_ = sparse.hstack(kept, format="csr")
        return left_out


def _best_cost(X: Matrix, Y: Labels, held: Booleans) -> tuple[float, float]:
    """The least log loss on the held rows and its cost, from a sample of labels in which common ones lead."""
    rng = np.random.default_rng(0)  # every view must meet the same sample
    labels = np.argsort(rng.exponential(size=Y.shape[1]) / (Y.sum(axis=0) + 1e-9))[:LABEL_BLOCK]
    X, Y = X.astype(np.float32), Y[:, labels]
    rows = np.flatnonzero(held)[: 3 * CALIBRATION_ROWS]
    truth, best = dense(Y[rows]) > 0, (np.inf, COSTS[0])
    for cost, weights in zip(COSTS, svm_weights(X, Y, np.flatnonzero(~held), COSTS, rng), strict=True):
        margins = _margins(X[rows], weights).astype(np.float64)
        intercept, slope = fit_blend([margins], truth, np.random.default_rng(0))
        logits = intercept + slope * margins
        if (loss := float(np.mean(np.logaddexp(0, logits) - truth * logits))) >= best[0]:
            break
        best = loss, cost
    return best
