"""The words that a user says stand for a missing value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from labelmetric.datasets.readers.cells import AS_NUMBER, BETWEEN, Cells, Part
from labelmetric.datasets.readers.names import spelling_key
from labelmetric.datasets.readers.numbers import parse_number
from labelmetric.datasets.readers.table import Table


def with_missing(table: Table, words: Sequence[str]) -> Table:
    """Each such cell becomes ?, which a feature takes for missing, and a label refuses."""
    if not words:
        return table
    keys = set(map(spelling_key, words))
    numbers = [number for word in words if (number := parse_number(word, ".")) is not None]

    def is_named(cell: str) -> bool:
        cell = cell.removeprefix(AS_NUMBER)
        return spelling_key(cell) in keys or (bool(numbers) and parse_number(cell, ".") in numbers)

    def marked(part: Part) -> Part:
        if not isinstance(part, str):
            is_missing = np.isin(part, numbers)
            return np.where(is_missing, np.nan, part) if is_missing.any() else part
        cells = part.split(BETWEEN)
        named = set(filter(is_named, set(cells)))
        return BETWEEN.join("?" if cell in named else cell for cell in cells)

    def column(cells: Cells) -> Cells:
        categories = [category for category in cells.categories if not is_named(category)]
        return Cells(list(map(marked, cells.parts)), cells.kind, categories)

    matrix = table.matrix
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=True)
        matrix.data = marked(matrix.data)
    elif matrix is not None:
        matrix = marked(matrix)
    return replace(table, cells={name: column(cells) for name, cells in table.cells.items()}, matrix=matrix)
