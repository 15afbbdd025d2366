"""Compiled top-k selection.

The distance of record is Σ (a_j − b_j)², summed in float64 in column order, which rounds alike for dense and
sparse rows. It is computed only for the few rows that a float32 lower bound cannot rule out.
"""

from typing import Any

import numpy as np

from labelmetric._utils.arrays import Floats, Integers
from labelmetric._utils.bits import lanes_below, lowest_bit
from labelmetric._utils.jit import kernel, vector_kernel
from labelmetric._utils.products import SparseRows, sum_strip_rows

BISECTIONS = 10


@kernel
def largest_magnitude(values: Floats) -> float:
    """max |value|, or NaN if there is one: without their signs, floats order as their bits do."""
    bits, largest = values.view(np.int64), 0
    for at in range(len(bits)):
        largest = max(largest, bits[at] & (2**63 - 1))
    return np.array([largest]).view(np.float64)[0]


@vector_kernel
def widened(rows: Floats, centre: Floats, factor: float) -> tuple[Floats, Floats]:
    """(rows − centre) × factor in float32 with a last column of ones, and ‖rows − centre‖²."""
    wide, norms = np.empty((len(rows), len(centre) + 1), np.float32), np.empty(len(rows))
    for row in range(len(rows)):
        total = 0.0
        for column in range(len(centre)):
            value = rows[row, column] - centre[column]
            wide[row, column] = value * factor
            total += value * value
        wide[row, -1], norms[row] = 1, total
    return wide, norms


@kernel
def _offer(distances: Floats, rows: Integers, distance: float, row: int) -> None:
    """Keep the smallest (distance, row) pairs in order: ties go to the lower row."""
    at = len(rows)
    while at > 0 and (distance < distances[at - 1] or (distance == distances[at - 1] and row < rows[at - 1])):
        at -= 1
        if at + 1 < len(rows):
            distances[at + 1], rows[at + 1] = distances[at], rows[at]
    if at < len(rows):
        distances[at], rows[at] = distance, row


@kernel
def _group_minima(bounds: Floats, minima: Floats) -> None:
    """minima[g] = min(bounds[g::groups]), in one SIMD pass."""
    groups = len(minima)
    whole = len(bounds) - len(bounds) % (4 * groups)
    parts = bounds[:whole].reshape(whole // (4 * groups), 4, groups)  # four at a time: five times faster
    minima[:] = np.inf
    for at in range(len(parts)):
        for group in range(groups):
            first = min(parts[at, 0, group], parts[at, 1, group])
            minima[group] = min(minima[group], first, min(parts[at, 2, group], parts[at, 3, group]))
    for start in range(whole, len(bounds), groups):
        for group in range(min(groups, len(bounds) - start)):
            minima[group] = min(minima[group], bounds[start + group])


@kernel
def _level_of_k(values: Floats, k: int) -> np.float32:
    """A level that k values reach, and few more. Bisection runs in SIMD lanes; sorting would branch."""
    low, high = values[0], np.float32(-np.inf)
    for start in range(k):  # each of k disjoint parts has a value at or below `high`
        least = values[start]
        for at in range(start + k, len(values), k):
            least = min(least, values[at])
        low, high = min(low, least), max(high, least)
    for _ in range(BISECTIONS):
        middle, count = low + np.float32(0.5) * (high - low), np.int32(0)
        for at in range(len(values)):
            count = np.int32(count + (values[at] <= middle))
        low, high = (middle if count < k else low), (high if count < k else middle)
        if count == k:
            break
    return high


@kernel
def _shortlist(bounds: Floats, minima: Floats, low: float, high: float, found: Integers) -> Integers:
    """Positions with low < bound ≤ high, looking only in the groups that can hold one."""
    groups, n_groups, count = found[len(bounds) + 1 :], 0, 0
    if high > low:
        for group in range(len(minima)):
            groups[np.uint64(n_groups)] = group
            n_groups += minima[group] <= high
        for group in groups[:n_groups]:
            position = np.uint64(group)
            while position < np.uint64(len(bounds)):
                found[np.uint64(count)] = position
                count += (bounds[position] > low) & (bounds[position] <= high)
                position += np.uint64(len(minima))
    return found[:count]


@kernel
def _workspace(width: int, k: int) -> tuple[Floats, Integers]:
    groups = max(64, 32 * ((4 * k) // 32), 32 * int(np.sqrt(width) / 10))
    return np.empty(groups, np.float32), np.empty(width + groups + 2, np.int64)


@kernel
def _dense_distances(query: Floats, train: Floats, rows: Integers, out: Floats) -> None:
    """Four rows at a time, as each sum must wait for its own last term."""
    last = len(rows) - 1
    for at in range(0, len(rows), 4):
        a, b, c, d = rows[at], rows[min(at + 1, last)], rows[min(at + 2, last)], rows[min(at + 3, last)]
        to_a = to_b = to_c = to_d = 0.0
        for column in range(len(query)):
            to_a += (query[column] - train[a, column]) ** 2
            to_b += (query[column] - train[b, column]) ** 2
            to_c += (query[column] - train[c, column]) ** 2
            to_d += (query[column] - train[d, column]) ** 2
        out[at], out[at + 1], out[at + 2], out[at + 3] = to_a, to_b, to_c, to_d


@kernel
def _sparse_distance(first: Any, i: int, second: Any, j: int) -> float:
    a_values, a_columns, a_starts = first
    b_values, b_columns, b_starts = second
    a, a_end, b, b_end = a_starts[i], a_starts[i + 1], b_starts[j], b_starts[j + 1]
    total = 0.0
    while a < a_end and b < b_end:
        in_a, in_b = a_columns[a] <= b_columns[b], b_columns[b] <= a_columns[a]
        # Each side counts only if it has the lower column. Products with booleans spare the branches.
        total += (a_values[a] * in_a - b_values[b] * in_b) ** 2
        a += in_a
        b += in_b
    for rest in range(a, a_end):
        total += a_values[rest] ** 2
    for rest in range(b, b_end):
        total += b_values[rest] ** 2
    return total


@kernel
def select_dense(
    bounds: Floats,
    offsets: Floats,
    scale: float,
    query: Floats,
    train: Floats,
    first_row: int,
    own_rows: Integers,
    distances: Floats,
    rows: Integers,
) -> None:
    """Merge a tile of training rows into each query's best. bounds + offset ≤ scale × distance."""
    minima, found = _workspace(bounds.shape[1], rows.shape[1])
    exact, tile_rows = np.empty(bounds.shape[1] + 3), train[first_row:]
    for i in range(len(query)):
        tile, best_distances, best_rows = bounds[i][: len(tile_rows)], distances[i], rows[i]
        if 0 <= own_rows[i] - first_row < len(tile):
            tile[own_rows[i] - first_row] = np.inf
        _group_minima(tile, minima)
        # The first sweep takes the k most promising rows; the second, any that could still beat them.
        low, high = -np.inf, _level_of_k(minima, rows.shape[1])
        for _ in range(2):
            high = min(high, distances[i, -1] * scale - offsets[i])
            positions = _shortlist(tile, minima, low, high, found)
            _dense_distances(query[i], tile_rows, positions, exact)
            for at in range(len(positions)):
                if first_row + positions[at] != own_rows[i]:
                    _offer(best_distances, best_rows, exact[at], first_row + positions[at])
            low, high = high, np.inf


@kernel
def select_projected(
    terms: SparseRows,
    strips: Floats,
    offsets: Floats,
    scale: float,
    query: Floats,
    train: Floats,
    own_rows: Integers,
    guesses: Integers,
    distances: Floats,
    rows: Integers,
) -> None:
    """terms × strips + offset ≤ scale × distance. All queries pass a strip while it is in the cache.

    Good `guesses` of a query's neighbours rule out most rows from the start.
    """
    exact, bounds = np.empty(guesses.shape[1] + 3), np.empty((1, strips.shape[2]), np.float32)
    levels, k = np.empty(len(query), np.float32), rows.shape[1]
    for i in range(len(query)):
        _dense_distances(query[i], train, guesses[i], exact)
        for at in range(guesses.shape[1]):
            _offer(distances[i], rows[i], exact[at], guesses[i, at])
        levels[i] = _just_above(distances[i, -1] * scale - offsets[i])
    values, columns, starts = terms
    for first in range(0, len(train), strips.shape[2]):
        strip = strips[first // strips.shape[2]]
        for i in range(len(query)):
            sum_strip_rows(bounds, 0, 0, strip, values, columns, starts[i], starts[i + 1])
            lanes = lanes_below(bounds, levels[i])
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - np.uint64(1)
                row, is_known = first + lane, first + lane == own_rows[i]
                for at in range(k):
                    is_known |= rows[i, at] == row
                if row < len(train) and not is_known and bounds[0, lane] < levels[i]:
                    distance = 0.0
                    for column in range(query.shape[1]):
                        distance += (query[i, column] - train[row, column]) ** 2
                    _offer(distances[i], rows[i], distance, row)
                    levels[i] = _just_above(distances[i, -1] * scale - offsets[i])


@kernel
def _just_above(level: float) -> np.float32:
    return np.nextafter(np.float32(level), np.float32(np.inf))


@kernel
def select_sparse(
    postings: Any,
    norms: Floats,
    offsets: Floats,
    unit: float,
    bounds_are_exact: bool,
    query: Any,
    train: Any,
    own_rows: Integers,
    distances: Floats,
    rows: Integers,
) -> None:
    """Search through an inverted index: `postings` is the CSC form of −2 × unit × train."""
    posting_values, posting_rows, posting_starts = postings
    values, columns, starts = query
    scale = unit * unit
    bounds = np.empty(len(norms), np.float32)
    minima, found = _workspace(len(norms), rows.shape[1])
    for i in range(len(rows)):
        for row in range(len(norms)):
            bounds[row] = norms[row]
        for entry in range(starts[i], starts[i + 1]):
            value = np.float32(values[entry] * unit)
            for posting in range(posting_starts[columns[entry]], posting_starts[columns[entry] + 1]):
                bounds[posting_rows[np.uint64(posting)]] += value * posting_values[np.uint64(posting)]
        if own_rows[i] >= 0:
            bounds[own_rows[i]] = np.inf
        _group_minima(bounds, minima)
        low, high = -np.inf, _level_of_k(minima, rows.shape[1])
        for _ in range(2):
            high = min(high, distances[i, -1] * scale - offsets[i])
            for row in _shortlist(bounds, minima, low, high, found):
                if row != own_rows[i] and bounds[row] <= distances[i, -1] * scale - offsets[i]:
                    if bounds_are_exact:
                        distance = (bounds[row] + offsets[i]) / scale
                    else:
                        distance = _sparse_distance(query, i, train, row)
                    _offer(distances[i], rows[i], distance, row)
            low, high = high, np.inf
