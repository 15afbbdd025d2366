"""How the recommended model leaves out whole groups, where it would else leave out single rows."""

import math

import numpy as np

from labelmetric._utils.arrays import Integers
from labelmetric.datasets.grouping import Grouping, group_folds

ALONE = -1
MOST_PARTS = 10


def left_out_parts(groups: Integers) -> Integers:
    """Each row's part, with which it is left out; `ALONE` for a row that is its own group.

    A part has whole groups, and about a tenth of all rows at most. So a few duplicates cost one more solve.
    """
    is_shared = np.bincount(groups)[groups] > 1
    parts = np.full(len(groups), ALONE)
    if is_shared.any():
        n_parts = math.ceil(MOST_PARTS * is_shared.mean())
        shared = Grouping(groups).take(is_shared).groups
        parts[is_shared] = group_folds(shared, n_parts, np.random.default_rng(0))
    return parts


def rows_by_part(parts: Integers) -> dict[int, Integers]:
    """Positions in `parts`, without those of the rows that are alone."""
    return {int(part): np.flatnonzero(parts == part) for part in np.unique(parts) if part != ALONE}
