"""Growing random regression trees for one target.

NJE grows 1600 full-depth trees a fit, mostly on sparse rows. Here each column is sorted once and only its
non-zero values are visited. docs/performance.md sets that beside other libraries.
"""

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric._utils.bits import bit_count
from labelmetric._utils.jit import kernel

LEAF = -1  # in place of a child


class SortedColumns:
    """The features in float32, as scikit-learn's trees see them, with each column's non-zeros in order."""

    def __init__(self, X: Matrix) -> None:
        self.shape = X.shape
        by_column = sparse.csc_array(X, dtype=np.float32)
        by_column.eliminate_zeros()
        by_column.sort_indices()
        column = np.repeat(np.arange(X.shape[1]), np.diff(by_column.indptr))
        order = np.lexsort((by_column.data, column))
        position = np.empty(len(order), np.int64)
        position[order] = np.arange(len(order))
        places = sparse.csc_array((position, by_column.indices, by_column.indptr), shape=X.shape).tocsr()
        # A bit for each feature of each row says whether it is non-zero, and the bits before it say where.
        present = np.zeros((X.shape[0], X.shape[1] // 64 + 1), np.uint64)
        row = np.repeat(np.arange(X.shape[0]), np.diff(places.indptr))
        np.bitwise_or.at(
            present, (row, places.indices // 64), np.uint64(1) << (places.indices % 64).astype(np.uint64)
        )
        sizes = np.bitwise_count(present).astype(np.int64)
        before = (np.cumsum(sizes) - sizes.ravel()).reshape(sizes.shape)
        self.arrays = (
            by_column.data[order],
            by_column.indices[order].astype(np.uint32),
            by_column.indptr.astype(np.int64),
            present,
            before,
            places.data.astype(np.uint32),
        )


@kernel
def grow(
    values: Floats,
    rows: Integers,
    starts: Integers,
    present: Integers,
    before: Integers,
    places: Integers,
    target: Floats,
    counts: Integers,
    per_split: int,
    seed: int,
) -> tuple[Integers, Integers, Integers, Floats, Floats]:
    """Grow the trees. It is one function, as numba's calls would cost as much as a small node's work."""
    n_rows, n_features = len(target), len(starts) - 1
    capacity = 2 * np.count_nonzero(counts)
    roots, children = np.empty(len(counts), np.int64), np.full((capacity, 2), LEAF, np.int32)
    feature, threshold, value = np.zeros(capacity, np.int32), np.zeros(capacity), np.zeros((capacity, 1))
    order = np.arange(n_features).astype(np.uint32)
    members, place_of = np.empty(n_rows, np.uint32), np.empty(n_rows, np.int64)
    found, best_found = np.empty(n_rows + 1, np.uint32), np.empty(n_rows + 1, np.uint32)
    pending = np.empty((n_rows + 1, 3), np.int64)  # a node, and its stretch of `members`
    sums = np.empty((n_rows + 1, 2))  # its weight, and its sum of targets
    state, n_nodes = np.uint64(seed), 0
    for tree in range(len(counts)):
        weights = counts[tree].astype(np.float64)
        weighted = weights * target
        size = 0
        for row in range(n_rows):
            members[size], place_of[row] = row, size if weights[row] else -1
            size += weights[row] > 0
        roots[tree], n_pending = n_nodes, 1
        pending[0, 0], pending[0, 1], pending[0, 2] = n_nodes, 0, size
        sums[0, 0], sums[0, 1] = weights.sum(), weighted.sum()
        n_nodes += 1
        while n_pending:
            n_pending -= 1
            node, low, high = pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2]
            weight, total = sums[n_pending, 0], sums[n_pending, 1]
            size, different = high - low, low + 1
            while different < high and target[members[different]] == target[members[low]]:
                different += 1
            best, best_count, best_weight, best_total, cut = -np.inf, 0, 0.0, 0.0, 0.0
            is_pure = different >= high
            for tried in range(0 if is_pure else n_features):
                if tried >= per_split and best > -np.inf:
                    break
                # A linear congruential generator draws the next feature, without replacement.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                drawn = tried + np.int64(((state >> np.uint64(32)) * np.uint64(n_features - tried)) >> 32)
                column = order[drawn]
                order[drawn], order[tried] = order[tried], column

                # The node's non-zeros of this column, in order: from the column, or from a small node's rows.
                count, first, last = 0, starts[column], starts[column + 1]
                sorting_steps = size * (last - first) ** 2 // (2 * n_rows**2)  # for each of the node's rows
                if size * (1 + sorting_steps) > last - first:
                    for entry in range(np.uint64(first), np.uint64(last)):
                        found[np.uint64(count)] = entry
                        count += int(np.uint64(place_of[rows[entry]] - low) < np.uint64(size))
                else:
                    word, bit = column >> np.uint32(6), np.uint64(1) << np.uint64(column & 63)
                    for member in range(np.uint64(low), np.uint64(high)):
                        bits = present[members[member], word]
                        if bits & bit:
                            earlier = bit_count(bits & (bit - np.uint64(1)))
                            place, at = places[before[members[member], word] + earlier], count
                            while at and found[at - 1] > place:
                                found[at] = found[at - 1]
                                at -= 1
                            found[at] = place
                            count += 1
                if not count:
                    continue

                # Cuts above zero are tried from the top, and the others from the bottom: zeros need no sum.
                is_better = False
                for sign, at in ((1, count - 1), (-1, 0)):
                    side_weight = side_total = 0.0
                    for taken in range(1, count + 1):
                        here = sign * values[found[at]]
                        if here < 0:
                            break
                        side_weight += weights[rows[found[at]]]
                        side_total += weighted[rows[found[at]]]
                        at -= sign
                        beside = sign * values[found[at]] if taken < count else np.float32(0)
                        beside = max(beside, 0) if count < size else beside
                        if taken < size and beside < here:
                            rest = weight - side_weight
                            gain = side_total**2 * rest + (total - side_total) ** 2 * side_weight
                            if gain > best * side_weight * rest:
                                best, is_better = gain / (side_weight * rest), True
                                best_count, best_weight, best_total = sign * taken, side_weight, side_total
                                cut = sign * (np.float64(here) + beside) / 2
                if is_better:
                    feature[node], threshold[node] = column, cut
                    for at in range(abs(best_count)):
                        best_found[at] = rows[found[count - 1 - at if best_count > 0 else at]]
            if best == -np.inf:
                value[node, 0] = total / weight
                continue

            middle = low + abs(best_count)
            for at in range(low, middle):  # the side that was summed moves to the front
                row, other = best_found[at - low], members[at]
                members[place_of[row]], place_of[other] = other, place_of[row]
                members[at], place_of[row] = row, at
            children[node, 0], children[node, 1] = n_nodes, n_nodes + 1
            summed = n_nodes + (best_count > 0)
            for child, start, stop, child_weight, child_total in (
                (2 * n_nodes + 1 - summed, middle, high, weight - best_weight, total - best_total),
                (summed, low, middle, best_weight, best_total),
            ):
                pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2] = child, start, stop
                sums[n_pending, 0], sums[n_pending, 1] = child_weight, child_total
                n_pending += 1
            n_nodes += 2
    return roots, children[:n_nodes], feature[:n_nodes], threshold[:n_nodes], value[:n_nodes]
