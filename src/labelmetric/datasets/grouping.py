"""The one definition of "left out": which rows may stand on opposite sides of a split.

The rows of a *group* may not. A group joins the rows of one stated group, the rows of one id, and
duplicates. With times, no row may train a model for an earlier one either.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from labelmetric._utils.arrays import Integers, Matrix, dense
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.schema._ids import FEWEST_IDS
from labelmetric.errors import InputError

FEW_VALUES = 20  # a column with more holds measurements, and so many different rows are no mere categories
MOST_COPIES, MOST_SHARE = 10, 0.01  # a row that recurs beyond both is a common case, such as a stock phrase
CHANCE_TWINS = 0.02  # of a typical row; from so many on, equal rows are taken for chance
SAMPLE_ROWS = 2000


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


def training_groups(X: Matrix, groups: ArrayLike | None = None) -> Integers:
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


def duplicate_groups(X: Matrix, texts: Sequence[Sequence[str]] = ()) -> Integers:
    """A number for each row, which its copies share. Their labels need not agree.

    Equal rows are no copies where new rows will equal them just as often: in a table of a few categories,
    and in a very common case. To hold those out together would hide what a model can rightly learn.
    """
    n_rows = X.shape[0]
    own = np.arange(n_rows)
    groups = pd.factorize(np.fromiter(_digests(X, texts), "S16", n_rows).astype(object))[0]
    sizes = np.bincount(groups)
    if len(sizes) == n_rows or len(sizes) < FEW_VALUES or (not texts and _agree_by_chance(X)):
        return own
    is_common = sizes > max(MOST_COPIES, MOST_SHARE * n_rows)
    return pd.factorize(np.where(is_common[groups], n_rows + own, groups))[0]


def _digests(X: Matrix, texts: Sequence[Sequence[str]]) -> Iterator[bytes]:
    """Letter case and spacing make no other text."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
    for row in range(X.shape[0]):
        digest = hashlib.blake2b(digest_size=16)
        if sparse.issparse(X):
            entries = slice(X.indptr[row], X.indptr[row + 1])
            digest.update(X.indices[entries].tobytes() + X.data[entries].tobytes())
        else:
            digest.update((X[row] + 0).tobytes())  # the sum makes 0.0 of −0.0
        for cells in texts:
            digest.update(" ".join(cells[row].casefold().split()).encode(errors="replace") + b"\0")
        yield digest.digest()


def _agree_by_chance(X: Matrix) -> bool:
    """Whether rows would be equal if each column were shuffled: a typical row has the chance e^−entropy."""
    twins = float(X.shape[0])
    sample = X[:: 1 + X.shape[0] // SAMPLE_ROWS]
    if sparse.issparse(sample):
        sample = sparse.csc_array(sample[:, np.unique(sample.nonzero()[1])])
    for at in range(sample.shape[1]):
        counts = np.unique(dense(sample[:, [at]]), return_counts=True)[1]
        twins *= np.exp(-special.entr(counts / counts.sum()).sum())
        if len(counts) > FEW_VALUES or twins < CHANCE_TWINS:
            return False
    return True
