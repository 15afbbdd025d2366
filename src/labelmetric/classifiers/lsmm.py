"""LSMM: for each label, a distance for each of several groups of rows."""

import logging
from itertools import chain
from typing import Any

import numpy as np
from scipy import optimize
from sklearn.cluster import KMeans

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Integers
from labelmetric.classifiers._label_pairs import Pairs, pair_loss
from labelmetric.classifiers._label_specific import LabelSpecificClassifier

log = logging.getLogger(__name__)

DISTANCE_SCALE = 0.4


def objective(
    matrices: Floats,
    X: Floats,
    pairs: list[list[tuple[Integers, Pairs]]],
    local_penalty: float,
    shared_penalty: float,
) -> tuple[float, Floats]:
    """(1/q) Σ_lc loss(G + L_lc) + λ₁ mean ‖L_lc‖² + λ₂‖G‖² and its gradient, for G stacked on the L_lc."""
    penalties = np.append(shared_penalty, np.full(len(matrices) - 1, local_penalty / (len(matrices) - 1)))
    gradient = 2 * penalties[:, None, None] * matrices
    value = float(np.vdot(matrices, gradient)) / 2
    for at, (rows, own) in enumerate(chain.from_iterable(pairs), 1):
        loss, slope = pair_loss(X.take(rows, axis=0), matrices[0] + matrices[at], own, DISTANCE_SCALE)
        value += loss / len(pairs)
        slope /= len(pairs)
        gradient[0] += slope
        gradient[at] += slope
    return value, gradient


class LSMM(LabelSpecificClassifier):
    """Label-specific multiple local metrics (IJCAI 2024).

    It follows the authors' code, as we could not open the paper: see docs/later-methods.md. A pair always
    takes the matrix of its anchor's group, in the objective and in its gradient alike.

    Parameters
    ----------
    groups : "semantic" for each label's positive and negative rows, or "clustered" for k-means clusters.
    vote : "brknn" for the weighted vote, or "mlknn".
    n_neighbors : how many training rows vote on each label.
    n_pairs : agreeing rows, and disagreeing ones, that each row is paired with for each label.
    n_clusters : of the clustered groups, which all labels share.
    local_penalty : λ₁, on the groups' own matrices; 100, or 1000 for semantic groups with ML-kNN.
    shared_penalty : λ₂, on the matrix that all share.
    max_iter, tol : L-BFGS stops after these steps, or when the objective or the point moves by under `tol`.
    n_components : principal components to keep, or a share of the variance. Memory grows with their square.
    random_state : seed of the clusters and of the starting point.

    Attributes
    ----------
    shared_, local_ : G, and the L as labels × groups × d × d.
    n_iter_, objective_path_ : steps taken, and the objective from step 0 on.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> LSMM(groups="clustered", random_state=0).fit(X, Y).predict(X[:5]).shape
    (5, 3)
    """

    copies = 40  # L-BFGS keeps ten steps and ten changes of the gradient

    def __init__(
        self,
        groups: str = "semantic",
        *,
        vote: str = "brknn",
        n_neighbors: int = 10,
        n_pairs: int = 20,
        n_clusters: int = 3,
        local_penalty: float | None = None,
        shared_penalty: float = 1e-3,
        max_iter: int = 200,
        tol: float = 1e-5,
        n_components: float | None = 0.95,
        random_state: Any = None,
    ) -> None:
        self.groups = groups
        self.vote = vote
        self.n_neighbors = n_neighbors
        self.n_pairs = n_pairs
        self.n_clusters = n_clusters
        self.local_penalty = local_penalty
        self.shared_penalty = shared_penalty
        self.max_iter = max_iter
        self.tol = tol
        self.n_components = n_components
        self.random_state = random_state

    def _n_groups(self) -> int:
        return 2 if self.groups == "semantic" else self.n_clusters

    def _most_steps(self) -> int:
        return self.max_iter

    def _groups(self, X: Floats, Y: Booleans) -> Integers:
        validation.require_choice(self, "groups", "semantic", "clustered")
        validation.require_counts(self, "n_clusters", "max_iter")
        if self.groups == "semantic":
            return Y.astype(np.intp)
        clusters = KMeans(self.n_clusters, n_init=1, random_state=self.random_state).fit_predict(X)
        return np.repeat(clusters[:, None], Y.shape[1], axis=1)

    def _solve(
        self, X: Floats, Y: Booleans, groups: Integers, pairs: list[Pairs]
    ) -> tuple[Floats, list[float]]:
        for name in ("local_penalty", "shared_penalty", "tol"):
            if getattr(self, name) is not None:
                validation.require_between(self, name, 0, np.inf)
        usual = 1000 if (self.groups, self.vote) == ("semantic", "mlknn") else 100
        penalties = usual if self.local_penalty is None else self.local_penalty, self.shared_penalty
        n_groups, size = self._n_groups(), X.shape[1]
        grouped = [
            [own.of_anchors(of_row == at) for at in range(n_groups)]
            for own, of_row in zip(pairs, groups.T, strict=True)
        ]
        start = np.zeros((1 + len(pairs) * n_groups, size, size))
        start[0] = validation.generator(self.random_state).random((size, size))
        path, last = [objective(start, X, grouped, *penalties)[0]], start.ravel().copy()

        def flat_objective(point: Floats) -> tuple[float, Floats]:
            value, gradient = objective(point.reshape(start.shape), X, grouped, *penalties)
            return value, gradient.ravel()

        def after_step(intermediate_result: Any) -> None:
            log.info("LSMM step %d: objective %.6g", len(path), intermediate_result.fun)
            path.append(float(intermediate_result.fun))
            length, last[:] = np.linalg.norm(intermediate_result.x - last), intermediate_result.x
            if min(abs(path[-2] - path[-1]), float(length)) < self.tol:
                raise StopIteration

        options = {"maxiter": self.max_iter, "maxcor": 10, "ftol": 0, "gtol": 0}
        optimize.minimize(
            flat_objective, start.ravel(), jac=True, method="L-BFGS-B", callback=after_step, options=options
        )
        return last.reshape(start.shape), path
