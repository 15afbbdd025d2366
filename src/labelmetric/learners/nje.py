"""NJE: forests that map rows to points whose squared distances follow the labels' Jaccard distances."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, MatrixLike
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.jit import kernel, vector_kernel
from labelmetric._utils.seeds import Seed
from labelmetric.learners.base import Learner
from labelmetric.trees.forest import PlainForest
from labelmetric.trees.growing import SortedColumns

LEARNING_RATE, BETA1, BETA2, EPSILON = 0.01, 0.9, 0.999, 1e-8
EPOCHS_PER_DRAW = 100  # partners are drawn in bulk


def jaccard_targets(Y: Labels, n_components: int, n_epochs: int, rng: np.random.Generator) -> Floats:
    """One free point per row, fitted by Adam on random pairs and then centred."""
    n_rows = Y.shape[0]
    points = rng.normal(scale=0.02, size=(n_rows, n_components)).astype(np.float32)
    moments = np.zeros_like(points), np.zeros_like(points)
    decay = np.ones((n_rows, 2))  # β₁ and β₂ to the power of the point's own step count
    for done in range(0, n_epochs, EPOCHS_PER_DRAW):
        partners = rng.integers(n_rows, size=(min(EPOCHS_PER_DRAW, n_epochs - done), n_rows))
        jaccards = _jaccard_distances(partners, Y.indices, Y.indptr, Y.shape[1])
        _run_epochs(points, *moments, decay, partners, jaccards)
    return points - points.mean(axis=0, dtype=np.float64)


@kernel
def _jaccard_distances(partners: Integers, labels: Integers, starts: Integers, n_labels: int) -> Floats:
    distances, has = np.empty(partners.shape, np.float32), np.zeros(n_labels, np.int64)
    for i in range(partners.shape[1]):
        has[labels[starts[i] : starts[i + 1]]] = 1
        for epoch in range(len(partners)):
            j, shared = partners[epoch, i], 0
            for entry in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                shared += has[np.uint64(labels[entry])]
            union = starts[i + 1] - starts[i] + starts[j + 1] - starts[j] - shared
            distances[epoch, i] = 1 - shared / union if union else 0.0
        has[labels[starts[i] : starts[i + 1]]] = 0
    return distances


@vector_kernel
def _run_epochs(
    points: Floats, means: Floats, squares: Floats, decay: Floats, partners: Integers, jaccards: Floats
) -> None:
    single = np.float32
    gap = np.empty(points.shape[1], single)
    for epoch in range(len(partners)):
        for i in range(np.uint64(len(points))):
            j, jaccard, distance = np.uint64(partners[epoch, i]), jaccards[epoch, i], single(0)
            for axis in range(len(gap)):
                gap[axis] = points[i, axis] - points[j, axis]
                distance += gap[axis] * gap[axis]
            # The loss is (D − J)², or −min(1, D) for rows that share no label.
            slope = single(2 * (distance - jaccard) if jaccard < 1 else -1.0 * (distance < 1))
            for side in range(2):
                point, pull = (j, -slope) if side else (i, slope)
                # The floors keep the powers and the moments from becoming slow subnormal numbers.
                decay[point, 0] = max(decay[point, 0] * BETA1, 1e-30)
                decay[point, 1] = max(decay[point, 1] * BETA2, 1e-30)
                rate = single(LEARNING_RATE * np.sqrt(1 - decay[point, 1]) / (1 - decay[point, 0]))
                for axis in range(len(gap)):
                    gradient = pull * gap[axis] + single(1e-16)
                    mean = single(BETA1) * means[point, axis] + single(1 - BETA1) * gradient
                    square = single(BETA2) * squares[point, axis] + single(1 - BETA2) * (gradient * gradient)
                    means[point, axis], squares[point, axis] = mean, square
                    points[point, axis] -= rate * mean / np.sqrt(square + single(EPSILON))


class NJE(Learner):
    """Nonlinear Jaccard embedding.

    Gouk, Pfahringer and Cree, "Learning Distance Metrics for Multi-Label Classification", ACML 2016.

    Parameters
    ----------
    n_components : int
        The dimensions of the embedding.
    n_epochs : int
        The passes over the rows when fitting the targets.
    n_estimators : int
        The trees in a forest.
    forest_per_component : bool
        Fit one forest for each dimension, as the authors do, and not one multi-output forest.
    rescale : bool
        Scale each dimension to [0, 1] on the training rows, as the authors' classifiers do.
    random_state : int, optional
        Seeds the targets and the forests.

    Attributes
    ----------
    targets_ : ndarray of shape (rows, n_components)
        The points that the forests were trained to predict.
    forests_ : list
        The fitted forests.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> NJE(n_components=2, n_epochs=50, n_estimators=5, random_state=0).fit(X, Y).transform(X[:5]).shape
    (5, 2)
    """

    rescale = False  # for models saved without it

    array_axes: ClassVar = {"lowest_": "components", "range_": "components"}

    def __init__(
        self,
        n_components: int = 16,
        *,
        n_epochs: int = 10_000,
        n_estimators: int = 100,
        forest_per_component: bool = False,
        rescale: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.n_estimators = n_estimators
        self.forest_per_component = forest_per_component
        self.rescale = rescale
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> Floats:
        validation.require_counts(self, "n_components", "n_epochs", "n_estimators")
        X = validation.training_features(self, X)
        Y, _ = validation.training_labels(X, y)
        rng = validation.generator(self.random_state)
        self.targets_ = jaccard_targets(Y, self.n_components, self.n_epochs, rng)
        per_split = int(np.log2(X.shape[1])) + 1  # Weka's default, which the authors used
        self.forests_: list[Any] = []
        if self.forest_per_component or self.n_components == 1:
            columns = SortedColumns(X)
            for target in self.targets_.T:
                self.forests_.append(PlainForest.bagged(columns, target, self.n_estimators, per_split, rng))
        else:
            forest = RandomForestRegressor(
                self.n_estimators, max_features=per_split, random_state=int(rng.integers(2**31))
            )
            self.forests_.append(forest.fit(X, self.targets_))
        self._n_features_out = self.n_components
        embedded = self._predicted(X)
        self.lowest_, self.range_ = embedded.min(axis=0), np.ptp(embedded, axis=0)
        return self._scaled(embedded)

    def transform(self, X: MatrixLike) -> Floats:
        return self._scaled(self._predicted(validation.query_features(self, X)))

    def _predicted(self, X: Matrix) -> Floats:
        return np.column_stack([forest.predict(X) for forest in self.forests_])

    def _scaled(self, embedded: Floats) -> Floats:
        return (embedded - self.lowest_) / np.where(self.range_, self.range_, 1) if self.rescale else embedded

    def estimate_cost(self, shape: Shape) -> Cost:
        nodes = 1.3 * shape.rows * self.n_estimators * self.n_components
        return Cost(5e-8 * shape.rows * self.n_epochs + 6e-7 * nodes, 3e-5 * nodes)
