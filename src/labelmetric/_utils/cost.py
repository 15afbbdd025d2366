"""The terms in which a method's `estimate_cost` states its needs. No result depends on them."""

import os
from typing import NamedTuple


class Shape(NamedTuple):
    rows: int
    features: int
    labels: int


class Cost(NamedTuple):
    """Of one fit on one core; a learner's includes the neighbour search in its space."""

    seconds: float
    megabytes: float = 0  # beyond the data and a few arrays of rows × labels
    candidate_seconds: float | None = None  # for each further candidate in tuning, if they share work


def machine_megabytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


def search_seconds(rows: float, dimensions: float) -> float:
    return 3e-6 * rows + 2.1e-11 * rows**2 * (dimensions + 25)
