"""The recommended model: neighbours in the space of a kernel regression onto the labels."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.preprocessing import normalize as unit_rows

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Integers, Matrix, dense
from labelmetric._utils.cost import Cost, Shape
from labelmetric.classifiers._calibration import blend, fit_blend
from labelmetric.classifiers._decision import decide, learn_rule
from labelmetric.classifiers._kernel_ridge import LabelRegression
from labelmetric.classifiers._linear import WideRegression
from labelmetric.classifiers.base import LabelClassifier, weighted_sum
from labelmetric.neighbors.search import Neighbors, search

CALIBRATION_ROWS = 3000
WIDE = 2000  # sparse features beyond which the regression is linear, as landmarks cannot span them


class KernelNeighbors(LabelClassifier):
    """A learned distance and a neighbour vote that tune themselves. docs/recommended.md describes the parts.

    The parameters other than `n_landmarks` and `random_state` exist to measure what each part adds.

    Parameters
    ----------
    n_neighbors : how many training rows vote; 0 leaves the regression's own output.
    n_landmarks : rows up to which the regression is exact, and the size of its approximation beyond.
    normalize : choose a scaling of the features; else take them as they are.
    left_out_share : where a training row lies, from its fitted value (0) to its leave-one-out value (1).
    with_regression : blend the regression's output into the vote.
    threshold : probability from which a label is predicted; None learns it.
    random_state : seed of the landmarks and of the rows that calibrate.

    Attributes
    ----------
    regression_ : the fitted regression, with its `view_`, `gamma_` and `penalty_`.
    threshold_, at_least_one_ : the decision rule.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> KernelNeighbors(n_neighbors=10).fit(X, Y).predict_proba(X[:5]).shape
    (5, 3)
    """

    most_terms = 200_000
    array_axes: ClassVar = {"labels_": "rows labels", "embedding_": "rows labels"}

    def __init__(
        self,
        n_neighbors: int = 100,
        *,
        n_landmarks: int = 2000,
        normalize: bool = True,
        left_out_share: float = 0.5,
        with_regression: bool = True,
        threshold: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_landmarks = n_landmarks
        self.normalize = normalize
        self.left_out_share = left_out_share
        self.with_regression = with_regression
        self.threshold = threshold
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_counts(self, "n_landmarks")
        validation.require_between(self, "n_neighbors", 0, np.inf)
        validation.require_between(self, "left_out_share", 0, 1)
        X = validation.training_features(self, X)
        self.labels_ = Y = self._fit_labels(X, y)
        rng = validation.generator(self.random_state)
        is_wide = sparse.issparse(X) and X.shape[1] > WIDE
        self.regression_ = (
            WideRegression(self.n_landmarks, self.normalize)
            if is_wide
            else LabelRegression(self.n_landmarks, self.normalize)
        )
        fitted, left_out = self.regression_.fit_output(X, Y, rng)
        self.embedding_ = unit_rows(fitted + self.left_out_share * (left_out - fitted))
        self.n_neighbors_ = min(self.n_neighbors, X.shape[0] - 1)

        # A training row's leave-one-out value behaves as a new row's prediction does.
        rows = np.sort(rng.permutation(X.shape[0])[:CALIBRATION_ROWS])
        truth = dense(Y[rows]) > 0
        evidence = self._evidence(left_out[rows], rows)
        self.blend_ = fit_blend(evidence, truth, rng)
        self.threshold_, self.at_least_one_ = (
            learn_rule(blend(evidence, self.blend_), truth)
            if self.threshold is None
            else (self.threshold, False)
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._probabilities(self._scores(X))

    def predict(self, X: Any) -> Any:
        scores = self._scores(X)
        return self._predictions(scores, self.decide(scores))

    def decide(self, scores: Floats) -> Booleans:
        return decide(scores, self.threshold_, self.at_least_one_)

    def embed(self, X: Any) -> Floats:
        """Points of length 1, whose Euclidean distance is the learned one."""
        return unit_rows(self._regressed(X))

    def kneighbors(self, X: Any) -> tuple[Floats, Integers]:
        """Distances to, and indices of, the training rows that vote on each row of X."""
        rows, distances = self._neighbors(self._regressed(X))
        return distances, rows

    def _regressed(self, X: Any) -> Floats:
        features = validation.query_features(self, X)
        return self.regression_.predict(features)

    def _scores(self, X: Any) -> Floats:
        return blend(self._evidence(self._regressed(X)), self.blend_)

    def _neighbors(self, regressed: Floats, own_rows: Integers | None = None) -> Neighbors:
        if own_rows is None:
            return search(self.embedding_, unit_rows(regressed), self.n_neighbors_)
        found = search(self.embedding_, unit_rows(regressed), self.n_neighbors_ + 1)
        others = np.argsort(found.rows == own_rows[:, None], axis=1, kind="stable")[:, :-1]
        return Neighbors(
            np.take_along_axis(found.rows, others, 1), np.take_along_axis(found.distances, others, 1)
        )

    def _evidence(self, regressed: Floats, own_rows: Integers | None = None) -> list[Floats]:
        """Rows × labels arrays that the blend weighs."""
        regressed = regressed.astype(np.float64)
        n_rows = self.labels_.shape[0]
        prior = (self.labels_.sum(axis=0) + 0.5) / (n_rows + 1)
        evidence = [np.broadcast_to(logit(prior), regressed.shape)]
        if self.with_regression or not self.n_neighbors:
            evidence += [regressed, _soft_logit(regressed, prior)]
        if self.n_neighbors:
            vote = self._vote(self._neighbors(regressed, own_rows), self.labels_)
            evidence.append(logit(0.97 * vote + 0.03 * prior))
        return evidence

    @staticmethod
    def _vote(neighbors: Neighbors, labels: Matrix) -> Floats:
        """The weights fall smoothly from the nearest neighbour to the last."""
        squared = neighbors.distances**2 - neighbors.distances[:, :1] ** 2
        weights = np.exp(-3 * squared / np.maximum(squared[:, -1:], 1e-12))
        return dense(weighted_sum(labels, neighbors.rows, weights / weights.sum(axis=1, keepdims=True)))

    def estimate_cost(self, shape: Shape) -> Cost:
        rows, landmarks = shape.rows, min(shape.rows, self.n_landmarks)
        seconds = 2e-10 * landmarks**3 + (rows > landmarks) * 3e-7 * rows * (landmarks + 2 * shape.labels)
        return Cost(seconds, 1e-6 * (40 * landmarks**2 + 16 * rows * shape.labels))


def _soft_logit(values: Floats, prior: Floats) -> Floats:
    """Log odds of a regression output, which may lie outside (0, 1). It still rises there."""
    softness = 0.1 * np.sqrt(prior * (1 - prior))

    def positive(part: Floats) -> Floats:
        return (part + np.hypot(part, softness)) / 2

    return np.log(positive(values) / positive(1 - values))


def recommended() -> KernelNeighbors:
    """The best neighbour-based model that we know, unfitted. It needs no settings.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> recommended().fit(X, Y).predict(X[:5]).shape
    (5, 3)
    """
    return KernelNeighbors()
