"""LIMIC: a distance for each label, which leans on those of the labels that it occurs with."""

import logging

import numpy as np

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Integers
from labelmetric.classifiers._label_pairs import Pairs, pair_loss
from labelmetric.classifiers._label_specific import LabelSpecificClassifier

log = logging.getLogger(__name__)

FIRST_STEP, GROWTH, FEWEST_STEPS = 0.1, 1.01, 50


def label_laplacian(Y: Booleans) -> Floats:
    """Of the graph with weights W_lm = (P(l | m) + P(m | l)) / 2."""
    conditional = (Y.T @ Y.astype(np.float64)) / Y.sum(axis=0)
    weights = (conditional + conditional.T) / 2
    return np.diag(weights.sum(axis=1)) - weights


def objective(matrices: Floats, X: Floats, pairs: list[Pairs], coupling: Floats) -> tuple[float, Floats]:
    """Σ_l loss(G + L_l) + Σ_lm coupling_lm ⟨L_l, L_m⟩ and its gradient, for G stacked on the L_l."""
    shared, local = matrices[0], matrices[1:]
    gradient = np.zeros_like(matrices)
    gradient[1:] = 2 * np.tensordot(coupling, local, 1)
    value = float(np.vdot(local, gradient[1:])) / 2
    for label, own in enumerate(pairs):
        loss, slope = pair_loss(X, shared + local[label], own)
        value += loss
        gradient[0] += slope
        gradient[1 + label] += slope
    return value, gradient


class LIMIC(LabelSpecificClassifier):
    """Label-specific multi-semantics metric learning (IJCAI 2023).

    It follows the authors' code, as we could not open the paper: see docs/later-methods.md.

    Parameters
    ----------
    vote : "brknn" for the weighted vote, or "mlknn".
    n_neighbors : how many training rows vote on each label.
    n_pairs : agreeing rows, and disagreeing ones, that each row is paired with for each label.
    local_penalty : λ₁, on the size of a label's own matrix.
    correlation_penalty : λ₂, on the gaps between co-occurring labels' matrices; 100, or 200 for ML-kNN.
    max_iter, tol : the descent stops after 500 steps (200 for ML-kNN), or at a change below `tol`.
    n_components : principal components to keep, or a share of the variance. Memory grows with their square.

    Attributes
    ----------
    shared_, local_ : G, and each label's L as labels × 1 × d × d.
    n_iter_, objective_path_ : steps taken, and the objective from step 0 on.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> LIMIC(vote="mlknn").fit(X, Y).predict(X[:5]).shape
    (5, 3)
    """

    copies = 7

    def __init__(
        self,
        vote: str = "brknn",
        *,
        n_neighbors: int = 10,
        n_pairs: int = 10,
        local_penalty: float = 1.0,
        correlation_penalty: float | None = None,
        max_iter: int | None = None,
        tol: float = 1e-3,
        n_components: float | None = None,
    ) -> None:
        self.vote = vote
        self.n_neighbors = n_neighbors
        self.n_pairs = n_pairs
        self.local_penalty = local_penalty
        self.correlation_penalty = correlation_penalty
        self.max_iter = max_iter
        self.tol = tol
        self.n_components = n_components

    def _most_steps(self) -> int:
        return (500 if self.vote == "brknn" else 200) if self.max_iter is None else self.max_iter

    def _solve(
        self, X: Floats, Y: Booleans, groups: Integers, pairs: list[Pairs]
    ) -> tuple[Floats, list[float]]:
        for name in ("local_penalty", "correlation_penalty", "max_iter", "tol"):
            if getattr(self, name) is not None:
                validation.require_between(self, name, 0, np.inf)
        tie = (
            (100 if self.vote == "brknn" else 200)
            if self.correlation_penalty is None
            else self.correlation_penalty
        )
        coupling = self.local_penalty * np.eye(len(pairs)) + 2 * tie * label_laplacian(Y)
        point = np.zeros((1 + len(pairs), X.shape[1], X.shape[1]))
        point[0], step = np.eye(X.shape[1]), FIRST_STEP
        value, gradient = objective(point, X, pairs, coupling)
        if not np.isfinite(gradient).all():
            raise ValueError("LIMIC's objective overflows; scale the features.")
        path = [value]
        while len(path) <= self._most_steps():
            while not (trial := objective(moved := point - step * gradient, X, pairs, coupling))[0] <= value:
                step /= 2
            point, (value, gradient), step = moved, trial, step * GROWTH
            log.info("LIMIC step %d: objective %.6g", len(path), value)
            path.append(value)
            if len(path) - 1 > FEWEST_STEPS and path[-2] - value < self.tol:
                break
        return point, path
