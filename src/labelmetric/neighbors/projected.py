"""Rows that are a linear map of sparse features. Their products cost a term a feature, not a dimension."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix, squared_norms, unit_rows
from labelmetric._utils.products import SparseRows, transposed_product_in_strips
from labelmetric.neighbors._finders import UNDERFLOW, shrink_for, unit_for
from labelmetric.neighbors.kernels import select_projected

TERM_COST = 3  # of a non-zero feature, in dimensions of a dense product
FIXED_COST = 10  # likewise, of preparing the factors
MOST_FEATURES_PER_DIMENSION = 10  # the search holds a number for each feature of each training row


@dataclass(frozen=True)
class Projected:
    """`points` equals `features @ matrix`. The points define the distances, and the factors bound them."""

    points: Floats
    features: sparse.csr_array
    matrix: Floats
    guesses: Integers | None = None  # of each row's neighbours, such as those under a similar distance

    @property
    def is_cheaper(self) -> bool:
        """Whether a search through the features beats one through the points."""
        (n_rows, n_features), n_dimensions = self.features.shape, self.points.shape[1]
        is_small = n_features <= min(MOST_FEATURES_PER_DIMENSION * n_dimensions, n_rows)
        return is_small and TERM_COST * self.features.nnz / n_rows + FIXED_COST < n_dimensions


def points_of(rows: Matrix | Projected) -> Matrix:
    return rows.points if isinstance(rows, Projected) else rows


def with_guesses(rows: Matrix | Projected, guesses: Integers | None) -> Matrix | Projected:
    return replace(rows, guesses=guesses) if isinstance(rows, Projected) else rows


@dataclass(frozen=True)
class _Queries:
    points: Floats
    terms: SparseRows  # the scaled features in float32, and a last one that is 1
    offsets: Floats  # a little less than each point's squared norm
    guesses: Integers

    @property
    def shape(self) -> tuple[int, ...]:
        return self.points.shape

    def __getitem__(self, rows: slice) -> Self:
        terms = self.terms.between(rows.start, rows.stop)
        return type(self)(self.points[rows], terms, self.offsets[rows], self.guesses[rows])


class ProjectedFinder:
    """With a_f the rows of the matrix, q·t = Σ_f Σ_g (x_f ‖a_f‖) cos(a_f, a_g) (x'_g ‖a_g‖).

    No cosine exceeds 1, so a row's reach Σ |x_f| ‖a_f‖ bounds the rounding, as a norm does for dense rows.
    """

    block = 2048  # queries, which share the loading of a strip

    def __init__(self, train: Projected, query: Projected) -> None:
        self.lengths = np.sqrt(squared_norms(train.matrix))
        self.unit = unit_for(max(self._reach(rows).max(initial=0) for rows in (train, query)))
        self.most_terms = max(int(np.diff(rows.features.indptr).max(initial=0)) for rows in (train, query))
        self.train, self.query = self._prepared(train), self._prepared(query)
        directions, n_features = unit_rows(train.matrix), len(train.matrix)
        cosines = np.zeros((n_features + 1, n_features + 1), np.float32)
        cosines[:-1, :-1] = directions @ directions.T
        cosines *= -2
        # With the offsets in the last row, a single product gives ‖t‖² − 2 q·t.
        self.strips = transposed_product_in_strips(self.train.terms, cosines)
        self.strips[:, -1].flat[: len(train.points)] = self.train.offsets

    def _reach(self, rows: Projected) -> Floats:
        return abs(rows.features) @ self.lengths

    def _prepared(self, rows: Projected) -> _Queries:
        scaled = rows.features.copy()
        scaled.data *= self.unit * self.lengths[scaled.indices]
        terms = sparse.hstack([scaled, sparse.csr_array(np.ones((len(rows.points), 1)))], format="csr")
        rounding = (1 - shrink_for(2 * self.most_terms)) * self._reach(rows) ** 2
        offsets = (squared_norms(rows.points) - rounding) * self.unit**2 - UNDERFLOW
        guesses = np.empty((len(offsets), 0), np.int64) if rows.guesses is None else rows.guesses
        points = np.ascontiguousarray(rows.points)
        return _Queries(points, SparseRows.of(terms.astype(np.float32)), offsets, guesses)

    def fill(self, query: _Queries, own_rows: Integers, squared: Floats, rows: Integers) -> None:
        bounds = query.terms, self.strips, query.offsets, self.unit**2
        select_projected(*bounds, query.points, self.train.points, own_rows, query.guesses, squared, rows)
