"""The nearest-neighbour classifier of Weka, on which NJE's authors built their baselines."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric.neighbors.search import within_kth_distance


class IBk(ClassifierMixin, BaseEstimator):
    """A base estimator in which all rows that tie with the k-th neighbour vote. It scales no feature.

    Parameters
    ----------
    n_neighbors : int
        How many training rows vote, k, apart from ties.

    Examples
    --------
    >>> model = IBk(1).fit(np.array([[-1.0], [1.0], [9.0]]), np.array([0, 1, 1]))
    >>> model.predict_proba(np.zeros((1, 1))).tolist()
    [[0.5, 0.5]]
    """

    def __init__(self, n_neighbors: int = 10) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Matrix, y: Integers, sample_weight: Floats | None = None) -> Self:
        """Keep the training rows. y is a vector of classes, and a row's weight is that of its vote."""
        self.classes_, classes = np.unique(y, return_inverse=True)
        self.train_, self.votes_ = X, np.eye(len(self.classes_))[classes]
        if sample_weight is not None:
            self.votes_ *= sample_weight[:, None]
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        """Each class's smoothed share of the votes, as rows × classes."""
        votes = within_kth_distance(self.train_, X, self.n_neighbors) @ self.votes_
        votes += 1 / len(self.votes_)  # as Weka does
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Matrix) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
