"""The left-out margins of many labels, in memory that does not grow with the labels."""

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, row_blocks
from labelmetric._utils.jit import kernel
from labelmetric.classifiers.recommended._member import OutputOfRows, TrainingOutput

KEPT_MARGINS = 128  # of each training row


class HighestMargins:
    """Each row's highest margins. In place of any other stands the mean of its label's others."""

    def __init__(self, n_rows: int, n_labels: int) -> None:
        self.values = np.full((n_rows, min(n_labels, KEPT_MARGINS)), -np.inf, np.float32)
        self.labels = np.zeros(self.values.shape, np.int32)
        self.totals = np.zeros(n_labels)

    def add(self, rows: Integers, first_label: int, found: Floats) -> None:
        self.totals[first_label : first_label + found.shape[1]] += found.sum(axis=0, dtype=np.float64)
        _keep_highest(self.values, self.labels, rows, first_label, found)

    def output(self) -> OutputOfRows:
        totals, counts = self.totals.copy(), np.full(len(self.totals), len(self.values))
        for block in row_blocks(*self.values.shape):
            labels = self.labels[block].ravel()
            totals -= np.bincount(labels, self.values[block].ravel(), len(totals))
            counts -= np.bincount(labels, minlength=len(totals))
        others = (totals / np.maximum(counts, 1)).astype(np.float32)

        def of_rows(rows: Integers) -> TrainingOutput:
            found = np.tile(others, (len(rows), 1))
            np.put_along_axis(found, self.labels[rows], self.values[rows], axis=1)
            return TrainingOutput(found, found)

        return of_rows


@kernel
def _keep_highest(values: Floats, labels: Integers, rows: Integers, first_label: int, found: Floats) -> None:
    """Each row of `values` is a heap, with its least in front."""
    size = values.shape[1]
    for at, row in enumerate(rows):
        heap, names = values[row], labels[row]
        for offset, value in enumerate(found[at]):
            if value > heap[0]:
                node = 0
                while 2 * node + 1 < size:
                    child = 2 * node + 1
                    if child + 1 < size and heap[child + 1] < heap[child]:
                        child += 1
                    if heap[child] >= value:
                        break
                    heap[node], names[node], node = heap[child], names[child], child
                heap[node], names[node] = value, first_label + offset
