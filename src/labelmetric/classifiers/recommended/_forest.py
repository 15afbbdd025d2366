"""A random forest whose leaves hold training rows, so that its size does not grow with the labels."""

from typing import ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix, dense
from labelmetric._utils.threads import in_parallel
from labelmetric.classifiers.recommended._calibration import share_logit
from labelmetric.classifiers.recommended._member import Member, OutputOfRows, TrainingOutput
from labelmetric.features._scaling import Scaler
from labelmetric.trees.label_forests import (
    label_projection,
    leaf_averaging,
    split_targets,
    splits_of,
    sum_over_trees,
)

N_TREES = 100
LEAF_ROWS = 3
ROW_SHARE, MOST_ROWS = 0.6, 20_000  # that one tree sees
MOST_OUTPUTS = 16  # of more labels, each tree sees its own random projection


class _TreeDraw(NamedTuple):
    """All that is random in one tree. It is drawn beforehand, so that threads cannot change it."""

    bag: Integers
    projection: Floats | None
    seed: int


class LabelForest(Member):
    """It finds the few columns that matter among many, and steps in them, which a kernel blurs."""

    array_axes: ClassVar = {"leaf_rows_": "nodes rows", "labels_": "rows labels"}

    def fit_rows(self, X: Matrix, Y: Labels, groups: Integers, rng: np.random.Generator) -> OutputOfRows:
        n_rows, n_labels = Y.shape
        self.view_ = Scaler("standard").fit(X)  # so that float32 holds columns of any unit
        self.labels_ = Y
        X = self.view_.transform(X).astype(np.float32)

        bags = [_bag(groups, rng) for _ in range(N_TREES)]
        draws = [
            _TreeDraw(bag, label_projection(n_labels, MOST_OUTPUTS, rng), int(rng.integers(2**31)))
            for bag in bags
        ]

        def grow(draw: _TreeDraw) -> tuple[BaseEstimator, Integers]:
            return _grown(X[draw.bag], split_targets(Y[draw.bag], draw.projection), draw.seed)

        trees, leaves_in_tree = zip(*in_parallel(grow, draws, "Trees"), strict=True)
        self.forest_ = splits_of(trees)
        leaves = [in_tree + root for in_tree, root in zip(leaves_in_tree, self.forest_.roots, strict=True)]
        self.leaf_rows_ = leaf_averaging(self.forest_, np.concatenate(leaves), np.concatenate(bags), n_rows)

        is_out_of_bag = np.ones((groups.max() + 1, N_TREES), bool)  # groups × trees
        for tree, bag in enumerate(bags):
            is_out_of_bag[groups[bag], tree] = False

        def out_of_bag(rows: Integers) -> TrainingOutput:
            shares = self._label_shares(X[rows], is_out_of_bag[groups[rows]])
            return TrainingOutput(shares, shares)

        return out_of_bag

    def predict(self, X: Matrix) -> Floats:
        every_tree = np.ones((X.shape[0], len(self.forest_.roots)), bool)
        return self._label_shares(self.view_.transform(X), every_tree)

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return share_logit(values, prior)

    def _label_shares(self, X: Matrix, tree_votes: Booleans) -> Floats:
        """The mean over the trees that vote on each row; `tree_votes` is rows × trees."""
        weights = tree_votes / np.maximum(tree_votes.sum(axis=1, keepdims=True), 1)
        return dense(sum_over_trees(self.forest_, X, self.leaf_rows_, weights) @ self.labels_)


def _bag(groups: Integers, rng: np.random.Generator) -> Integers:
    """The rows of a share of the groups, so that the other groups are wholly new to the tree."""
    n_groups = int(groups.max()) + 1
    is_drawn = np.zeros(n_groups, bool)
    is_drawn[rng.choice(n_groups, min(int(ROW_SHARE * n_groups), MOST_ROWS), replace=False)] = True
    rows = np.flatnonzero(is_drawn[groups])
    return rows if len(rows) <= MOST_ROWS else np.sort(rng.choice(rows, MOST_ROWS, replace=False))


def _grown(X: Matrix, targets: Floats, seed: int) -> tuple[BaseEstimator, Integers]:
    """A tree, and the leaf of each row."""
    from sklearn.tree import DecisionTreeRegressor  # a slow import, which predicting does without

    tree = DecisionTreeRegressor(max_features="sqrt", min_samples_leaf=LEAF_ROWS, random_state=seed)
    return tree.fit(X, targets), tree.apply(X)
