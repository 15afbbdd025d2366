"""LM: a large-margin distance on regressed labels."""

import logging
import warnings
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from labelmetric import validation
from labelmetric.arrays import Floats, Integers, Labels, Matrix, dense
from labelmetric.jit import kernel
from labelmetric.learners.base import Learner, ZeroWeightsWarning
from labelmetric.learners.fista import fista
from labelmetric.neighbors.search import nearest
from labelmetric.ridge import ridge_coefficients

log = logging.getLogger(__name__)


class MarginObjective:
    """F(Q) = ½ tr Q + (C/n) Σ ξ_i² for positive semidefinite Q.

    ξ_i = [max over neighbours j of ‖y_i − y_j‖₁ + d(ŷ_i, y_i) − d(ŷ_i, y_j)]₊, with ŷ = Pᵀx and
    d(a, b) = (a − b)ᵀQ(a − b). Expanding d cancels ŷᵀQŷ, and leaves products with sparse labels only.
    """

    def __init__(self, X: Matrix, P: Floats, Y: Labels, neighbors: Integers, C: float) -> None:
        self.Y, self.neighbors, self.cost = Y, neighbors, C / Y.shape[0]
        self.hamming = np.column_stack([abs(Y - Y[column]).sum(axis=1) for column in neighbors.T])
        # Ŷ = left @ right, kept as two factors where that makes products with it cheaper.
        factored = sparse.issparse(X) or X.shape[1] < Y.shape[1]
        self.left = X if factored else X @ P
        self.right: Floats = P if factored else np.eye(Y.shape[1])

    def loss(self, point: Floats) -> float:
        slack, _ = self._slack(point)
        return self.cost * float(slack @ slack)

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        slack, rival = self._slack(point)
        Y, weigh = self.Y, sparse.diags_array(slack)
        net_weight = slack - np.bincount(rival, slack, minlength=len(slack))
        cross = dense((weigh @ (Y - Y[rival])).T @ self.left) @ self.right
        outer = dense(Y.T @ sparse.diags_array(net_weight) @ Y) - cross - cross.T  # Σ ξ (aaᵀ − bbᵀ)
        return self.cost * float(slack @ slack), 2 * self.cost * outer

    def penalty(self, point: Floats) -> float:
        return float(np.trace(point)) / 2

    def proximal(self, point: Floats, step: float) -> Floats:
        factor = positive_factor(point, shift=step / 2)
        return factor @ factor.T

    def _slack(self, Q: Floats) -> tuple[Floats, Integers]:
        pull = np.ascontiguousarray(self.left @ (self.right @ Q))
        return _worst_neighbors(pull, Q, self.Y.indices, self.Y.indptr, self.neighbors, self.hamming)


def positive_factor(Q: Floats, shift: float = 0.0) -> Floats:
    """V such that VVᵀ is Q − shift × I with its negative eigenvalues set to zero."""
    values, vectors = linalg.eigh(Q, driver="evd")
    kept = values - shift > 1e-12 * max(values[-1], 0)
    return vectors[:, kept] * np.sqrt(values[kept] - shift)


@kernel
def _worst_neighbors(
    pull: Floats, Q: Floats, labels: Integers, starts: Integers, neighbors: Integers, hamming: Floats
) -> tuple[Floats, Integers]:
    """Each row's slack and the neighbour that causes it. `pull` is ŶQ."""
    n = len(neighbors)
    lengths = np.zeros(n)  # yᵀQy
    for i in range(n):
        for first in labels[starts[i] : starts[i + 1]]:
            for second in labels[starts[i] : starts[i + 1]]:
                lengths[i] += Q[first, second]

    def distance(i: int, j: int) -> float:
        total = lengths[j]
        for entry in range(starts[j], starts[j + 1]):
            total -= 2 * pull[i, labels[entry]]
        return total

    slack, rival = np.zeros(n), np.arange(n)
    for i in range(n):
        own = distance(i, i)
        for position, j in enumerate(neighbors[i]):
            violation = hamming[i, position] + own - distance(i, j)
            if violation > slack[i]:
                slack[i], rival[i] = violation, j
    return slack, rival


class LM(Learner):
    """Large-margin metric learning on ridge predictions of the labels; also known as LMMO.

    Liu and Tsang, "Large Margin Metric Learning for Multi-Label Prediction", AAAI 2015. The constants
    could not be checked against that paper: see docs/methods.md.

    Parameters
    ----------
    C : cost of margin violations.
    ridge : penalty of the regression from features to labels.
    n_neighbors : how many of a row's neighbours in feature space must keep a margin.
    tol, max_iter : the solver stops when the objective changes by at most this share, or after these steps.

    Attributes
    ----------
    components_ : the embedding is X @ components_.T; its Gram matrix is PQPᵀ.
    fell_back_ : whether Q was zero, so that `transform` returns the features unchanged.
    n_iter_, objective_path_ : steps taken, and the objective from step 0 on.
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        ridge: float = 1.0,
        n_neighbors: int = 10,
        tol: float = 1e-3,
        max_iter: int = 50,
    ) -> None:
        self.C = C
        self.ridge = ridge
        self.n_neighbors = n_neighbors
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_positive(self, "C", "ridge")
        validation.require_counts(self, "n_neighbors", "max_iter")
        X = validation.training_features(self, X)
        Y, _ = validation.training_labels(X, y)
        n_rows, n_labels = Y.shape
        P = ridge_coefficients(X, Y, self.ridge)
        objective = MarginObjective(X, P, Y, nearest(X, k=min(self.n_neighbors, n_rows - 1)), self.C)
        path: list[float] = []
        curvature = 0.01 * n_rows * self.C
        for step in fista(
            objective, np.eye(n_labels), curvature, self.tol, self.max_iter, stop_on_increase=False
        ):
            log.info("LM step %d: objective %.6g", len(path), step.objective)
            path.append(step.objective)
        self.fell_back_ = not step.point.any()
        if self.fell_back_:
            warnings.warn(
                "LM learned a zero distance, and falls back to the original one.",
                ZeroWeightsWarning,
                stacklevel=2,
            )
        self.components_ = (P @ positive_factor(step.point)).T
        self.n_iter_ = len(path) - 1
        self.objective_path_ = np.array(path)
        self._n_features_out = X.shape[1] if self.fell_back_ else len(self.components_)
        return self

    def transform(self, X: Any) -> Matrix:
        features = validation.query_features(self, X)
        if self.fell_back_:
            return features if sparse.issparse(X) else dense(features)
        return features @ self.components_.T
