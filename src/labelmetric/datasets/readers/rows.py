"""Collecting sparse rows compactly."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from labelmetric.errors import InputError


class SparseRowCollector:
    def __init__(self) -> None:
        self.values = array("d")
        self.columns = array("i")
        self.starts = array("q", [0])

    def add(self, columns: Iterable[int], values: Iterable[float]) -> None:
        self.columns.extend(columns)
        self.values.extend(values)
        self.starts.append(len(self.columns))

    def matrix(self, width: int, source: str, lines: Sequence[int], what: str = "index") -> sparse.csr_array:
        """The rows, which must stay inside `width` and name no column twice."""
        starts, columns = np.frombuffer(self.starts, np.int64), np.frombuffer(self.columns, np.intc)

        def refuse(entry: int, cause: str) -> InputError:
            line = lines[int(np.searchsorted(starts, entry, side="right")) - 1]
            return InputError(f"{source}, line {line}: {what} {columns[entry]} {cause}.")

        outside = np.flatnonzero((columns < 0) | (columns >= width))
        if outside.size:
            raise refuse(outside[0], f"is outside 0 to {width - 1}")
        pointers = starts.astype(np.int32) if len(columns) < 2**31 else starts
        matrix = sparse.csr_array(
            (np.frombuffer(self.values), columns, pointers), shape=(len(starts) - 1, width)
        )
        matrix.sort_indices()
        columns = matrix.indices
        as_before = np.flatnonzero(columns[1:] == columns[:-1]) + 1
        repeated = as_before[~np.isin(as_before, starts)]  # a row may start where the one before it ended
        if repeated.size:
            raise refuse(repeated[0], "appears twice")
        matrix.eliminate_zeros()
        return matrix
