"""MIMLSVM: per-label SVMs on the distances from a bag of instances to medoid bags."""

from typing import Self

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, MatrixLike, dense
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers.base import LabelClassifier

BLOCK = 32
MOST_ROUNDS = 100


def hausdorff(bags: Floats, others: Floats) -> Floats:
    """The larger of the two directed max-min distances, for bags × instances × features."""
    size, width = bags.shape[1:]
    by_position = others.transpose(1, 0, 2).reshape(-1, width)  # so that the reductions run over long rows
    blocks = []
    for start in range(0, len(bags), BLOCK):
        instances = bags[start : start + BLOCK].reshape(-1, width)
        squared = euclidean_distances(instances, by_position, squared=True)
        squared = squared.reshape(-1, size, size, len(others))  # bag, its instance, the other's, other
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
    """An SVM for each label, on the Hausdorff distances from a bag of instances to medoid bags.

    Zhou and Zhang, "Multi-Instance Multi-Label Learning with Application to Scene Classification", 2006.

    Parameters
    ----------
    n_instances : int
        The instances in a bag; a row of X holds them one after another.
    medoid_share : float
        The number of medoids, as a share of the training bags.
    gamma : float
        The coefficient of the SVMs' RBF kernel.
    C : float
        The SVMs' cost of margin violations.
    random_state : int, optional
        Seeds the first partition of k-medoids.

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
        random_state: Seed = None,
    ) -> None:
        self.n_instances = n_instances
        self.medoid_share = medoid_share
        self.gamma = gamma
        self.C = C
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        validation.require_counts(self, "n_instances")
        validation.require_between(self, "medoid_share", 0, 1)
        X = dense(validation.training_features(self, X))
        Y = dense(self._fit_labels(X, y))
        if X.shape[1] % self.n_instances:
            raise ValueError(f"{X.shape[1]} features do not divide into {self.n_instances} instances.")
        self.scaler_ = MinMaxScaler().fit(X.reshape(len(X) * self.n_instances, -1))
        bags = self._bags(X)
        distances = hausdorff(bags, bags)
        n_medoids = max(int(self.medoid_share * len(X)), 1)
        medoids = k_medoids(distances, n_medoids, validation.generator(self.random_state))
        self.medoids_ = bags[medoids]
        self.machines_ = [self._fit_svm(distances[:, medoids], label) for label in Y.T]
        return self

    def _fit_svm(self, distances: Floats, label: Floats) -> SVC | float:
        """A label that all rows have, or none, gets the constant score +1 or −1 in place of an SVM."""
        if label.min() == label.max():
            return 2 * label[0] - 1
        return SVC(C=self.C, gamma=self.gamma).fit(distances, label)

    def decision_function(self, X: MatrixLike) -> Floats:
        """Each label's SVM margin, as rows × labels."""
        return self._decisions(self._scores(X))

    def _scores(self, X: MatrixLike) -> Floats:
        bags = self._bags(dense(validation.query_features(self, X)))
        distances = hausdorff(bags, self.medoids_)
        scores = np.empty((len(bags), len(self.machines_)))
        for label, svm in enumerate(self.machines_):
            scores[:, label] = svm.decision_function(distances) if isinstance(svm, SVC) else svm
        return scores

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The labels with a positive score, or the top one if there is none."""
        scores = self._scores(X)
        is_top = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        return self._predictions(scores, (scores > 0) | is_top)

    def _bags(self, X: Floats) -> Floats:
        instances = self.scaler_.transform(X.reshape(len(X) * self.n_instances, -1))
        return instances.reshape(len(X), self.n_instances, -1)
