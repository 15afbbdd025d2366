"""Hubs: short or empty rows that lie near the origin, and so are among the neighbours of most other rows."""

import math

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Matrix, squared_norms, with_storage
from labelmetric.datasets.dataset import Dataset
from labelmetric.neighbors.search import LARGEST_VALUE, nearest

N_NEIGHBORS = 10
N_QUERIES = 500
SHORT = 0.5  # a hub's length is below this share of the median
OFTEN = 0.1  # it is a neighbour of at least this share of the rows,
ABOVE_CHANCE = 5  # and of at least so many times as many as an average row is
REMEDY = (
    "Euclidean distance suffers from that, so any learned distance may seem to gain. "
    "Compare with the learner cosine"
)


def hub_warning(data: Dataset, marks_empty_rows: bool = True) -> str:
    """A few sentences with the remedy, or nothing if the data has no hubs."""
    if marks_empty_rows:  # which are then no hubs
        data = data.take(~data.is_empty())
    is_empty = data.is_empty()
    if is_empty.all():
        return ""
    if data.text:  # its features are made later, and give every other row the same length
        found = f"Rows with no text and no other feature: {is_empty.sum()}. They lie near every row."
        return f"{found} {REMEDY}, or set drop_empty for the data set." if is_empty.any() else ""
    is_hub, share = _hubs(data.X)
    if not is_hub.any():
        return ""
    n_hubs, n_empty = int(is_hub.sum()), int((is_hub & is_empty).sum())
    remedy = f"{REMEDY}, or set drop_empty for the data set." if n_empty else f"{REMEDY}."
    return (
        f"Hubs: {n_hubs} ({n_empty} empty, {n_hubs - n_empty} short). Before any scaling, "
        f"they take {share:.0%} of the places among all rows' {N_NEIGHBORS} nearest neighbours. {remedy}"
    )


def _hubs(X: Matrix) -> tuple[Booleans, float]:
    """Which rows are hubs, and their share of the neighbours of evenly spaced rows."""
    n_rows = X.shape[0]
    X = _searchable(X)
    lengths = np.sqrt(squared_norms(X))
    is_short = lengths < SHORT * np.median(lengths)
    if n_rows <= ABOVE_CHANCE * N_NEIGHBORS or not is_short.any() or lengths.max() > LARGEST_VALUE:
        return np.zeros(n_rows, dtype=bool), 0.0
    queries = np.flatnonzero(lengths)
    queries = queries[:: math.ceil(len(queries) / N_QUERIES)]
    found = nearest(X, X[queries], N_NEIGHBORS + 1)[:, 1:]  # the first is the row itself, or its duplicate
    occurrence = np.bincount(found.ravel(), minlength=n_rows) / len(queries)
    is_hub = is_short & (occurrence >= max(OFTEN, ABOVE_CHANCE * N_NEIGHBORS / n_rows))
    return is_hub, float(is_hub[found].mean())


def _searchable(X: Matrix) -> Matrix:
    """With 0 for a missing value, and without the unused columns, of which a file may declare millions."""
    if not sparse.issparse(X):
        return with_storage(np.nan_to_num(X))
    used, columns = np.unique(X.indices, return_inverse=True)
    return with_storage(sparse.csr_array((np.nan_to_num(X.data), columns, X.indptr), (X.shape[0], len(used))))
