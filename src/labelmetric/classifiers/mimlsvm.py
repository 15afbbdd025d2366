"""MIMLSVM: per-label SVMs on the distances from a bag of instances to medoid bags."""

from typing import Any, Self

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, dense
from labelmetric.classifiers.base import LabelClassifier

BLOCK = 32
MOST_ROUNDS = 100


def hausdorff(bags: Floats, others: Floats) -> Floats:
    """The larger of the two directed max-min distances, for bags × instances × features."""
    size, width = bags.shape[1:]
    by_position = others.transpose(1, 0, 2).reshape(-1, width)  # so that the reductions run over long rows
    blocks = []
    for start in range(0, len(bags), BLOCK):
        squared = euclidean_distances(
            bags[start : start + BLOCK].reshape(-1, width), by_position, squared=True
        )
        squared = squared.reshape(-1, size, size, len(others))
        blocks.append(np.maximum(squared.min(axis=2).max(axis=1), squared.min(axis=1).max(axis=1)))
    return np.sqrt(np.vstack(blocks))


def k_medoids(distances: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Alternate between medoids and clusters, from a random partition."""
    cluster = rng.permutation(len(distances)) % count
    medoids = np.full(count, -1)
    for _ in range(MOST_ROUNDS):
        members = [np.flatnonzero(cluster == at) for at in range(count)]
        central = np.array([rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()] for rows in members])
        if (central == medoids).all():
            break
        medoids, cluster = central, distances[:, central].argmin(axis=1)
        cluster[medoids] = np.arange(count)  # no cluster empties, even among identical bags
    return medoids


class MIMLSVM(LabelClassifier):
    """Zhou and Zhang, "Multi-Instance Multi-Label Learning with Application to Scene Classification", 2006.

    Parameters
    ----------
    n_instances : instances in a bag; a row of X holds them one after another.
    medoid_share : medoids, as a share of the training bags.
    gamma, C : of the RBF support vector machines.
    random_state : seed of the first partition.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> MIMLSVM(n_instances=4, random_state=0).fit(X, Y).predict(X[:5]).shape
    (5, 3)
    """

    def __init__(
        self,
        n_instances: int = 9,
        *,
        medoid_share: float = 0.2,
        gamma: float = 0.2,
        C: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.n_instances = n_instances
        self.medoid_share = medoid_share
        self.gamma = gamma
        self.C = C
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_counts(self, "n_instances")
        validation.require_between(self, "medoid_share", 0, 1)
        X = dense(validation.training_features(self, X))
        Y = dense(self._fit_labels(X, y))
        if X.shape[1] % self.n_instances:
            raise ValueError(f"{X.shape[1]} features do not divide into {self.n_instances} instances.")
        self.scaler_ = MinMaxScaler().fit(X.reshape(len(X) * self.n_instances, -1))
        bags = self._bags(X)
        distances = hausdorff(bags, bags)
        medoids = k_medoids(
            distances, max(int(self.medoid_share * len(X)), 1), validation.generator(self.random_state)
        )
        self.medoids_ = bags[medoids]
        self.machines_ = [
            SVC(C=self.C, gamma=self.gamma).fit(distances[:, medoids], label)
            if np.ptp(label)
            else 2 * label[0] - 1
            for label in Y.T
        ]
        return self

    def decision_function(self, X: Any) -> Floats:
        return self._decisions(self._scores(X))

    def _scores(self, X: Any) -> Floats:
        distances = hausdorff(self._bags(dense(validation.query_features(self, X))), self.medoids_)
        return np.column_stack(
            [
                svm.decision_function(distances) if isinstance(svm, SVC) else np.full(len(distances), svm)
                for svm in self.machines_
            ]
        )

    def predict(self, X: Any) -> Any:
        """The labels with a positive score, or the top one if there is none."""
        scores = self._scores(X)
        is_top = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        return self._predictions(scores, (scores > 0) | is_top)

    def _bags(self, X: Floats) -> Floats:
        instances = self.scaler_.transform(X.reshape(len(X) * self.n_instances, -1))
        return instances.reshape(len(X), self.n_instances, -1)
