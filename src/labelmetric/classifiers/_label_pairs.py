"""The pairs of rows that LIMIC and LSMM learn from, and their loss."""

from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Booleans, Floats, Integers
from labelmetric._utils.jit import vector_kernel
from labelmetric.neighbors.search import nearest

MARGIN = 2.0  # the squared distance that should divide agreeing rows from the others


class Pairs(NamedTuple):
    """Ordered pairs of rows, and +1 or −1 for whether they agree on the label."""

    anchors: Integers
    partners: Integers
    signs: Floats

    def of_anchors(self, chosen: Booleans) -> tuple[Integers, "Pairs"]:
        """The rows in the chosen anchors' pairs, and those pairs as places among them."""
        kept = chosen[self.anchors]
        rows, places = np.unique(np.append(self.anchors[kept], self.partners[kept]), return_inverse=True)
        anchors, partners = np.split(places, 2)
        return rows, Pairs(anchors, partners, self.signs[kept])


def label_pairs(X: Floats, relevant: Booleans, k: int) -> Pairs:
    """Each row with the k nearest others that agree on the label, and the k nearest that do not."""
    sides = []
    for own, other in ((relevant, ~relevant), (~relevant, relevant)):
        anchors, rivals = np.flatnonzero(own), np.flatnonzero(other)
        alike = anchors[nearest(X[anchors], k=min(k, len(anchors) - 1))]
        unlike = rivals[nearest(X[rivals], X[anchors], min(k, len(rivals)))]
        signs = np.repeat([1.0, -1.0], [alike.shape[1], unlike.shape[1]])
        partners = np.hstack([alike, unlike])
        sides.append(Pairs(anchors.repeat(len(signs)), partners.ravel(), np.tile(signs, len(anchors))))
    return Pairs(
        np.concatenate([side.anchors for side in sides]),
        np.concatenate([side.partners for side in sides]),
        np.concatenate([side.signs for side in sides]),
    )


def pair_loss(X: Floats, matrix: Floats, pairs: Pairs, scale: float = 1.0) -> tuple[float, Floats]:
    """The mean of h(s(2 − scale × ‖(xᵢ − xⱼ)A‖²)) for the smooth hinge h, and its gradient in A.

    Rows are projected once, so a pair costs d operations and not d².
    """
    if not len(pairs.signs):
        return 0.0, np.zeros_like(matrix)
    loss, pulls = _loss_and_pulls(X @ matrix, *pairs, scale)
    return loss / len(pairs.signs), X.T @ pulls * (2 * scale / len(pairs.signs))


@vector_kernel
def _loss_and_pulls(
    Z: Floats, anchors: Integers, partners: Integers, signs: Floats, scale: float
) -> tuple[float, Floats]:
    """The summed loss, and for each row Σ slope × (its z − the other's z) over the pairs that it is in."""
    slopes, loss = np.empty(len(signs)), 0.0
    for pair in range(len(signs)):
        first, second = Z[np.uint64(anchors[pair])], Z[np.uint64(partners[pair])]
        distance = 0.0
        for axis in range(Z.shape[1]):
            distance += (first[axis] - second[axis]) ** 2
        shortfall = max(1 - signs[pair] * (MARGIN - scale * distance), 0.0)
        slope = min(shortfall, 1.0)
        loss += slope * (shortfall - slope / 2)
        slopes[pair] = slope * signs[pair]
    pulls, totals = np.zeros_like(Z), np.zeros(len(Z))
    for pair, slope in enumerate(slopes):
        if slope:
            i, j = np.uint64(anchors[pair]), np.uint64(partners[pair])
            totals[i] += slope
            totals[j] += slope
            for axis in range(Z.shape[1]):
                pulls[i, axis] -= slope * Z[j, axis]
            for axis in range(Z.shape[1]):
                pulls[j, axis] -= slope * Z[i, axis]
    for row in range(len(Z)):
        for axis in range(Z.shape[1]):
            pulls[row, axis] += totals[row] * Z[row, axis]
    return loss, pulls
