"""The nearest-neighbour classifier of Weka, on which NJE's authors built their baselines."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, MatrixLike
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

    def fit(self, X: MatrixLike, y: MatrixLike, sample_weight: Any = None) -> Self:
        """Keep the training rows. y is a vector of classes, and a row's weight is that of its vote."""
        validation.require_counts(self, "n_neighbors")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        self.train_, self.votes_ = X, np.eye(len(self.classes_))[classes]
        if sample_weight is not None:
            check_consistent_length(X, sample_weight)
            self.votes_ *= column_or_1d(sample_weight, dtype=np.float64)[:, None]
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each class's smoothed share of the votes, as rows × classes."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        votes = within_kth_distance(self.train_, X, self.n_neighbors) @ self.votes_
        votes += 1 / len(self.votes_)  # as Weka does
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: MatrixLike) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
