"""Neighbours when each group of training rows has its own distance."""

from collections.abc import Iterable

import numpy as np

from labelmetric._utils.arrays import Floats, Integers
from labelmetric.neighbors.search import Neighbors, search


def search_by_group(
    train: Floats, query: Floats | None, k: int, groups: Iterable[tuple[Integers, Floats]]
) -> Neighbors:
    """The distance to a training row t is ‖(x − t)A‖, for the group (rows, A) that holds t.

    With no query, each training row gets its k nearest others. Ties go to the lower row.
    """
    among_train = query is None
    if k > len(train) - among_train:
        raise ValueError(f"Cannot find k = {k} neighbours among {len(train) - among_train} rows.")
    candidates = []
    for members, matrix in (group for group in groups if len(group[0])):
        projected = train @ matrix
        queries = projected if query is None else query @ matrix
        found = search(projected[members], queries, min(k + among_train, len(members)))
        candidates.append((members[found.rows], found.distances))
    rows, distances = map(np.hstack, zip(*candidates, strict=True))
    if among_train:
        distances[rows == np.arange(len(train))[:, None]] = np.inf
    order = np.lexsort((rows, distances))[:, :k]
    return Neighbors(np.take_along_axis(rows, order, 1), np.take_along_axis(distances, order, 1))
