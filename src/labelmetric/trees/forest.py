"""Regression forests as plain arrays, and the leaves that rows reach in them."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Matrix, dense
from labelmetric._utils.bits import lowest_bit
from labelmetric._utils.jit import kernel
from labelmetric.trees.growing import LEAF, SortedColumns, grow

BLOCK = 512


class PlainForest:
    """The nodes of all trees in one set of arrays, which outlive scikit-learn's tree format.

    The constructor copies a fitted regression forest of scikit-learn, and `bagged` grows one from data.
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
        n_outputs = trees[0].n_outputs if with_values else 0
        self.value = np.vstack([tree.value[:, :n_outputs, 0] for tree in trees])
        self.value[self.children[:, 0] != LEAF] = 0  # never read, and zeros compress

    @classmethod
    def grown(
        cls, columns: SortedColumns, target: Floats, counts: Integers, per_split: int, seed: int
    ) -> Self:
        """One tree for each row of `counts`, which says how often each training row was drawn for it.

        A node takes the best split among `per_split` random features, and tries more if all of those are
        constant in it, as Weka and scikit-learn do. Trees grow until their leaves are pure.
        """
        forest = cls.__new__(cls)
        arrays = grow(*columns.arrays, np.ascontiguousarray(target), counts, per_split, seed)
        # Copies let go of the room that was kept for the largest possible trees.
        forest.roots, forest.children, forest.feature, forest.threshold, forest.value = map(np.copy, arrays)
        return forest

    @classmethod
    def bagged(
        cls, columns: SortedColumns, target: Floats, n_trees: int, per_split: int, rng: np.random.Generator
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
                        leaves[tree, 64 * word + lowest_bit(bits)] = node
                        bits &= bits - one
                top -= 1
                continue
            tested, cut = np.uint64(feature[node]), threshold[node]
            zeros_go_right, any_stay, any_part = cut < 0, np.uint64(0), np.uint64(0)
            for word in range(n_words):
                bits, parting = members[top, word] & nonzero[tested, word], np.uint64(0)
                while bits:
                    place = lowest_bit(bits)
                    parting |= np.uint64((X[64 * word + place, tested] > cut) != zeros_go_right) << np.uint64(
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
