"""Random regression forests for one target, as plain arrays.

NJE grows 1600 full-depth trees a fit, mostly on sparse rows. Here each column is sorted once and only its
non-zero values are visited. docs/performance.md sets that beside other libraries.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix, dense
from labelmetric._utils.jit import kernel

BLOCK = 512
LEAF = -1


class PlainForest:
    """The nodes of all trees in one set of arrays, which outlive scikit-learn's tree format.

    Parameters
    ----------
    forest : a fitted scikit-learn regression forest to copy; `grown` makes one from data.
    """

    def __init__(self, forest: Any, with_values: bool = True) -> None:
        trees = [member.tree_ for member in forest.estimators_]
        self.roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        self.children = np.vstack(
            [
                np.where(pair == LEAF, LEAF, pair + root)
                for pair, root in zip(children, self.roots, strict=True)
            ]
        )
        self.feature = np.concatenate([tree.feature for tree in trees])
        self.threshold = np.concatenate([tree.threshold for tree in trees])
        self.value = np.vstack([tree.value[:, : None if with_values else 0, 0] for tree in trees])
        self.value[self.children[:, 0] != LEAF] = 0  # never read, and zeros compress

    @classmethod
    def grown(
        cls, columns: "SortedColumns", target: Floats, counts: Integers, per_split: int, seed: int
    ) -> Self:
        """One tree for each row of `counts`, which says how often each training row was drawn for it.

        A node takes the best split among `per_split` random features, and tries more if all of those are
        constant in it, as Weka and scikit-learn do. Trees grow until their leaves are pure.
        """
        forest = cls.__new__(cls)
        forest.roots, forest.children, forest.feature, forest.threshold, forest.value = _grow(
            *columns.arrays, np.ascontiguousarray(target), counts, per_split, seed
        )
        return forest

    @classmethod
    def bagged(
        cls, columns: "SortedColumns", target: Floats, n_trees: int, per_split: int, rng: np.random.Generator
    ) -> Self:
        """Each tree on its own bootstrap sample."""
        draws = rng.integers(len(target), size=(n_trees, len(target)))
        counts = np.array([np.bincount(drawn, minlength=len(target)) for drawn in draws])
        return cls.grown(columns, target, counts, per_split, int(rng.integers(2**63)))

    def predict(self, X: Matrix) -> Floats:
        return np.vstack([_mean_values(leaves, self.value) for leaves in self._each_block(X)])

    def leaves(self, X: Matrix) -> Integers:
        """Rows × trees: the node at which each row ends."""
        return np.vstack([leaves.T for leaves in self._each_block(X)]).astype(np.intp)

    def _each_block(self, X: Matrix) -> Iterator[Integers]:
        self._require_whole(X.shape[1])
        for start in range(0, X.shape[0], BLOCK):
            block = dense(X[start : start + BLOCK]).astype(np.float32)
            yield _leaves(block, self.roots, self.children, self.feature, self.threshold)

    def _require_whole(self, n_features: int) -> None:
        """The compiled loop checks nothing, and the arrays may come from a file."""
        n_nodes, inner = len(self.feature), np.flatnonzero(self.children[:, 0] != LEAF)
        children, features = self.children[inner], self.feature[inner]
        if not (
            self.children.shape == (n_nodes, 2)
            and len(self.threshold) == len(self.value) == n_nodes
            and ((children > inner[:, None]) & (children < n_nodes)).all()
            and ((features >= 0) & (features < n_features)).all()
            and ((self.roots >= 0) & (self.roots < n_nodes)).all()
        ):
            raise ValueError("The forest's arrays do not form trees on these features.")


class SortedColumns:
    """The features in float32, as scikit-learn's trees see them, with each column's non-zeros in order."""

    def __init__(self, X: Matrix) -> None:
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
def _bit_count(bits: Any) -> Any:
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _lowest_bit(bits: Any) -> Any:
    return _bit_count(~bits & (bits - np.uint64(1)))


@kernel
def _grow(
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
            for tried in range(n_features if different < high else 0):
                if tried >= per_split and best > -np.inf:
                    break
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                drawn = tried + np.int64(((state >> np.uint64(32)) * np.uint64(n_features - tried)) >> 32)
                column = order[drawn]
                order[drawn], order[tried] = order[tried], column

                # The node's non-zeros of this column, in order: from the column, or from a small node's rows.
                count, first, last = 0, starts[column], starts[column + 1]
                if size * (1 + size * (last - first) ** 2 // (2 * n_rows**2)) > last - first:
                    for entry in range(np.uint64(first), np.uint64(last)):
                        found[np.uint64(count)] = entry
                        count += int(np.uint64(place_of[rows[entry]] - low) < np.uint64(size))
                else:
                    word, bit = column >> np.uint32(6), np.uint64(1) << np.uint64(column & 63)
                    for member in range(np.uint64(low), np.uint64(high)):
                        bits = present[members[member], word]
                        if bits & bit:
                            earlier = _bit_count(bits & (bit - np.uint64(1)))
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
                            merit = side_total**2 * rest + (total - side_total) ** 2 * side_weight
                            if merit > best * side_weight * rest:
                                best, is_better = merit / (side_weight * rest), True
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


@kernel
def _leaves(X: Floats, roots: Integers, children: Integers, feature: Integers, threshold: Floats) -> Integers:
    """Trees × rows. A node's rows are a set of bits, so that all with a zero in its feature move at once."""
    one, n_words = np.uint64(1), (len(X) + 63) // 64
    nonzero, all_rows = np.zeros((X.shape[1], n_words), np.uint64), np.zeros(n_words, np.uint64)
    for row in range(len(X)):
        word, bit = row >> 6, one << np.uint64(row & 63)
        all_rows[word] |= bit
        for column in range(X.shape[1]):
            nonzero[column, word] |= bit if X[row, column] != 0 else np.uint64(0)
    leaves = np.empty((len(roots), len(X)), np.uint64)
    nodes, members = np.empty(len(X) + 1, np.int64), np.empty((len(X) + 1, n_words), np.uint64)  # a stack
    for tree, root in enumerate(roots):
        nodes[0], members[0], top = root, all_rows, 0
        while top >= 0:
            node = nodes[top]
            if children[node, 0] == LEAF:
                for word in range(n_words):
                    bits = members[top, word]
                    while bits:
                        leaves[tree, 64 * word + _lowest_bit(bits)] = node
                        bits &= bits - one
                top -= 1
                continue
            column, cut = np.uint64(feature[node]), threshold[node]
            zeros_go_right, any_stay, any_part = cut < 0, np.uint64(0), np.uint64(0)
            for word in range(n_words):
                bits, parting = members[top, word] & nonzero[column, word], np.uint64(0)
                while bits:
                    place = _lowest_bit(bits)
                    parting |= np.uint64((X[64 * word + place, column] > cut) != zeros_go_right) << np.uint64(
                        place
                    )
                    bits &= bits - one
                members[top, word] ^= parting
                members[top + 1, word] = parting
                any_stay, any_part = any_stay | members[top, word], any_part | parting
            nodes[top], nodes[top + 1] = (
                children[node, int(zeros_go_right)],
                children[node, 1 - zeros_go_right],
            )
            if any_part and any_stay:
                top += 1
            elif any_part:
                nodes[top] = nodes[top + 1]
                for word in range(n_words):
                    members[top, word] = members[top + 1, word]
    return leaves


@kernel
def _mean_values(leaves: Integers, value: Floats) -> Floats:
    total = np.zeros((leaves.shape[1], value.shape[1]))
    for nodes in leaves:
        for row in range(len(nodes)):
            for output in range(value.shape[1]):
                total[row, output] += value[nodes[row], output]
    return total / len(leaves)
