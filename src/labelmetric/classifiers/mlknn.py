"""ML-kNN, as in its authors' MATLAB code."""

from typing import Self

import numpy as np

from labelmetric import validation
from labelmetric.arrays import Floats, Integers, Labels
from labelmetric.classifiers.base import NeighborClassifier, weighted_sum
from labelmetric.neighbors.search import Neighbors


class MLkNN(NeighborClassifier):
    """Scores a label by its posterior, given how many neighbours carry it.

    Zhang and Zhou, "ML-kNN: A lazy learning approach to multi-label learning", Pattern Recognition 2007.
    A training row is never its own neighbour, though its duplicates are.

    Parameters
    ----------
    n_neighbors : k.
    smoothing : added to every count.
    threshold : posterior from which a label is predicted.

    Attributes
    ----------
    posterior_ : labels × (k + 1), the score for each count of neighbours.
    """

    needs_training_neighbors = True

    def __init__(self, n_neighbors: int = 10, *, smoothing: float = 1.0, threshold: float = 0.5) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.threshold = threshold

    def fit_neighbors(self, Y: Labels, among_train: Neighbors | None) -> Self:
        validation.require_positive(self, "smoothing")
        validation.require_between(self, "threshold", 0, 1)
        if among_train is None:
            raise ValueError("ML-kNN needs the neighbours of the training rows.")
        n_rows, smoothing = Y.shape[0], self.smoothing
        counts = weighted_sum(Y, among_train.rows[:, : self.n_neighbors])
        positives = Y.sum(axis=0)
        with_label = self._histogram(counts.multiply(Y).tocsr(), positives)
        without_label = self._histogram(counts, n_rows) - with_label

        def likelihood(histogram: Integers) -> Floats:
            total = smoothing * (self.n_neighbors + 1) + histogram.sum(axis=1, keepdims=True)
            return (smoothing + histogram) / total

        prior = ((smoothing + positives) / (2 * smoothing + n_rows))[:, None]
        evidence_for = prior * likelihood(with_label)
        self.posterior_ = evidence_for / (evidence_for + (1 - prior) * likelihood(without_label))
        self.labels_ = Y
        return self

    def vote(self, neighbors: Neighbors) -> Floats:
        counts = weighted_sum(self.labels_, neighbors.rows[:, : self.n_neighbors]).tocoo()
        scores = np.tile(self.posterior_[:, 0], (counts.shape[0], 1))
        scores[counts.row, counts.col] = self.posterior_[counts.col, counts.data.astype(np.intp)]
        return scores

    def _histogram(self, counts: Labels, rows_per_label: Floats | int) -> Integers:
        """Per label, how many rows have each count. Zero counts are not stored: they are the remainder."""
        shape = (counts.shape[1], self.n_neighbors + 1)
        cells = counts.indices.astype(np.intp) * shape[1] + counts.data.astype(np.intp)
        histogram = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        histogram[:, 0] = rows_per_label - histogram[:, 1:].sum(axis=1)
        return histogram
