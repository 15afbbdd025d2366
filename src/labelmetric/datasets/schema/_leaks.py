"""Columns that repeat the labels. A model that read one would look perfect, and fail on new rows."""

import re
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Matrix, dense
from labelmetric.datasets.readers.names import folded, name_key
from labelmetric.datasets.readers.table import Table

SAMPLE = 1000
NEARLY_ALL = 0.95


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", folded(text)))


class Leaks:
    def __init__(self, table: Table, targets: Matrix, label_names: list[str]) -> None:
        self.table, self.targets, self.label_names = table, targets, label_names
        # The first rows that have a label. Real-valued targets are not looked at.
        self.rows = np.flatnonzero(targets.sum(axis=1))[:SAMPLE] if sparse.issparse(targets) else np.arange(0)

    @cached_property
    def label_of(self) -> dict[str, int]:
        return {name_key(name): at for at, name in enumerate(self.label_names)}

    @cached_property
    def label_words(self) -> list[frozenset[str]]:
        """The words of each sampled row's labels."""
        labels = self.targets[self.rows].tolil().rows if len(self.rows) else []
        return [_words(" ".join(self.label_names[label] for label in row)) for row in labels]

    def _pairs(self, name: str) -> list[tuple[frozenset[str], frozenset[str]]]:
        """For each sampled row, the words of its cell and those of its labels."""
        words, codes = self.table.column(name).distinct
        cell_words = [_words(words[code]) for code in codes[self.rows]]
        return list(zip(cell_words, self.label_words, strict=True))

    def is_copy(self, name: str, is_worded: bool) -> bool:
        """Whether it spells out each row's labels, or is one label's own 0/1 column."""
        if not len(self.rows):
            return False
        if is_worded:
            return sum(cell == labels for cell, labels in self._pairs(name)) >= NEARLY_ALL * len(self.rows)
        label = self.label_of.get(name_key(name))
        if label is None:
            return False
        codes = self.table.column(name).distinct.codes
        has_label = dense(self.targets[:, [label]]).ravel()
        return len(np.unique(codes)) == 2 and _are_one_to_one(set(zip(codes, has_label, strict=True)))

    def gives_away(self, name: str) -> bool:
        """Whether it names one of each row's labels, or has a value of its own for each label set."""
        pairs = self._pairs(name)
        if len(pairs) < 10:
            return False
        n_values = len({cell for cell, _ in pairs})
        codes_the_label_sets = 2 < n_values <= len(pairs) / 2 and _are_one_to_one(set(pairs))
        n_naming_a_label = sum(1 for cell, labels in pairs if cell and cell <= labels)
        return codes_the_label_sets or n_naming_a_label >= NEARLY_ALL * len(pairs)


def _are_one_to_one(pairs: set[tuple[Any, Any]]) -> bool:
    """Whether each side of a pair determines the other."""
    return len({left for left, _ in pairs}) == len({right for _, right in pairs}) == len(pairs)
