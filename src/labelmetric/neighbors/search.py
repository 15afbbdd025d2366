"""Exact Euclidean neighbours in bounded memory. Ties go to the lower row index."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix, with_storage
from labelmetric._utils.threads import in_parallel
from labelmetric.neighbors._finders import DenseFinder, SparseFinder
from labelmetric.neighbors.kernels import largest_magnitude
from labelmetric.neighbors.projected import Projected, ProjectedFinder, points_of

LARGEST_VALUE = 1e150  # its square still fits float64


class Neighbors(NamedTuple):
    """Per query, the nearest training rows and their Euclidean distances, nearest first."""

    rows: Integers
    distances: Floats

    def first(self, k: int) -> "Neighbors":
        return Neighbors(self.rows[:, :k], self.distances[:, :k])


def nearest(train: Matrix, query: Matrix | None = None, k: int = 10) -> Integers:
    """Find the nearest training rows by Euclidean distance. Ties go to the lower row.

    Parameters
    ----------
    train : array or sparse matrix of shape (rows, features)
        The rows to search among.
    query : array or sparse matrix, optional
        The rows whose neighbours are wanted. By default each training row gets its k nearest others.
    k : int
        How many neighbours.

    Returns
    -------
    ndarray of shape (queries, k)
        Row indices, nearest first.

    Examples
    --------
    >>> nearest(np.array([[0.0], [1.0], [3.0]]), k=1).ravel().tolist()
    [1, 0, 1]
    """
    return search(train, query, k).rows


def search(train: Matrix, query: Matrix | None = None, k: int = 10) -> Neighbors:
    """As `nearest`, with the distances."""
    if query is None:
        return Index(_checked(train, "train", None)).search(None, k)
    return search_both(train, query, k, among_train=False)[1]


def search_both(
    train: Matrix | Projected, query: Matrix | Projected, k: int, among_train: bool = True
) -> tuple[Neighbors | None, Neighbors]:
    """The neighbours of the training rows, if they are wanted, and those of the queries."""
    if isinstance(train, Projected) and isinstance(query, Projected) and train.is_cheaper:
        finder = ProjectedFinder(train, query)
        own = _in_blocks(finder, finder.train, None, k) if among_train else None
        return own, _in_blocks(finder, finder.train, finder.query, k)
    train = _checked(points_of(train), "train", None)
    query = _checked(points_of(query), "query", sparse.issparse(train))
    index = Index(train, _largest(query, "query"))
    return index.search(None, k) if among_train else None, index.search(query, k)


def within_kth_distance(train: Matrix, query: Matrix, k: int) -> sparse.csr_array:
    """Queries × training rows, with a 1 for each row that is no farther than the k-th nearest."""
    n_rows = train.shape[0]
    pending, reach, pairs = np.arange(query.shape[0]), k, []
    while len(pending):
        reach = min(4 * reach, n_rows)
        rows, distances = search(train, query[pending], reach)
        is_within = distances <= distances[:, [min(k, n_rows) - 1]]
        may_go_on = is_within[:, -1] & (reach < n_rows)
        queries, places = np.nonzero(is_within & ~may_go_on[:, None])
        pairs.append(np.vstack([pending[queries], rows[queries, places]]))
        pending = pending[may_go_on]
    entries = np.hstack(pairs)
    return sparse.csr_array((np.ones(entries.shape[1]), tuple(entries)), shape=(query.shape[0], n_rows))


class Index:
    """Training rows that are ready for many searches. Rows and queries are stored as by `with_storage`.

    No value of a query may be larger than both `largest_query` and every training value.
    """

    def __init__(self, train: Matrix, largest_query: float = 0) -> None:
        self.train, self.largest = train, max(_largest(train, "train"), largest_query)
        finder = SparseFinder if sparse.issparse(train) else DenseFinder
        self.finder = finder(train, self.largest)

    def search(self, query: Matrix | None, k: int) -> Neighbors:
        """With no query, each training row's k others."""
        if query is not None and query.shape[1] != self.train.shape[1]:
            raise ValueError(f"query has {query.shape[1]} features, but train has {self.train.shape[1]}.")
        if query is not None and _largest(query, "query") > self.largest:
            raise ValueError(f"query has a value beyond {self.largest:g}, which this index cannot take.")
        return _in_blocks(self.finder, self.train, query, k)


def _in_blocks(finder: Any, train: Matrix, query: Matrix | None, k: int) -> Neighbors:
    n_rows, among_train = train.shape[0], query is None
    if not 1 <= k <= n_rows - among_train:
        raise ValueError(f"Cannot find k = {k} neighbours among {n_rows - among_train} rows.")
    queries = train if query is None else query
    n_queries = queries.shape[0]
    own_rows = np.arange(n_queries) if among_train else np.full(n_queries, -1)
    squared, rows = np.full((n_queries, k), np.inf), np.full((n_queries, k), n_rows)

    def fill(block: slice) -> None:
        finder.fill(queries[block], own_rows[block], squared[block], rows[block])

    list(in_parallel(fill, [slice(at, at + finder.block) for at in range(0, n_queries, finder.block)]))
    return Neighbors(rows, np.sqrt(squared))


def _checked(X: Matrix, name: str, as_sparse: bool | None) -> Matrix:
    if not sparse.issparse(X):
        X = np.asarray(X, dtype=np.float64)
    if X.ndim != 2:
        raise ValueError(f"{name} must be a rows × features matrix, not an array of shape {X.shape}.")
    return with_storage(X, as_sparse)


def _largest(X: Matrix, name: str) -> float:
    largest = largest_magnitude((X.data if sparse.issparse(X) else X).ravel())
    if not largest <= LARGEST_VALUE:
        raise ValueError(f"{name} contains NaN, infinity or a value beyond {LARGEST_VALUE:g}.")
    return largest
