"""COMMU's loss (Eqs. 6–8) and its gradient."""

from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Floats, Integers
from labelmetric._utils.jit import kernel, vector_kernel
from labelmetric.learners._commu_triplets import NO_ROW, Triplets

SIMD_ROUND = 16
SINGLE_PRECISION_FROM = 2**18  # projections; from here they outgrow the cache


def in_working_precision(projections: Floats) -> Floats:
    """Many projections become float32, unless their squares would leave its range."""
    is_safe = 1e-12 < np.abs(projections).max(initial=0) < 1e12
    is_single = is_safe and projections.size >= SINGLE_PRECISION_FROM
    return np.ascontiguousarray(projections, np.float32 if is_single else np.float64)


class _Evaluation(NamedTuple):
    distances: Floats  # of each anchor to its similar and its dissimilar rows
    slacks: Floats
    pairs: Integers


class TripletObjective:
    """F(w) = (C/m) Σ ξ_i² + ‖w‖₁ for w ≥ 0, on the rows' projections onto the bases."""

    def __init__(self, projections: Floats, triplets: Triplets, C: float) -> None:
        self.projections, self.triplets, self.C = projections, triplets, C
        self.others = np.maximum(np.hstack([triplets.similar, triplets.dissimilar]), 0).astype(np.uint32)
        self.anchors = triplets.members, triplets.member_starts
        self.known: list[tuple[Floats, _Evaluation]] = []  # at the current and the latest point

    def loss(self, point: Floats) -> float:
        slacks = self.at(point).slacks
        return self.C / len(slacks) * float(slacks @ slacks)

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        _, slacks, pairs = self.at(point)
        return self.loss(point), 2 * self.C / len(slacks) * _direction(self.projections, slacks, pairs)

    def extrapolate(self, new: Floats, old: Floats, weight: float) -> Floats:
        """The distances are linear in w, so they extrapolate too."""
        at_new, at_old = self.at(new), self.at(old)
        ahead = new + weight * (new - old)
        distances = at_new.distances + weight * (at_new.distances - at_old.distances)
        self.known = [(new, at_new), (ahead, self._evaluation(distances))]
        return ahead

    def penalty(self, point: Floats) -> float:
        return float(np.abs(point).sum())

    def proximal(self, point: Floats, step: float) -> Floats:
        return np.maximum(point - step, 0)

    def at(self, point: Floats) -> _Evaluation:
        for known_point, evaluation in self.known:
            if np.array_equal(known_point, point):
                return evaluation
        evaluation = self._evaluation(
            _distances(_embedded(self.projections, point), self.others, *self.anchors)
        )
        self.known = [*self.known[:1], (point.copy(), evaluation)]
        return evaluation

    def _evaluation(self, distances: Floats) -> _Evaluation:
        return _Evaluation(distances, *_worst_triplets(distances, *self.triplets))


@vector_kernel
def _embedded(Z: Floats, w: Floats) -> Floats:
    """Z√w without the bases of weight zero, padded to whole SIMD rounds."""
    used = np.flatnonzero(w).astype(np.uint32)
    roots = np.sqrt(w[used]).astype(Z.dtype)
    points = np.zeros((len(Z), -(-len(used) // SIMD_ROUND) * SIMD_ROUND), Z.dtype)
    for row in range(len(Z)):
        for at in range(len(used)):
            points[row, at] = Z[row, used[at]] * roots[at]
    return points


@vector_kernel
def _distances(points: Floats, others: Integers, members: Integers, member_starts: Integers) -> Floats:
    """Squared, from each anchor to the other rows of its label set's triplets."""
    n_others, zero = others.shape[1], points.dtype.type(0)
    distances = np.empty((len(points), n_others))
    for group in range(len(others)):
        for start in range(0, n_others, 4):  # four at a time share the loads of the anchor
            at = min(start, n_others - 4)  # the last four may overlap those before
            r, s = others[group, at], others[group, at + 1]
            t, u = others[group, at + 2], others[group, at + 3]
            for member in range(np.uint64(member_starts[group]), np.uint64(member_starts[group + 1])):
                i = np.uint64(members[member])
                to_r = to_s = to_t = to_u = zero
                for base in range(points.shape[1]):
                    own = points[i, base]
                    to_r += (own - points[r, base]) * (own - points[r, base])
                    to_s += (own - points[s, base]) * (own - points[s, base])
                    to_t += (own - points[t, base]) * (own - points[t, base])
                    to_u += (own - points[u, base]) * (own - points[u, base])
                distances[member, at], distances[member, at + 1] = to_r, to_s
                distances[member, at + 2], distances[member, at + 3] = to_t, to_u
    return distances


@kernel
def _worst_triplets(
    distances: Floats,
    similar: Integers,
    dissimilar: Integers,
    margins: Floats,
    members: Integers,
    member_starts: Integers,
) -> tuple[Floats, Integers]:
    """Each anchor's slack ξ (Eq. 7), and the similar and the dissimilar row that cause it."""
    n_near, n_far = similar.shape[1], dissimilar.shape[1]
    slacks, pairs = np.zeros(len(members)), np.zeros((len(members), 2), np.int64)
    near, widest = np.empty(n_near), np.empty(n_far)
    for group in range(len(similar)):
        if similar[group, 0] == NO_ROW or dissimilar[group, 0] == NO_ROW:
            continue
        for b in range(n_far):
            widest[b] = margins[group, :, b].max()
        for member in range(np.uint64(member_starts[group]), np.uint64(member_starts[group + 1])):
            i, spare_near, spare_far = members[member], n_near - 1, n_far - 1
            for a in range(n_near):
                near[a] = distances[member, a]
                spare_near = a if similar[group, a] == i else spare_near
            for b in range(n_far):
                spare_far = b if dissimilar[group, b] == i else spare_far
            near[spare_near], farthest = -np.inf, -np.inf
            for a in range(n_near):
                farthest = near[a] if near[a] > farthest else farthest
            slack, j, k = 0.0, 0, 0
            for b in range(n_far):
                far = distances[member, n_near + b]
                if b == spare_far or widest[b] + farthest - far <= slack:  # it cannot be the worst
                    continue
                worst, cause = -np.inf, 0
                for a in range(n_near):
                    value = margins[group, a, b] + near[a]
                    worst, cause = (value, a) if value > worst else (worst, cause)
                if worst - far > slack:
                    slack, j, k = worst - far, cause, b
            slacks[i], pairs[i, 0], pairs[i, 1] = slack, similar[group, j], dissimilar[group, k]
    return slacks, pairs


@vector_kernel
def _direction(Z: Floats, slacks: Floats, pairs: Integers) -> Floats:
    """Σ ξ_i (u_ij − u_ik), with u_ij = (z_i − z_j)²."""
    direction = np.zeros(Z.shape[1])
    for i in range(len(Z)):
        slack, j, k = slacks[i], np.uint64(pairs[i, 0]), np.uint64(pairs[i, 1])
        for base in range(len(direction)):
            to_j, to_k = Z[i, base] - Z[j, base], Z[i, base] - Z[k, base]
            direction[base] += slack * (to_j * to_j - to_k * to_k)
    return direction
