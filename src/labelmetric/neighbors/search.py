"""Exact Euclidean neighbours in bounded memory. Ties go to the lower row index."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from labelmetric._utils.arrays import Floats, Integers, Matrix, squared_norms, with_storage
from labelmetric.neighbors.kernels import largest_magnitude, select_dense, select_sparse, widened

QUERY_BLOCK = 512
TRAIN_TILE = 16384  # a tile of bounds is at most 32 MB
UNDERFLOW = 1e-30  # covers what float32 loses near zero
LARGEST_VALUE = 1e150  # its square still fits float64


class Neighbors(NamedTuple):
    """Per query, the nearest training rows and their Euclidean distances, nearest first."""

    rows: Integers
    distances: Floats

    def first(self, k: int) -> "Neighbors":
        return Neighbors(self.rows[:, :k], self.distances[:, :k])


BlockSearch = Callable[[slice, Integers, Floats, Integers], None]


def nearest(train: Matrix, query: Matrix | None = None, k: int = 10) -> Integers:
    """Row indices of each query's k nearest training rows; with no query, each training row's k others.

    Examples
    --------
    >>> nearest(np.array([[0.0], [1.0], [3.0]]), k=1).ravel().tolist()
    [1, 0, 1]
    """
    return search(train, query, k).rows


def search(train: Matrix, query: Matrix | None = None, k: int = 10) -> Neighbors:
    """As `nearest`, with the distances."""
    among_train = query is None
    train = _checked(train, "train", None)
    query = train if among_train else _checked(query, "query", sparse.issparse(train))
    if query.shape[1] != train.shape[1]:
        raise ValueError(f"query has {query.shape[1]} features, but train has {train.shape[1]}.")
    if not 1 <= k <= train.shape[0] - among_train:
        raise ValueError(f"Cannot find k = {k} neighbours among {train.shape[0] - among_train} rows.")

    largest = max(_largest(train, "train"), 0 if among_train else _largest(query, "query"))
    n_queries = query.shape[0]
    own_rows = np.arange(n_queries) if among_train else np.full(n_queries, -1)
    squared = np.full((n_queries, k), np.inf)
    rows = np.full((n_queries, k), train.shape[0])
    search_block = (_sparse_search if sparse.issparse(train) else _dense_search)(train, query, largest)
    _for_each_block(
        lambda block: search_block(block, own_rows[block], squared[block], rows[block]), n_queries
    )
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


def _unit(largest: float) -> float:
    """The power of two that brings `largest` under 1, so that float32 cannot overflow."""
    return float(2.0 ** -max(np.frexp(largest)[1], -400))


def _shrink(terms: int) -> float:
    """Scaling both squared norms by this outweighs all rounding in a float32 ‖q‖² + ‖t‖² − 2 q·t."""
    return 1 - 2 * (terms + 8) * 2.0**-24


def _dense_search(train: Floats, query: Floats, largest: float) -> BlockSearch:
    centre = train[:: 1 + len(train) // 1000].mean(axis=0)  # any is right; a central one gives tight bounds
    unit = _unit(2 * largest)
    shrink = _shrink(train.shape[1])

    # One more column makes a single product give ‖t‖² − 2 q·t.
    wide_train, train_norms = widened(train, centre, -2 * unit)
    wide_train[:, -1] = train_norms * (shrink * unit * unit)

    def search_block(block: slice, own_rows: Integers, squared: Floats, rows: Integers) -> None:
        wide, norms = widened(query[block], centre, unit)
        offsets = norms * (shrink * unit * unit) - UNDERFLOW
        buffer = np.empty(len(wide) * min(TRAIN_TILE, len(train)), np.float32)
        for start in range(0, len(train), TRAIN_TILE):
            tile = wide_train[start : start + TRAIN_TILE]
            bounds = np.matmul(wide, tile.T, out=buffer[: len(wide) * len(tile)].reshape(len(wide), -1))
            select_dense(bounds, offsets, unit * unit, query[block], train, start, own_rows, squared, rows)

    return search_block


def _sparse_search(train: sparse.csr_array, query: sparse.csr_array, largest: float) -> BlockSearch:
    with_integers = all((X.data == np.rint(X.data)).all() for X in (train, query))
    train_norms, query_norms = squared_norms(train), squared_norms(query)
    # Small integers add up exactly in float32, so that the bound is the distance.
    exact = bool(with_integers and max(train_norms.max(), query_norms.max(initial=0)) < 2**22)
    unit = 1.0 if exact else _unit(largest)
    shrink = 1.0 if exact else _shrink(int(np.diff(query.indptr).max(initial=0)))
    norms = (train_norms * (shrink * unit * unit)).astype(np.float32)
    offsets = query_norms * (shrink * unit * unit) - (0 if exact else UNDERFLOW)
    by_column = train.tocsc()
    postings = (
        (-2 * unit * by_column.data).astype(np.float32),
        by_column.indices.astype(np.uint32),
        by_column.indptr,
    )

    def search_block(block: slice, own_rows: Integers, squared: Floats, rows: Integers) -> None:
        queries = (query.data, query.indices, query.indptr[block.start : block.stop + 1])
        stored = (train.data, train.indices, train.indptr)
        select_sparse(postings, norms, offsets[block], unit, exact, queries, stored, own_rows, squared, rows)

    return search_block


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _for_each_block(work: Callable[[slice], None], n_queries: int) -> None:
    """Run blocks on as many threads as BLAS is allowed, so that one setting governs both."""
    blocks = [slice(start, start + QUERY_BLOCK) for start in range(0, n_queries, QUERY_BLOCK)]
    threads = min([len(blocks), *(library.num_threads for library in _blas().lib_controllers)])
    if threads <= 1 or not _blas().lib_controllers:
        for block in blocks:
            work(block)
        return
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, blocks))
