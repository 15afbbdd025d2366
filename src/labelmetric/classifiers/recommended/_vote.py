"""The vote of a row's neighbours in the recommended model, for new rows and for left-out ones."""

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense
from labelmetric._utils.products import weighted_sum
from labelmetric.classifiers.recommended._left_out import ALONE, left_out_parts, rows_by_part
from labelmetric.neighbors.search import Index, Neighbors

LARGEST_POINT = 2.0  # no coordinate of a point of length 1 rounds to more


def weighted_vote(neighbors: Neighbors, labels: Labels) -> Floats:
    """The weights fall smoothly from the nearest neighbour to the last."""
    squared = neighbors.distances**2 - neighbors.distances[:, :1] ** 2
    weights = np.exp(-3 * squared / np.maximum(squared[:, -1:], 1e-12))
    return dense(weighted_sum(labels, neighbors.rows, weights / weights.sum(axis=1, keepdims=True)))


class LeftOutVote:
    """The vote on training rows, in which no row of their own group has a say. `index` has all the points."""

    def __init__(self, index: Index, points: Matrix, labels: Labels, groups: Integers) -> None:
        self.index, self.labels, self.parts = index, labels, left_out_parts(groups)
        self.without_part = {}
        for part in rows_by_part(self.parts):
            others = self.parts != part
            self.without_part[part] = Index(points[others], LARGEST_POINT), labels[others]

    def of(self, rows: Integers, points: Matrix, k: int) -> Floats:
        """`points` are where these training rows lie when they are left out."""
        votes, parts = np.empty((len(rows), self.labels.shape[1])), self.parts[rows]
        if (is_alone := parts == ALONE).any():
            votes[is_alone] = weighted_vote(
                self._other_rows(rows[is_alone], points[is_alone], k), self.labels
            )
        for part, at in rows_by_part(parts).items():
            index, labels = self.without_part[part]
            votes[at] = weighted_vote(index.search(points[at], min(k, labels.shape[0])), labels)
        return votes

    def _other_rows(self, rows: Integers, points: Matrix, k: int) -> Neighbors:
        found = self.index.search(points, k + 1)
        is_self = found.rows == rows[:, None]
        others = np.argsort(is_self, axis=1, kind="stable")[:, :-1]  # drops the row, or else the farthest
        return Neighbors(
            np.take_along_axis(found.rows, others, 1), np.take_along_axis(found.distances, others, 1)
        )
