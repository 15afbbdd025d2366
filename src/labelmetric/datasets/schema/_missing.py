"""The words that a user says stand for a missing value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from labelmetric.datasets.readers.cells import Cells, number_array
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
        return spelling_key(cell) in keys or (bool(numbers) and parse_number(cell, ".") in numbers)

    def marked(values: np.ndarray) -> np.ndarray:
        is_missing = np.isin(values, numbers)
        return np.where(is_missing, np.nan, values) if is_missing.any() else values

    def column(cells: Cells) -> Cells:
        categories = [category for category in cells.categories if not is_named(category)]
        if (vectors := cells.vectors()) is not None:
            return Cells([number_array(marked(vectors))])
        if cells.is_numeric and cells.head(1):
            return Cells([number_array(marked(cells.array.to_numpy()))], cells.kind, categories)
        return cells.replaced(lambda word: "?" if is_named(word) else word, categories)

    matrix = table.matrix
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=True)
        matrix.data = marked(matrix.data)
    elif matrix is not None:
        matrix = marked(matrix)
    return replace(table, cells={name: column(cells) for name, cells in table.cells.items()}, matrix=matrix)
