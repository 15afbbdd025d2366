"""The one definition of "left out": which rows may stand on opposite sides of a split.

The rows of a *group* may not. A group joins the rows of one stated group, the rows of one id, and
duplicates. With times, no row may train a model for an earlier one either.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from labelmetric._utils.arrays import Integers, Matrix
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.duplicates import duplicate_groups
from labelmetric.datasets.schema._ids import FEWEST_IDS
from labelmetric.errors import InputError


class Grouping(NamedTuple):
    groups: Integers  # each row's, counting from 0 in the order of their first rows
    times: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset, links_rows: bool = True) -> Self:
        """Without `links_rows`, only the stated groups and times count."""
        groups = np.arange(data.X.shape[0]) if data.groups is None else numbered_groups(data.groups)
        if not links_rows:
            return cls(groups, data.times)
        groups = _joined(groups, duplicate_groups(data.X, list(data.text.values())))
        # Ids that cross, as customers and agents do, may link every row with every other. The finer one wins.
        for ids in sorted(map(numbered_groups, data.id_columns.values()), key=np.max, reverse=True):
            joined = _joined(groups, ids)
            sizes = np.bincount(joined)
            if len(sizes) >= FEWEST_IDS and sizes.max() <= len(joined) / 2:
                groups = joined
        return cls(groups, data.times)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    @property
    def has_shared_groups(self) -> bool:
        return self.n_groups < len(self.groups)

    def take(self, rows: Any) -> Self:
        return type(self)(
            numbered_groups(self.groups[rows]), None if self.times is None else self.times[rows]
        )

    def __str__(self) -> str:
        """What it does to a split, as a sentence; empty if nothing."""
        sizes = np.bincount(self.groups)
        shared = sizes[sizes > 1]
        sentences = []
        if len(shared):
            sentences.append(
                f"{shared.sum()} rows have a duplicate, or share an id or a group. "
                "Such rows are left out together."
            )
        if self.times is not None:
            sentences.append("Rows are scored by a model of earlier rows.")
        return " ".join(sentences)


def training_groups(X: Matrix, groups: Any = None) -> Integers:
    """For an estimator's `fit`: the groups that it was given, or else its duplicates."""
    if groups is None:
        return duplicate_groups(X)
    if np.shape(groups) != (X.shape[0],):
        raise InputError(f"`groups` must have a value for each of the {X.shape[0]} rows.")
    numbered = numbered_groups(groups)
    if not numbered.any():
        raise InputError("All rows are of one group, so none can be left out.")
    return numbered


def group_folds(groups: Integers, n_folds: int, rng: np.random.Generator) -> Integers:
    """Each row's fold. Each group goes whole to the fold that has the fewest rows so far."""
    sizes = np.bincount(groups)
    if len(sizes) == len(groups):
        return rng.permutation(len(groups)) % n_folds
    # Large groups tend to come first, which evens the folds out, and yet each draw is another.
    order = np.argsort(-sizes * rng.random(len(sizes)))
    fold_of_group, fold_sizes = np.empty(len(sizes), np.int64), np.zeros(n_folds)
    for group in order:
        fold_of_group[group] = smallest_fold = fold_sizes.argmin()
        fold_sizes[smallest_fold] += sizes[group]
    return fold_of_group[groups]


def held_out_and_train(groups: Integers, n_held_out: int, rng: np.random.Generator) -> Sequence[Integers]:
    """Whole groups with at most so many rows in all, and the other rows; both in a random order."""
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(sizes[order] > n_held_out, kind="stable")]  # those that cannot fit come last
    rows = np.argsort(np.argsort(order)[groups], kind="stable")
    ends = np.cumsum(sizes[order])
    return np.split(rows, [ends[ends <= n_held_out].max(initial=0)])


def numbered_groups(values: Any) -> Integers:
    """A row with no value is alone."""
    codes = pd.factorize(np.asarray(values))[0]
    return pd.factorize(np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))[0]


def _joined(first: Integers, second: Integers) -> Integers:
    """Rows are together if a chain of rows links them, each sharing either number with the next."""
    n_rows = len(first)
    links = sparse.coo_array((np.ones(n_rows), (first, n_rows + second)), shape=(2 * n_rows, 2 * n_rows))
    return numbered_groups(connected_components(links, directed=False)[1][first])
