"""Columns that only name or count the rows. A model that read one would learn the file, and not the task."""

import re

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, dense
from labelmetric.datasets.readers.cells import Cells
from labelmetric.datasets.readers.table import Table

MANY_ROWS = 20  # in fewer, whole numbers may all differ by chance
FEWEST_IDS = 10  # a column such as plan_id with fewer values holds categories
FEWEST_CODES, MOST_ROWS_OF_A_CODE = 20, 10  # for codes that no name shows to be ids
CODE = re.compile(
    r"""
      \S+@\S+                                # an address
    | [^\W\d_]+\d+                           # C7
    | (?=.*\d)(?=.*[^\W\d_]) [\w./\#-]{4,}   # other letters with digits, but not the seat 12C
    """,
    re.X,
)
UNLIKELY_REPEATS = 8  # that chance would give, so that to have none is no chance


def is_running_number(numbers: Floats) -> bool:
    """Whole numbers that never repeat, and are in order or else too close together for that to be chance."""
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < MANY_ROWS or not are_whole(numbers) or len(np.unique(numbers)) < len(numbers):
        return False
    steps = np.diff(numbers)
    repeats_by_chance = len(numbers) ** 2 / (2 * (np.ptp(numbers) + 1))
    return bool((steps > 0).all() or (steps < 0).all() or repeats_by_chance >= UNLIKELY_REPEATS)


def are_whole(numbers: Floats) -> bool:
    return bool((np.isnan(numbers) | (np.isfinite(numbers) & (numbers == np.round(numbers)))).all())


def running_columns(table: Table) -> set[str]:
    """Among the numbers of its matrix, of which there may be millions."""
    matrix = table.matrix
    if matrix is None or table.n_rows < MANY_ROWS:
        return set()
    if sparse.issparse(matrix):
        n_filled = np.bincount(sparse.csr_array(matrix).indices)
        candidates = np.flatnonzero(n_filled >= table.n_rows - 1)  # the number 0 is not stored
    else:
        head = np.sort(matrix[:MANY_ROWS], axis=0)
        candidates = np.flatnonzero((head == np.round(head)).all(axis=0) & (head[1:] > head[:-1]).all(axis=0))
    names = [table.names[at] for at in candidates.tolist() if table.names[at] not in table.cells]
    return {name for name in names if is_running_number(dense(table.numbers([name])).ravel())}


def are_repeated_codes(cells: Cells) -> bool:
    """Many codes such as C0042, each of a few rows."""
    if not all(map(CODE.fullmatch, cells.head())):
        return False
    words, n_rows = cells.filled_words, len(cells.array)
    has_few_rows_each = len(words) < n_rows <= MOST_ROWS_OF_A_CODE * len(words)
    return len(words) > FEWEST_CODES and has_few_rows_each and all(map(CODE.fullmatch, words[:1000]))
