"""ML-kNN, as in its authors' MATLAB code."""

from typing import Self

import numpy as np

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, Labels
from labelmetric._utils.jit import kernel
from labelmetric.classifiers.base import NeighborClassifier
from labelmetric.neighbors.search import Neighbors


class MLkNN(NeighborClassifier):
    """Scores a label by its posterior, given how many neighbours carry it.

    Zhang and Zhou, "ML-kNN: A lazy learning approach to multi-label learning", Pattern Recognition 2007.
    A training row is never its own neighbour, though its duplicates are.

    Parameters
    ----------
    n_neighbors : int
        How many training rows are counted, k.
    smoothing : float
        Added to every count.
    threshold : float
        The posterior from which a label is predicted.

    Attributes
    ----------
    posterior_ : ndarray of shape (n_labels, n_neighbors + 1)
        The score for each count of neighbours.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> MLkNN(n_neighbors=2).fit(X, Y).predict([[1, 1], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    needs_training_neighbors = True

    def __init__(self, n_neighbors: int = 10, *, smoothing: float = 1.0, threshold: float = 0.5) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.threshold = threshold

    def fit_neighbors(self, Y: Labels, among_train: Neighbors | None) -> Self:
        """Learn the posteriors from the labels and from each training row's nearest others."""
        validation.require_positive(self, "smoothing")
        validation.require_between(self, "threshold", 0, 1)
        if among_train is None or len(among_train.rows) != Y.shape[0]:
            raise ValueError("ML-kNN needs the neighbours of each training row.")
        n_rows, smoothing = Y.shape[0], self.smoothing
        positives = np.bincount(Y.indices, minlength=Y.shape[1])
        without_label, with_label = _histograms(
            self._voters(among_train, Y), Y.indices, Y.indptr, Y.shape[1], self.n_neighbors
        )
        # Only the counts above zero were met; the other rows have none.
        with_label[:, 0] = positives - with_label.sum(axis=1)
        without_label[:, 0] = n_rows - positives - without_label.sum(axis=1)

        def likelihood(histogram: Integers) -> Floats:
            total = smoothing * (self.n_neighbors + 1) + histogram.sum(axis=1, keepdims=True)
            return (smoothing + histogram) / total

        prior = ((smoothing + positives) / (2 * smoothing + n_rows))[:, None]
        evidence_for = prior * likelihood(with_label)
        self.posterior_ = evidence_for / (evidence_for + (1 - prior) * likelihood(without_label))
        self.labels_ = Y
        return self

    def vote(self, neighbors: Neighbors) -> Floats:
        """Each label's posterior for each query, given its neighbours."""
        if self.posterior_.shape != (self.labels_.shape[1], self.n_neighbors + 1):
            raise ValueError("The posteriors are not those of these labels and this k; fit again.")
        rows = self._voters(neighbors, self.labels_)
        return _posteriors(rows, self.labels_.indices, self.labels_.indptr, self.posterior_)

    def _voters(self, neighbors: Neighbors, Y: Labels) -> Integers:
        rows = np.ascontiguousarray(neighbors.rows[:, : self.n_neighbors], dtype=np.int64)
        if rows.min(initial=0) < 0 or rows.max(initial=0) >= Y.shape[0]:  # the compiled loops do not check
            raise ValueError(f"A neighbour is none of the {Y.shape[0]} training rows.")
        return rows


@kernel
def _count(neighbors: Integers, labels: Integers, starts: Integers, counts: Integers, met: Integers) -> int:
    """Add the neighbours' labels to `counts`, list the distinct ones in `met`, and return their number."""
    n_met = 0
    for row in neighbors:
        for entry in range(starts[row], starts[row + 1]):
            met[n_met] = labels[entry]
            n_met += counts[labels[entry]] == 0
            counts[labels[entry]] += 1
    return n_met


@kernel
def _histograms(neighbors: Integers, labels: Integers, starts: Integers, n_labels: int, k: int) -> Integers:
    """[has the label, label, count]: how many rows have so many neighbours with that label."""
    histograms = np.zeros((2, n_labels, k + 1), np.int64)
    counts, met = np.zeros(n_labels, np.int64), np.empty(n_labels + 1, np.int64)
    for row in range(len(neighbors)):
        n_met = _count(neighbors[row], labels, starts, counts, met)
        for entry in range(starts[row], starts[row + 1]):
            label = labels[entry]
            histograms[1, label, counts[label]] += counts[label] > 0
            counts[label] = 0
        for label in met[:n_met]:
            histograms[0, label, counts[label]] += counts[label] > 0
            counts[label] = 0
    return histograms


@kernel
def _posteriors(neighbors: Integers, labels: Integers, starts: Integers, posterior: Floats) -> Floats:
    scores = np.empty((len(neighbors), len(posterior)))
    counts, met = np.zeros(len(posterior), np.int64), np.empty(len(posterior) + 1, np.int64)
    for row in range(len(neighbors)):
        _count(neighbors[row], labels, starts, counts, met)
        for label in range(len(posterior)):
            scores[row, label] = posterior[label, counts[label]]
            counts[label] = 0
    return scores
