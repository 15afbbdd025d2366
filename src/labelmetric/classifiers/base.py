"""What the classifiers share."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix
from labelmetric._utils.cost import Cost, Shape
from labelmetric.neighbors.search import Neighbors, search


class LabelClassifier(ClassifierMixin, BaseEstimator):
    """Takes a label matrix and predicts one. Given a vector of classes, it predicts the top class."""

    def _fit_labels(self, X: Matrix, y: Any) -> Labels:
        Y, classes = validation.training_labels(X, y)
        self.single_label_ = classes is not None
        # scikit-learn takes two classes for a binary task, unless they come as 0 and 1 for each label.
        labels = np.array([[0, 1], [0, 1]]) if Y.shape[1] == 2 else np.arange(Y.shape[1])
        self.classes_ = classes if self.single_label_ else labels
        return Y

    def _predictions(self, scores: Floats, relevant: Booleans) -> Any:
        if not self.single_label_:
            return relevant.astype(np.int64)
        return self.classes_[scores.round(10).argmax(axis=1)]  # rounding errors must not break a tie

    def _decisions(self, scores: Floats) -> Floats:
        """For two classes scikit-learn takes one value a row, which is positive for the second."""
        return scores[:, 1] - scores[:, 0] if self.single_label_ and len(self.classes_) == 2 else scores

    def _probabilities(self, scores: Floats) -> Floats:
        return scores / scores.sum(axis=1, keepdims=True) if self.single_label_ else scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        tags.target_tags.multi_output = True
        return tags


class NeighborClassifier(LabelClassifier):
    """Votes from neighbour lists alone, so that stored lists can be scored without the features."""

    n_neighbors: int
    threshold: float
    needs_training_neighbors = False
    decision_params = ("threshold",)  # these change no score, and so no choice in tuning
    most_terms = 200_000
    array_axes: ClassVar = {"train_": "rows features", "labels_": "rows labels"}

    def fit_neighbors(self, Y: Labels, among_train: Neighbors | None) -> Self:
        """Learn from the training labels and, if needed, each training row's nearest others."""
        raise NotImplementedError

    def vote(self, neighbors: Neighbors) -> Floats:
        """Scores in [0, 1], queries × labels."""
        raise NotImplementedError

    def decide(self, scores: Floats) -> Booleans:
        # Rounding must not decide a vote that equals the threshold.
        return scores >= self.threshold - 1e-12

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_counts(self, "n_neighbors")
        self.train_ = validation.training_features(self, X)
        Y = self._fit_labels(self.train_, y)
        among_train = search(self.train_, k=self.n_neighbors) if self.needs_training_neighbors else None
        return self.fit_neighbors(Y, among_train)

    def score_each(
        self, X: Matrix, Y: Labels, query: Matrix, candidates: Sequence[dict[str, Any]]
    ) -> Iterator[Floats]:
        """The scores of `query` under each set of parameters. One search serves every k and every vote."""
        models = [copy(self).set_params(**candidate) for candidate in candidates]
        for model in models:
            validation.require_counts(model, "n_neighbors")
        k = max(model.n_neighbors for model in models)
        among_train, found = search(X, k=k) if self.needs_training_neighbors else None, search(X, query, k)
        return (model.fit_neighbors(Y, among_train).vote(found) for model in models)

    def kneighbors(self, X: Any) -> tuple[Floats, Integers]:
        """Distances to, and indices of, the training rows that vote on each row of X."""
        rows, distances = self._search(X)
        return distances, rows

    def predict_proba(self, X: Any) -> Floats:
        return self._probabilities(self.vote(self._search(X)))

    def predict(self, X: Any) -> Any:
        scores = self.vote(self._search(X))
        return self._predictions(scores, self.decide(scores))

    def _search(self, X: Any) -> Neighbors:
        query = validation.query_features(self, X)
        return search(self.train_, query, self.n_neighbors)

    def estimate_cost(self, shape: Shape) -> Cost:
        return Cost(0)
