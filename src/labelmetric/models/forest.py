"""A regression forest as plain arrays, so that a saved NJE outlives scikit-learn's tree format."""

from typing import Any

import numpy as np

from labelmetric.arrays import Floats, Matrix, dense

BLOCK = 1024
LEAF = -1


class PlainForest:
    def __init__(self, forest: Any) -> None:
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
        self.value = np.vstack([tree.value[:, :, 0] for tree in trees])
        self.value[self.children[:, 0] != LEAF] = 0  # never read, and zeros compress

    def predict(self, X: Matrix) -> Floats:
        blocks = (dense(X[start : start + BLOCK]).astype(np.float32) for start in range(0, X.shape[0], BLOCK))
        return np.vstack([self._predict_block(block) for block in blocks])

    def _predict_block(self, X: Floats) -> Floats:
        nodes = np.repeat(self.roots[:, None], len(X), axis=1)
        for _ in range(len(self.feature)):
            trees, rows = np.nonzero(self.children[nodes, 0] != LEAF)
            if not rows.size:
                break
            at = nodes[trees, rows]
            nodes[trees, rows] = self.children[
                at, (X[rows, self.feature[at]] > self.threshold[at]).astype(np.intp)
            ]
        return self.value[nodes].sum(axis=0) / len(self.roots)
