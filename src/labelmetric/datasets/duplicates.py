"""Finding the rows that are copies of one another."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special

from labelmetric._utils.arrays import Integers, Matrix, dense

FEW_VALUES = 20  # a column with more holds measurements, and so many different rows are no mere categories
MOST_COPIES, MOST_SHARE = 10, 0.01  # a row that recurs beyond both is a common case, such as a stock phrase
CHANCE_TWINS = 0.02  # of a typical row; from so many on, equal rows are taken for chance
SAMPLE_ROWS = 2000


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
