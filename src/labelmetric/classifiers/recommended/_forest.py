"""A random forest whose leaves hold training rows, so that its size does not grow with the labels."""

from types import SimpleNamespace
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix, dense
from labelmetric._utils.products import weighted_sum
from labelmetric._utils.threads import in_parallel
from labelmetric.classifiers.recommended._calibration import share_logit
from labelmetric.classifiers.recommended._member import Member, OutputOfRows, TrainingOutput
from labelmetric.features._views import View
from labelmetric.trees.forest import PlainForest

N_TREES = 100
LEAF_ROWS = 3
ROW_SHARE, MOST_ROWS = 0.6, 20_000  # that one tree sees
MOST_OUTPUTS = 16  # of more labels, each tree sees its own random projection (Joly et al., 2014)


class LabelForest(Member):
    """It finds the few columns that matter among many, and steps in them, which a kernel blurs."""

    array_axes: ClassVar = {"leaf_rows_": "nodes rows", "labels_": "rows labels"}

    def fit_rows(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> OutputOfRows:
        self.view_, self.labels_ = View("standard").fit(X), Y  # so that float32 holds columns of any unit
        X, n_rows = self.view_.transform(X).astype(np.float32), X.shape[0]
        size = min(int(ROW_SHARE * n_rows), MOST_ROWS)
        bags = np.array([np.sort(rng.choice(n_rows, size, replace=False)) for _ in range(N_TREES)])
        draws = [(bag, *_drawn(Y.shape[1], rng)) for bag in bags]
        grown = in_parallel(lambda draw: _grown(X[draw[0]], Y[draw[0]], *draw[1:]), draws, "Trees")
        trees, leaves = zip(*grown, strict=True)
        self.forest_ = PlainForest(SimpleNamespace(estimators_=trees), with_values=False)
        nodes = (np.array(leaves) + self.forest_.roots[:, None]).ravel()
        entries = 1 / np.bincount(nodes)[nodes], (nodes, bags.ravel())
        self.leaf_rows_ = sparse.csr_array(entries, shape=(len(self.forest_.feature), n_rows))
        is_unseen = np.ones((n_rows, N_TREES), bool)
        is_unseen[bags, np.arange(N_TREES)[:, None]] = False

        def out_of_bag(rows: Integers) -> TrainingOutput:
            shares = self._label_shares(X[rows], is_unseen[rows])
            return TrainingOutput(shares, shares)

        return out_of_bag

    def predict(self, X: Matrix) -> Floats:
        if self.leaf_rows_.shape[0] != len(self.forest_.feature):  # the arrays may come from a file
            raise ValueError("The forest's leaves do not fit its trees.")
        every_tree = np.ones((X.shape[0], len(self.forest_.roots)), bool)
        return self._label_shares(self.view_.transform(X), every_tree)

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        return share_logit(values, prior)

    def _label_shares(self, X: Matrix, is_asked: Booleans) -> Floats:
        weights = is_asked / np.maximum(is_asked.sum(axis=1, keepdims=True), 1)
        return dense(weighted_sum(self.leaf_rows_, self.forest_.leaves(X), weights) @ self.labels_)


def _drawn(n_labels: int, rng: np.random.Generator) -> tuple[Floats | None, int]:
    """A tree's projection of the labels, if they are many, and its seed."""
    projection = rng.normal(size=(n_labels, MOST_OUTPUTS)) if n_labels > MOST_OUTPUTS else None
    return projection, int(rng.integers(2**31))


def _grown(
    X: Matrix, Y: Labels, projection: Floats | None, seed: int
) -> tuple[DecisionTreeRegressor, Integers]:
    """A tree, and the leaf of each row."""
    tree = DecisionTreeRegressor(max_features="sqrt", min_samples_leaf=LEAF_ROWS, random_state=seed)
    return tree.fit(X, dense(Y) if projection is None else Y @ projection), tree.apply(X)
