"""What forests over many labels share: the trees only sort rows into leaves, and labels are averaged there.

The trees hold no values, so their splits may see a few random projections of the labels in place of all
(Joly, Geurts and Wehenkel, 2014).
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense
from labelmetric._utils.products import weighted_sum
from labelmetric.trees.forest import PlainForest


def label_projection(n_labels: int, most_outputs: int, rng: np.random.Generator) -> Floats | None:
    """A random labels × `most_outputs` matrix, or None if the labels are no more than that."""
    return rng.normal(size=(n_labels, most_outputs)) if n_labels > most_outputs else None


def split_targets(Y: Labels, projection: Floats | None) -> Floats:
    """What scikit-learn's trees are fitted to. It wants a single output as a vector."""
    targets = dense(Y) if projection is None else Y @ projection
    return targets.ravel() if targets.shape[1] == 1 else targets


def splits_of(trees: Sequence[Any]) -> PlainForest:
    """A copy of fitted scikit-learn trees, without the values of their leaves."""
    return PlainForest(SimpleNamespace(estimators_=trees), with_values=False)


def leaf_averaging(forest: PlainForest, leaves: Integers, rows: Integers, n_rows: int) -> sparse.csr_array:
    """Nodes × training rows, such that its product with the labels is each leaf's mean of them.

    Each training row in `rows` lies in the node at the same place in `leaves`. `rows` is broadcast to it.
    """
    nodes, members = leaves.ravel(), np.broadcast_to(rows, leaves.shape).ravel()
    shares = 1 / np.bincount(nodes)[nodes]
    return sparse.csr_array((shares, (nodes, members)), shape=(len(forest.feature), n_rows))


def sum_over_trees(forest: PlainForest, X: Matrix, by_node: Matrix, weights: Floats | None = None) -> Matrix:
    """For each row of X, the sum of `by_node` over the leaves that it reaches. `weights` is rows × trees."""
    if by_node.shape[0] != len(forest.feature):  # the arrays may come from a file
        raise ValueError("The forest's leaves do not fit its trees.")
    return weighted_sum(by_node, forest.leaves(X), weights)
