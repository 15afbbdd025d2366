"""COMMU's triplets (Eqs. 3–5) and their loss (Eqs. 6–8)."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels, distinct_label_sets
from labelmetric._utils.jit import kernel, vector_kernel

NO_ROW = -1
SIMILARITY_STEPS = 1e10  # similarities are rounded to 10 decimals, so that rounding error breaks no tie
ANCHORS_AT_ONCE = 64
SIMD_ROUND = 8


class Triplets(NamedTuple):
    """Per label set, its similar and dissimilar rows (padded with NO_ROW) and the margin of each pair.

    Each list has one row to spare. An anchor leaves out itself, or else the last row.
    """

    similar: Integers
    dissimilar: Integers
    margins: Floats
    members: Integers  # the anchors, set by set
    member_starts: Integers
    points: Integers  # equal for anchors that lie at one point; those follow each other


class TripletMiner:
    """Mines among the distinct label sets, as similarity depends on nothing else."""

    def __init__(self, Y: Labels, points: Integers | None = None) -> None:
        self.sets, self.set_of_row = distinct_label_sets(Y)
        self.members = np.argsort(self.set_of_row, kind="stable")
        self.member_starts = np.append(0, np.cumsum(np.bincount(self.set_of_row)))
        points = np.arange(Y.shape[0]) if points is None else points
        self.anchors = np.lexsort((points, self.set_of_row))
        self.points = points[self.anchors]

    def mine(self, G: Floats, theta: float, n_similar: int, n_dissimilar: int) -> Triplets:
        """The most similar rows at or above theta, and below it. Ties go to the lower row."""
        sets, members = (self.sets.indices, self.sets.indptr), (self.members, self.member_starts)
        best = _most_similar(G, theta, *sets, *members, max(n_similar, n_dissimilar) + 1)
        similar, dissimilar = best[0, :, : n_similar + 1].copy(), best[1, :, : n_dissimilar + 1].copy()
        margins = _margins(G, *sets, self.set_of_row, similar, dissimilar)
        return Triplets(similar, dissimilar, margins, self.anchors, self.member_starts, self.points)


@dataclass
class TripletObjective:
    """F(w) = (C/m) Σ ξ_i² + ‖w‖₁ for w ≥ 0, on the rows' projections onto the bases."""

    projections: Floats
    triplets: Triplets
    C: float
    # Copies with another C share these: all start at one point, and many end at zero.
    known: dict[bytes, tuple[float, Floats | None]] = field(default_factory=dict, repr=False)

    def loss(self, point: Floats) -> float:
        if (key := point.tobytes()) not in self.known:
            slack = _worst_triplets(self.projections, point, *self.triplets)[0]
            self.known[key] = float(slack @ slack), None
        return self.C / len(self.projections) * self.known[key][0]

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        squared_slack, direction = self.known.get(key := point.tobytes(), (0.0, None))
        if direction is None:
            slack, pairs = _worst_triplets(self.projections, point, *self.triplets)
            squared_slack, direction = float(slack @ slack), _direction(self.projections, slack, pairs)
            self.known[key] = squared_slack, direction
        cost = self.C / len(self.projections)
        return cost * squared_slack, 2 * cost * direction

    def extrapolate(self, new: Floats, old: Floats, weight: float) -> Floats:
        return new + weight * (new - old)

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
                for lane in range(8 * group, 8 * group + 8 * (any_near[group] > 0)):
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


@kernel
def _used_bases(Z: Floats, w: Floats) -> tuple[Floats, Floats]:
    """Without the bases of weight zero, and padded to whole SIMD rounds, if that saves work."""
    used = np.flatnonzero(w)
    width = -(-len(used) // SIMD_ROUND) * SIMD_ROUND
    if width > len(w) * 0.75 + SIMD_ROUND / 2:
        return Z, w
    narrow, weights = np.zeros((len(Z), width)), np.zeros(width)
    weights[: len(used)] = w[used]
    for row in range(len(Z)):
        for at in range(len(used)):
            narrow[row, at] = Z[row, np.uint64(used[at])]
    return narrow, weights


@vector_kernel
def _worst_triplets(
    Z: Floats,
    w: Floats,
    similar: Integers,
    dissimilar: Integers,
    margins: Floats,
    members: Integers,
    member_starts: Integers,
    points: Integers,
) -> tuple[Floats, Integers]:
    """Each anchor's slack ξ (Eq. 7), and the similar and the dissimilar row that cause it."""
    Z, w = _used_bases(Z, w)
    n_near, n_far = similar.shape[1], dissimilar.shape[1]
    slacks, pairs = np.zeros(len(Z)), np.zeros((len(Z), 2), np.int64)
    others = np.zeros(n_near + n_far + 3, np.uint64)
    distances, worst_near = np.empty(len(others)), np.empty(n_far)
    for group in range(len(similar)):
        if similar[group, 0] == NO_ROW or dissimilar[group, 0] == NO_ROW:
            continue
        for at in range(n_near + n_far):
            others[at] = max(similar[group, at] if at < n_near else dissimilar[group, at - n_near], 0)
        last, last_case = np.uint64(0), (-1, False, False)
        for member in range(member_starts[group], member_starts[group + 1]):
            i, spare_near, spare_far = np.uint64(members[member]), n_near - 1, n_far - 1
            for a in range(n_near):
                spare_near = a if similar[group, a] == members[member] else spare_near
            for b in range(n_far):
                spare_far = b if dissimilar[group, b] == members[member] else spare_far
            case = (points[member], spare_near < n_near - 1, spare_far < n_far - 1)
            if case == last_case:  # a duplicate row meets the same distances and margins
                slacks[i], pairs[i, 0], pairs[i, 1] = slacks[last], pairs[last, 0], pairs[last, 1]
                continue
            last, last_case = i, case
            for at in range(0, n_near + n_far, 4):  # four at a time share the loads of w and z_i
                r, s, t, u = others[at], others[at + 1], others[at + 2], others[at + 3]
                to_r = to_s = to_t = to_u = 0.0
                for base in range(len(w)):
                    to_r += w[base] * (Z[i, base] - Z[r, base]) ** 2
                    to_s += w[base] * (Z[i, base] - Z[s, base]) ** 2
                    to_t += w[base] * (Z[i, base] - Z[t, base]) ** 2
                    to_u += w[base] * (Z[i, base] - Z[u, base]) ** 2
                distances[at], distances[at + 1] = to_r, to_s
                distances[at + 2], distances[at + 3] = to_t, to_u
            distances[spare_near], distances[n_near + spare_far] = -np.inf, np.inf
            worst_near[:] = -np.inf
            for a in range(n_near):
                near = distances[a]
                for b in range(n_far):
                    worst_near[b] = max(worst_near[b], margins[group, a, b] + near)
            slack, k = 0.0, 0
            for b in range(n_far):
                violation = worst_near[b] - distances[n_near + b]
                slack, k = max(slack, violation), b if violation > slack else k
            j = 0
            while j < n_near - 1 and margins[group, j, k] + distances[j] != worst_near[k]:
                j += 1
            slacks[i], pairs[i, 0], pairs[i, 1] = slack, others[j], others[n_near + k]
    return slacks, pairs


@vector_kernel
def _direction(Z: Floats, slacks: Floats, pairs: Integers) -> Floats:
    """Σ ξ_i (u_ij − u_ik), with u_ij = (z_i − z_j)²."""
    direction = np.zeros(Z.shape[1])
    for i in range(len(Z)):
        slack, j, k = slacks[i], np.uint64(pairs[i, 0]), np.uint64(pairs[i, 1])
        for base in range(len(direction)):
            direction[base] += slack * ((Z[i, base] - Z[j, base]) ** 2 - (Z[i, base] - Z[k, base]) ** 2)
    return direction
