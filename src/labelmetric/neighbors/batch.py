"""Neighbours inside a mini-batch, which is small enough for all its distances at once."""

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, squared_norms
from labelmetric._utils.jit import kernel


def nearest_in_batch(points: Floats, k: int) -> Integers:
    """Each point's k nearest others, or all others if there are fewer."""
    k = min(k, len(points) - 1)
    centred = points - points.mean(axis=0)
    return _smallest_of_others(centred @ centred.T, squared_norms(centred), k)


@kernel
def _smallest_of_others(products: Floats, norms: Floats, k: int) -> Integers:
    """Per row, the k other columns with the smallest norm − 2 × product."""
    n_points = len(norms)
    found = np.empty((n_points, k), np.int64)
    order, level = np.empty_like(products), np.empty_like(norms)
    for other in range(n_points):  # by columns, so that all rows advance together in SIMD lanes
        for row in range(n_points):
            order[other, row] = norms[other] - products[other, row] - products[other, row]
        order[other, other] = np.inf
    nearest = np.empty(n_points, np.int32)
    for rank in range(k):
        level[:] = np.inf
        nearest[:] = np.arange(n_points)
        for other in range(n_points):
            for row in range(n_points):
                is_nearer = order[other, row] < level[row]
                level[row] = order[other, row] if is_nearer else level[row]
                nearest[row] = np.int32(other) if is_nearer else nearest[row]
        for row in range(n_points):
            found[row, rank], order[nearest[row], row] = nearest[row], np.inf
    return found
