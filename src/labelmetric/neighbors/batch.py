"""Neighbours inside a mini-batch, which is small enough for all its distances at once."""

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, squared_norms


def nearest_in_batch(points: Floats, k: int) -> Integers:
    """Each point's k nearest others, or all others if there are fewer, in no particular order."""
    k = min(k, len(points) - 1)
    centred = points - points.mean(axis=0)
    order = squared_norms(centred) - 2 * (centred @ centred.T)
    np.fill_diagonal(order, np.inf)
    return np.argpartition(order, k, axis=1)[:, :k]
