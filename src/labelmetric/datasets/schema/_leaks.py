"""Columns that repeat the labels. A model that read one would look perfect, and fail on new rows."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Matrix, dense
from labelmetric.datasets.readers.cells import is_missing
from labelmetric.datasets.readers.names import folded, name_key
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema.definition import Column, Role

SAMPLE = 1000
NEARLY_ALL = 0.95
FEWEST_ROWS = 10  # in fewer, a column may follow the labels by chance
MOST_OTHER_WORDS = 4  # beside the labels' names, as in "sent to the billing desk"


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", folded(text)))


class Leaks:
    def __init__(self, table: Table, targets: Matrix, label_names: list[str]) -> None:
        self.table, self.targets, self.label_names = table, targets, label_names
        # Evenly spaced rows that have a label. Real-valued targets are not looked at.
        labelled = np.flatnonzero(targets.sum(axis=1)) if sparse.issparse(targets) else np.arange(0)
        self.rows = labelled[:: 1 + len(labelled) // SAMPLE]

    def repeats_labels(self, column: Column) -> bool:
        if not len(self.rows) or column.role is Role.VECTOR:
            return False
        if column.role in (Role.NUMBER, Role.FLAG):
            is_code = column.name in self.table.cells and self._numbers_the_label_sets(column.name)
            return is_code or self._is_own_column_of_a_label(column.name)
        texts = self.table.column(column.name).take(self.rows).texts()
        cells = [frozenset() if is_missing(text) else _words(text) for text in texts]
        return self._names_the_labels(cells) or self._codes_the_label_sets(cells)

    @cached_property
    def _words_by_label(self) -> list[frozenset[str]]:
        return list(map(_words, self.label_names))

    @cached_property
    def _label_sets(self) -> list[tuple[int, ...]]:
        """Of the sampled rows."""
        return list(map(tuple, self.targets[self.rows].tolil().rows))

    @cached_property
    def _label_of(self) -> dict[str, int]:
        return {name_key(name): at for at, name in enumerate(self.label_names)}

    def _is_own_column_of_a_label(self, name: str) -> bool:
        """Whether it is a label's 0/1 column, under its name or one like is_billing."""
        without_a_word = (re.sub(r"^[^\W_]+[\W_]+", "", name), re.sub(r"[\W_]+[^\W_]+$", "", name))
        named = {self._label_of.get(name_key(one)) for one in (name, *without_a_word)} - {None}
        for label in named:
            codes, has_label = self.table.column(name).distinct.codes, dense(self.targets[:, [label]]).ravel()
            if codes.max() == 1 and _are_one_to_one(set(zip(codes, has_label, strict=True))):
                return True
        return False

    def _names_the_labels(self, cells: list[frozenset[str]]) -> bool:
        """Whether each filled cell spells out its row's labels, or some of them, and says little else."""
        every_word = frozenset[str]().union(*self._words_by_label)
        n_equal = n_naming = 0
        for cell, labels in zip(cells, self._label_sets, strict=True):
            own = frozenset[str]().union(*(self._words_by_label[label] for label in labels))
            n_equal += cell == own
            names_one = any(cell >= self._words_by_label[label] > set() for label in labels)
            names_no_other = cell & every_word <= own
            n_naming += names_one and names_no_other and len(cell - own) <= MOST_OTHER_WORDS
        n_filled = sum(map(bool, cells))
        return n_equal >= NEARLY_ALL * len(cells) or n_naming >= max(NEARLY_ALL * n_filled, FEWEST_ROWS)

    def _numbers_the_label_sets(self, name: str) -> bool:
        numbers = self.table.cells[name].plain_numbers("")
        return numbers is not None and self._codes_the_label_sets(numbers[self.rows].tolist())

    def _codes_the_label_sets(self, cells: Sequence[Hashable]) -> bool:
        """Whether it has a value of its own for each label set."""
        has_repeats = len(cells) >= FEWEST_ROWS and 2 < len(set(cells)) <= len(cells) / 2
        return has_repeats and _are_one_to_one(set(zip(cells, self._label_sets, strict=True)))


def _are_one_to_one(pairs: set[tuple[Any, Any]]) -> bool:
    """Whether each side of a pair determines the other."""
    return len({left for left, _ in pairs}) == len({right for _, right in pairs}) == len(pairs)
