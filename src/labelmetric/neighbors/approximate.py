"""Approximate neighbours from faiss's HNSW graph, for sets beyond exact search."""

from collections.abc import Iterator

import numpy as np

from labelmetric._utils.arrays import Floats, Matrix, dense
from labelmetric.errors import InputError
from labelmetric.neighbors.search import Neighbors, search

LINKS, BREADTH = 32, 64
BLOCK = 4096
RECALL_SAMPLE = 500


class ApproximateIndex:
    """Holds the training rows densely, in float32."""

    def __init__(self, train: Matrix) -> None:
        try:
            import faiss
        except ImportError as error:
            raise InputError("`search: approximate` needs faiss: pip install faiss-cpu.") from error
        self.train, self.centre = train, np.asarray(train.mean(axis=0)).ravel()
        self.index = faiss.IndexHNSWFlat(train.shape[1], LINKS)
        for block in self._blocks(train):
            self.index.add(block)

    def search(self, query: Matrix | None, k: int) -> Neighbors:
        among_train = query is None
        points = self.train if query is None else query
        self.index.hnsw.efSearch = max(BREADTH, 2 * k)
        found = [self.index.search(block, k + among_train) for block in self._blocks(points)]
        squared, rows = (np.vstack(part) for part in zip(*found, strict=True))
        if (lost := np.flatnonzero((rows < 0).any(axis=1))).size:  # the graph led nowhere
            rows[lost], distances = search(self.train, points[lost], k + among_train)
            squared[lost] = distances**2
        if among_train:
            own_last = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :k]
            squared, rows = (np.take_along_axis(part, own_last, axis=1) for part in (squared, rows))
        return Neighbors(rows, np.sqrt(np.maximum(squared, 0), dtype=np.float64))

    def recall(self, query: Matrix, found: Neighbors) -> float:
        """On evenly spaced queries, the share of found rows that are as near as the true k-th neighbour."""
        sample = slice(None, None, -(-query.shape[0] // RECALL_SAMPLE))
        exact = search(self.train, query[sample], found.rows.shape[1])
        return float(np.mean(found.distances[sample] <= exact.distances[:, -1:] * (1 + 1e-5)))

    def _blocks(self, X: Matrix) -> Iterator[Floats]:
        for start in range(0, X.shape[0], BLOCK):
            yield (dense(X[start : start + BLOCK]) - self.centre).astype(np.float32)
