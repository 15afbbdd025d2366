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

    def add(self, rows: Integers, first_label: int, margins: Floats) -> None:
        """Take in the margins of some rows, for a block of labels."""
        self.totals[first_label : first_label + margins.shape[1]] += margins.sum(axis=0, dtype=np.float64)
        _keep_highest(self.values, self.labels, rows, first_label, margins)

    def output(self) -> OutputOfRows:
        totals, counts = self.totals.copy(), np.full(len(self.totals), len(self.values))
        for block in row_blocks(*self.values.shape):
            labels = self.labels[block].ravel()
            totals -= np.bincount(labels, self.values[block].ravel(), len(totals))
            counts -= np.bincount(labels, minlength=len(totals))
        mean_of_others = (totals / np.maximum(counts, 1)).astype(np.float32)

        def of_rows(rows: Integers) -> TrainingOutput:
            margins = np.tile(mean_of_others, (len(rows), 1))
            np.put_along_axis(margins, self.labels[rows], self.values[rows], axis=1)
            return TrainingOutput(margins, margins)

        return of_rows


@kernel
def _keep_highest(
    values: Floats, labels: Integers, rows: Integers, first_label: int, margins: Floats
) -> None:
    """Each row of `values` is a heap, with its least in front."""
    size = values.shape[1]
    for at, row in enumerate(rows):
        heap, heap_labels = values[row], labels[row]
        for offset, value in enumerate(margins[at]):
            if value > heap[0]:  # it replaces the least, and sinks to its place
                node = 0
                while 2 * node + 1 < size:
                    child = 2 * node + 1
                    if child + 1 < size and heap[child + 1] < heap[child]:
                        child += 1
                    if heap[child] >= value:
                        break
                    heap[node], heap_labels[node] = heap[child], heap_labels[child]
                    node = child
                heap[node], heap_labels[node] = value, first_label + offset
