"""COMMU's triplets (Eqs. 3–5)."""

from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels, distinct_label_sets
from labelmetric._utils.jit import kernel

NO_ROW = -1
SIMILARITY_STEPS = 1e10  # similarities are rounded to 10 decimals, so that rounding error breaks no tie
ANCHORS_AT_ONCE = 64


class Triplets(NamedTuple):
    """Per label set, its similar and dissimilar rows (padded with NO_ROW) and the margin of each pair.

    Each list has one row to spare. An anchor leaves out itself, or else the last row.
    """

    similar: Integers
    dissimilar: Integers
    margins: Floats
    members: Integers  # the anchors, set by set
    member_starts: Integers


class TripletMiner:
    """Mines among the distinct label sets, as similarity depends on nothing else."""

    def __init__(self, Y: Labels) -> None:
        self.sets, self.set_of_row = distinct_label_sets(Y)
        self.members = np.argsort(self.set_of_row, kind="stable")
        self.member_starts = np.append(0, np.cumsum(np.bincount(self.set_of_row)))

    def mine(self, G: Floats, theta: float, n_similar: int, n_dissimilar: int) -> Triplets:
        """The most similar rows at or above theta, and below it. Ties go to the lower row."""
        sets, members = (self.sets.indices, self.sets.indptr), (self.members, self.member_starts)
        best = _most_similar(G, theta, *sets, *members, max(n_similar, n_dissimilar) + 1)
        similar, dissimilar = best[0, :, : n_similar + 1].copy(), best[1, :, : n_dissimilar + 1].copy()
        margins = _margins(G, *sets, self.set_of_row, similar, dissimilar)
        return Triplets(similar, dissimilar, margins, *members)


@kernel
def _most_similar(
    G: Floats,
    theta: float,
    labels: Integers,
    starts: Integers,
    members: Integers,
    member_starts: Integers,
    keep: int,
) -> Integers:
    """Per label set, the `keep` most similar rows on each side of theta: [0] at or above, [1] below.

    Many anchors advance together, each in a SIMD lane. A lane's floor is the similarity of its last kept row.
    """
    n_sets, width = len(starts) - 1, ANCHORS_AT_ONCE
    rows, best = np.full((2, n_sets, keep), NO_ROW), np.full((2, n_sets, keep), -np.inf)
    cut = np.rint(theta * SIMILARITY_STEPS)
    similarity, is_near = np.empty(width), np.zeros(width, np.uint8)
    any_near = is_near.view(np.uint64)
    for first in range(0, n_sets, width):
        affinity, floors = np.zeros((len(G), width)), np.full((2, width), np.inf)
        for lane in range(min(width, n_sets - first)):
            floors[:, lane] = -np.inf
            for label in labels[starts[first + lane] : starts[first + lane + 1]]:
                affinity[:, lane] += G[label]
        for other in range(n_sets):
            similarity[:] = 0
            for entry in range(starts[other], starts[other + 1]):
                label = np.uint64(labels[entry])
                for lane in range(width):
                    similarity[lane] += affinity[label, lane]
            for lane in range(width):
                value = similarity[lane] = np.rint(similarity[lane] * SIMILARITY_STEPS)
                is_near[lane] = ((value < cut) & (value >= floors[1, lane])) | (
                    (value >= cut) & (value >= floors[0, lane])
                )
            for group in range(len(any_near)):
                if not any_near[group]:  # it tests eight lanes at once
                    continue
                for lane in range(8 * group, 8 * group + 8):
                    if not is_near[lane]:
                        continue
                    value, anchor = similarity[lane], first + lane
                    side = int(value < cut)
                    for member in range(member_starts[other], member_starts[other + 1]):
                        at, row = keep, members[member]
                        while at and (
                            value > best[side, anchor, at - 1]
                            or (value == best[side, anchor, at - 1] and row < rows[side, anchor, at - 1])
                        ):
                            at -= 1
                            if at + 1 < keep:
                                best[side, anchor, at + 1] = best[side, anchor, at]
                                rows[side, anchor, at + 1] = rows[side, anchor, at]
                        if at == keep:
                            break
                        best[side, anchor, at], rows[side, anchor, at] = value, row
                    floors[side, lane] = best[side, anchor, keep - 1]
    return rows


@kernel
def _margins(
    G: Floats,
    labels: Integers,
    starts: Integers,
    set_of_row: Integers,
    similar: Integers,
    dissimilar: Integers,
) -> Floats:
    """Δ(y_j, y_k) = y_jᵀ(1 − G)y_k; −∞ marks a pair that does not exist."""
    margins = np.full((len(similar), similar.shape[1], dissimilar.shape[1]), -np.inf)
    for anchor in range(len(similar)):
        for a in range(similar.shape[1]):
            for b in range(dissimilar.shape[1]):
                if similar[anchor, a] == NO_ROW or dissimilar[anchor, b] == NO_ROW:
                    break
                j, k = set_of_row[similar[anchor, a]], set_of_row[dissimilar[anchor, b]]
                if a and j == set_of_row[similar[anchor, a - 1]]:
                    margin = margins[anchor, a - 1, b]
                elif b and k == set_of_row[dissimilar[anchor, b - 1]]:
                    margin = margins[anchor, a, b - 1]
                else:
                    margin = 0.0
                    for first in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                        for second in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                            margin += 1 - G[np.uint64(labels[first]), np.uint64(labels[second])]
                margins[anchor, a, b] = margin
    return margins
