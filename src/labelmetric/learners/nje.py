"""NJE: forests that map rows to points whose squared distances follow the labels' Jaccard distances."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from labelmetric import validation
from labelmetric.arrays import Floats, Integers, Labels
from labelmetric.jit import kernel, vector_kernel
from labelmetric.learners.base import Learner

LEARNING_RATE, BETA1, BETA2, EPSILON = 0.01, 0.9, 0.999, 1e-8
EPOCHS_PER_DRAW = 100  # partners are drawn in bulk


def jaccard_targets(Y: Labels, n_components: int, n_epochs: int, rng: np.random.Generator) -> Floats:
    """One free point per row, fitted by Adam on random pairs and then centred."""
    n_rows = Y.shape[0]
    state = np.zeros((n_rows, 3, n_components))  # per point: its position and Adam's two moments
    state[:, 0] = rng.normal(scale=0.02, size=(n_rows, n_components))
    decay = np.ones((n_rows, 2))  # β₁ and β₂ to the power of the point's own step count
    for done in range(0, n_epochs, EPOCHS_PER_DRAW):
        partners = rng.integers(n_rows, size=(min(EPOCHS_PER_DRAW, n_epochs - done), n_rows))
        _run_epochs(state, decay, partners, Y.indices, Y.indptr)
    return state[:, 0] - state[:, 0].mean(axis=0)


@kernel
def _jaccard_distance(labels: Integers, starts: Integers, i: int, j: int) -> float:
    shared = 0
    for first in range(starts[i], starts[i + 1]):
        for second in range(starts[j], starts[j + 1]):
            shared += labels[first] == labels[second]
    union = starts[i + 1] - starts[i] + starts[j + 1] - starts[j] - shared
    return 1 - shared / union if union else 0.0


@vector_kernel
def _run_epochs(state: Floats, decay: Floats, partners: Integers, labels: Integers, starts: Integers) -> None:
    gap = np.empty(state.shape[2])
    for epoch in range(len(partners)):
        for i in range(len(state)):
            j = partners[epoch, i]
            distance = 0.0
            for axis in range(len(gap)):
                gap[axis] = state[i, 0, axis] - state[j, 0, axis]
                distance += gap[axis] ** 2
            jaccard = _jaccard_distance(labels, starts, i, j)
            # The loss is (D − J)², or −min(1, D) for rows that share no label.
            slope = 2 * (distance - jaccard) if jaccard < 1 else -1.0 * (distance < 1)
            for point, pull in ((np.int64(i), slope), (np.int64(j), -slope)):
                # The floor keeps the powers from becoming slow subnormal numbers.
                decay[point, 0] = max(decay[point, 0] * BETA1, 1e-30)
                decay[point, 1] = max(decay[point, 1] * BETA2, 1e-30)
                rate, unbias = LEARNING_RATE / (1 - decay[point, 0]), 1 / (1 - decay[point, 1])
                for axis in range(len(gap)):
                    gradient = pull * gap[axis]
                    mean = BETA1 * state[point, 1, axis] + (1 - BETA1) * gradient
                    square = BETA2 * state[point, 2, axis] + (1 - BETA2) * gradient**2
                    state[point, 1, axis], state[point, 2, axis] = mean, square
                    state[point, 0, axis] -= rate * mean / np.sqrt(square * unbias + EPSILON)


class NJE(Learner):
    """Nonlinear Jaccard embedding.

    Gouk, Pfahringer and Cree, "Learning Distance Metrics for Multi-Label Classification", ACML 2016.

    Parameters
    ----------
    n_components : dimensions of the embedding.
    n_epochs : passes over the rows when fitting the targets.
    n_estimators : trees in a forest.
    forest_per_component : fit one forest per dimension, as the authors do, not one multi-output forest.
    random_state : seed of the targets and the forests.

    Attributes
    ----------
    targets_ : the points that the forests were trained to predict.
    forests_ : the fitted forests.
    """

    def __init__(
        self,
        n_components: int = 16,
        *,
        n_epochs: int = 10_000,
        n_estimators: int = 100,
        forest_per_component: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.n_estimators = n_estimators
        self.forest_per_component = forest_per_component
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_counts(self, "n_components", "n_epochs", "n_estimators")
        X = validation.training_features(self, X)
        Y, _ = validation.training_labels(X, y)
        rng = validation.generator(self.random_state)
        self.targets_ = jaccard_targets(Y, self.n_components, self.n_epochs, rng)
        per_split = int(np.log2(X.shape[1])) + 1  # Weka's default, which the authors used
        apart = self.forest_per_component or self.n_components == 1
        self.forests_ = [
            RandomForestRegressor(
                self.n_estimators, max_features=per_split, random_state=int(rng.integers(2**31))
            ).fit(X, target)
            for target in (self.targets_.T if apart else [self.targets_])
        ]
        self._n_features_out = self.n_components
        return self

    def transform(self, X: Any) -> Floats:
        X = validation.query_features(self, X)
        return np.column_stack([forest.predict(X) for forest in self.forests_])
