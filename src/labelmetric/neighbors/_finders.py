"""Lower bounds on squared distances in float32, from which the kernels select the exact neighbours."""

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, squared_norms
from labelmetric.neighbors.kernels import select_dense, select_sparse, widened

TRAIN_TILE = 16384  # a tile of bounds is at most 16 MB
UNDERFLOW = 1e-30  # covers what float32 loses near zero


def unit_for(largest: float) -> float:
    """The power of two that brings `largest` under 1, so that float32 cannot overflow."""
    return float(2.0 ** -max(np.frexp(largest)[1], -400))


def shrink_for(terms: int) -> float:
    """Scaling both squared norms by this outweighs all rounding in a float32 ‖q‖² + ‖t‖² − 2 q·t."""
    return 1 - 2 * (terms + 8) * 2.0**-24


class DenseFinder:
    """Bounds from one product in BLAS."""

    block = 256  # queries

    def __init__(self, train: Floats, largest: float) -> None:
        self.train, self.unit, self.shrink = train, unit_for(2 * largest), shrink_for(train.shape[1])
        # Any centre is right; a central one gives tight bounds.
        self.centre = train[:: 1 + len(train) // 1000].mean(axis=0)
        # One more column makes a single product give ‖t‖² − 2 q·t.
        self.wide_train, norms = widened(train, self.centre, -2 * self.unit)
        self.wide_train[:, -1] = norms * (self.shrink * self.unit * self.unit)

    def fill(self, query: Floats, own_rows: Integers, squared: Floats, rows: Integers) -> None:
        scale = self.unit * self.unit
        wide, norms = widened(query, self.centre, self.unit)
        offsets = norms * (self.shrink * scale) - UNDERFLOW
        buffer = np.empty(len(wide) * min(TRAIN_TILE, len(self.train)), np.float32)
        for start in range(0, len(self.train), TRAIN_TILE):
            tile = self.wide_train[start : start + TRAIN_TILE]
            bounds = np.matmul(wide, tile.T, out=buffer[: len(wide) * len(tile)].reshape(len(wide), -1))
            select_dense(bounds, offsets, scale, query, self.train, start, own_rows, squared, rows)


class SparseFinder:
    """Bounds from an inverted index."""

    block = 256  # queries

    def __init__(self, train: sparse.csr_array, largest: float) -> None:
        self.train, self.norms, self.unit = train, squared_norms(train), unit_for(largest)
        self.has_small_integers = _are_small_integers(train, self.norms) and largest < 2**11
        by_column = train.tocsc()
        self.postings = (
            (-2 * self.unit * by_column.data).astype(np.float32),
            by_column.indices.astype(np.uint32),
            by_column.indptr,
        )

    def fill(self, query: sparse.csr_array, own_rows: Integers, squared: Floats, rows: Integers) -> None:
        query_norms = squared_norms(query)
        exact = self.has_small_integers and _are_small_integers(query, query_norms)
        shrink = 1.0 if exact else shrink_for(int(np.diff(query.indptr).max(initial=0)))
        factor = shrink * self.unit * self.unit
        norms = (self.norms * factor).astype(np.float32)
        offsets = query_norms * factor - (0 if exact else UNDERFLOW)
        queries, stored = ((X.data, X.indices, X.indptr) for X in (query, self.train))
        select_sparse(
            self.postings, norms, offsets, self.unit, exact, queries, stored, own_rows, squared, rows
        )


def _are_small_integers(X: sparse.csr_array, norms: Floats) -> bool:
    """Those add up exactly in float32, also times a power of two, so that the bound is the distance."""
    return bool((X.data == np.rint(X.data)).all() and norms.max(initial=0) < 2**22)
