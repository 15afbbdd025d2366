"""COMMU's triplets (Eqs. 3–5) and their loss (Eqs. 6–8)."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from labelmetric.arrays import Floats, Integers, Labels, distinct_label_sets
from labelmetric.jit import kernel, vector_kernel

NO_ROW = -1
SIMILARITY_STEPS = 1e10  # similarities are rounded to 10 decimals, so that rounding error breaks no tie


class Triplets(NamedTuple):
    """Per anchor, its similar and dissimilar rows (padded with NO_ROW) and the margin of each pair."""

    similar: Integers
    dissimilar: Integers
    margins: Floats


class TripletMiner:
    """Mines among the distinct label sets, as similarity depends on nothing else."""

    def __init__(self, Y: Labels) -> None:
        self.Y = Y
        self.sets, self.set_of_row = distinct_label_sets(Y)
        self.members = np.argsort(self.set_of_row, kind="stable")
        self.member_starts = np.append(0, np.cumsum(np.bincount(self.set_of_row)))

    def mine(self, G: Floats, theta: float, n_similar: int, n_dissimilar: int) -> Triplets:
        """The most similar rows at or above theta, and below it. Ties go to the lower row."""
        keep = max(n_similar, n_dissimilar) + 1  # one spare, as an anchor is among its own set's rows
        best = _most_similar(
            G, theta, self.sets.indices, self.sets.indptr, self.members, self.member_starts, keep
        )
        similar = _without_anchor(best[0], self.set_of_row, n_similar)
        dissimilar = _without_anchor(best[1], self.set_of_row, n_dissimilar)
        return Triplets(similar, dissimilar, _margins(G, self.Y.indices, self.Y.indptr, similar, dissimilar))


@dataclass
class TripletObjective:
    """F(w) = (C/m) Σ ξ_i² + ‖w‖₁ for w ≥ 0, on the rows' projections onto the bases."""

    projections: Floats
    triplets: Triplets
    C: float
    # Copies with another C share these slacks: all start at one point, and many end at zero.
    known: dict[bytes, tuple[float, Floats]] = field(default_factory=dict, repr=False)

    def loss(self, point: Floats) -> float:
        return self.loss_and_gradient(point)[0]

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        if (key := point.tobytes()) not in self.known:
            self.known[key] = _worst_triplets(self.projections, point, *self.triplets)
        squared_slack, direction = self.known[key]
        cost = self.C / len(self.projections)
        return cost * squared_slack, 2 * cost * direction

    def penalty(self, point: Floats) -> float:
        return float(np.abs(point).sum())

    def proximal(self, point: Floats, step: float) -> Floats:
        return np.maximum(point - step, 0)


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
    """Per label set, the `keep` most similar rows on each side of theta: [0] at or above, [1] below."""
    n_sets = len(starts) - 1
    rows = np.full((2, n_sets, keep), NO_ROW)
    cut = np.rint(theta * SIMILARITY_STEPS)
    for anchor in range(n_sets):
        affinity = np.zeros(len(G))
        for label in labels[starts[anchor] : starts[anchor + 1]]:
            affinity += G[label]
        best = np.full((2, keep), -np.inf)
        for other in range(n_sets):
            similarity = 0.0
            for entry in range(starts[other], starts[other + 1]):
                similarity += affinity[np.uint32(labels[np.uint32(entry)])]
            similarity = np.rint(similarity * SIMILARITY_STEPS)
            side = int(similarity < cut)
            if similarity < best[side, keep - 1]:
                continue
            for member in range(member_starts[other], member_starts[other + 1]):
                if not _insert(best[side], rows[side, anchor], similarity, members[member]):
                    break
    return rows


@kernel
def _insert(best: Floats, rows: Integers, similarity: float, row: int) -> bool:
    at = len(rows)
    while at > 0 and (similarity > best[at - 1] or (similarity == best[at - 1] and row < rows[at - 1])):
        at -= 1
    if at == len(rows):
        return False
    for moved in range(len(rows) - 1, at, -1):
        best[moved], rows[moved] = best[moved - 1], rows[moved - 1]
    best[at], rows[at] = similarity, row
    return True


@kernel
def _without_anchor(rows_of_set: Integers, set_of_row: Integers, count: int) -> Integers:
    chosen = np.full((len(set_of_row), count), NO_ROW, np.int32)
    for anchor in range(len(set_of_row)):
        filled = 0
        for row in rows_of_set[set_of_row[anchor]]:
            if row != anchor and filled < count:
                chosen[anchor, filled] = row
                filled += 1
    return chosen


@kernel
def _margins(
    G: Floats, labels: Integers, starts: Integers, similar: Integers, dissimilar: Integers
) -> Floats:
    """Δ(y_j, y_k) = y_jᵀ(1 − G)y_k; −∞ marks a pair that does not exist."""
    margins = np.full((len(similar), similar.shape[1], dissimilar.shape[1]), -np.inf)
    for anchor in range(len(similar)):
        for a, j in enumerate(similar[anchor]):
            for b, k in enumerate(dissimilar[anchor]):
                if j != NO_ROW and k != NO_ROW:
                    margin = 0.0
                    for first in range(starts[j], starts[j + 1]):
                        for second in range(starts[k], starts[k + 1]):
                            margin += 1 - G[labels[first], labels[second]]
                    margins[anchor, a, b] = margin
    return margins


@vector_kernel
def _weighted_distances(Z: Floats, w: Floats, anchor: int, others: Integers, out: Floats) -> None:
    for position in range(len(others)):
        other, total = max(others[position], 0), 0.0
        for base in range(len(w)):
            total += w[base] * (Z[anchor, base] - Z[other, base]) ** 2
        out[position] = total


@kernel
def _worst_triplets(
    Z: Floats, w: Floats, similar: Integers, dissimilar: Integers, margins: Floats
) -> tuple[float, Floats]:
    """Σ ξ_i² and Σ ξ_i (u_ij − u_ik), where (j, k) is the worst triplet of i and u_ij = (z_i − z_j)²."""
    total, direction = 0.0, np.zeros(len(w))
    near, far = np.empty(similar.shape[1]), np.empty(dissimilar.shape[1])
    for i in range(len(Z)):
        _weighted_distances(Z, w, i, similar[i], near)
        _weighted_distances(Z, w, i, dissimilar[i], far)
        slack, j, k = 0.0, i, i
        for a in range(len(near)):
            for b in range(len(far)):
                violation = margins[i, a, b] + near[a] - far[b]  # Eq. 7
                if violation > slack:
                    slack, j, k = violation, similar[i, a], dissimilar[i, b]
        total += slack**2
        for base in range(len(w)):
            direction[base] += slack * ((Z[i, base] - Z[j, base]) ** 2 - (Z[i, base] - Z[k, base]) ** 2)
    return total, direction
