"""The recommended model's SVM solver against liblinear, on the same problems and to the same objective."""

from functools import partial

import numpy as np
from sklearn.svm import LinearSVC

from benchmarks.common import first_fold, report, timed
from labelmetric._utils.arrays import Floats, Labels, Matrix, dense, unit_rows
from labelmetric.classifiers.recommended._svm_solver import LABEL_BLOCK, svm_weights

C = 1.0
TOLERANCES = (3, 2, 1.5, 1, 0.7, 0.5, 0.3, 0.2, 0.1, 0.03, 0.01, 0.001)


def typical_labels(Y: Labels) -> Labels:
    """One block of labels, evenly spaced from the commonest to the rarest that any row has."""
    counts = Y.sum(axis=0)
    by_count = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return Y[:, by_count[np.linspace(0, len(by_count) - 1, LABEL_BLOCK).astype(int)]]


def objective(X: Matrix, Y: Labels, weights: Floats) -> float:
    """½‖w‖² + C Σ max(0, 1 − y w·[x, 1])², summed over the labels. Both solvers penalise the bias."""
    weights = weights.astype(np.float64)
    slack = np.maximum(0, 1 - (2 * dense(Y) - 1) * (X @ weights[:-1] + weights[-1]))
    return float(np.sum(weights**2) / 2 + C * np.sum(slack**2))


def ours(X: Matrix, Y: Labels) -> Floats:
    (weights,) = svm_weights(X.astype(np.float32), Y, np.arange(X.shape[0]), [C], np.random.default_rng(0))
    return weights


def liblinear(X: Matrix, Y: Labels, tol: float) -> Floats:
    columns = []
    for label in dense(Y).T:
        svm = LinearSVC(C=C, loss="squared_hinge", dual=True, tol=tol, random_state=0).fit(X, label)
        columns.append(np.append(svm.coef_, svm.intercept_))
    return np.column_stack(columns)


def tightest_tolerance_above(X: Matrix, Y: Labels, reached: float) -> float:
    """The last at which liblinear has not passed our objective, so that it never does more than we do."""
    chosen = TOLERANCES[0]
    for tol in TOLERANCES:
        if objective(X, Y, liblinear(X, Y, tol)) < reached:
            break
        chosen = tol
    return chosen


def main() -> None:
    for name in ("bibtex", "rcv1-subset1"):
        train, _ = first_fold(name)
        X, Y = unit_rows(train.X), typical_labels(train.Y)
        our_seconds, weights = timed(partial(ours, X, Y))
        reached = objective(X, Y, weights)
        tol = tightest_tolerance_above(X, Y, reached)
        their_seconds, weights = timed(partial(liblinear, X, Y, tol))
        least = objective(X, Y, liblinear(X, Y, TOLERANCES[-1]))
        print(
            f"{name}, {X.shape[0]} rows × {X.shape[1]} features: our objective is {reached:.2f}, "
            f"liblinear's at tol={tol} is {objective(X, Y, weights):.2f}, and the least is {least:.2f}"
        )
        report(f"{LABEL_BLOCK} linear SVMs on {name}", our_seconds, "liblinear", their_seconds)
