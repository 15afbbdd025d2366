"""NJE's forests against scikit-learn's."""

import numpy as np
import pytest
from helpers import toy
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from labelmetric.trees.forest import LEAF, PlainForest
from labelmetric.trees.growing import SortedColumns


@pytest.mark.parametrize("density", [1, 0.5, 0.05])
@pytest.mark.parametrize("seed", range(4))
def test_every_split_is_the_one_that_scikit_learn_finds_best(density, seed):
    rng = np.random.default_rng(seed)
    X = toy(150, 70, seed=seed, density=density)[0].round(1).astype(np.float32)
    target, counts = rng.normal(size=150), rng.poisson(1, size=(1, 150))
    tree = PlainForest.grown(SortedColumns(X), target, counts, 70, seed)

    def error(rows):
        return counts[0, rows] @ (target[rows] - np.average(target[rows], weights=counts[0, rows])) ** 2

    pending = [(0, np.flatnonzero(counts[0]))]
    while pending:
        node, rows = pending.pop()
        stump = DecisionTreeRegressor(max_depth=1).fit(X[rows], target[rows], counts[0, rows])
        if tree.children[node, 0] == LEAF:
            assert stump.get_depth() == 0
            assert_allclose(tree.predict(X[rows])[:, 0], stump.predict(X[rows]), atol=1e-10)
            continue
        values = X[rows, tree.feature[node]]
        right = values > tree.threshold[node]
        assert tree.threshold[node] == pytest.approx(
            (values[right].min() + values[~right].max()) / 2, abs=1e-6
        )
        best = counts[0, rows] @ (target[rows] - stump.predict(X[rows])) ** 2
        assert error(rows[right]) + error(rows[~right]) == pytest.approx(best, abs=1e-9)
        pending += zip(tree.children[node], (rows[~right], rows[right]), strict=True)


@pytest.mark.parametrize("density", [1, 0.1])
def test_a_forest_is_as_near_to_scikit_learns_as_that_is_to_its_own_with_another_seed(density):
    X, rng = toy(400, 30, density=density)[0], np.random.default_rng(0)
    target = X[:200, :3].sum(axis=1)
    counts = rng.multinomial(200, np.full(200, 1 / 200), 300)
    ours = PlainForest.grown(SortedColumns(X[:200]), target, counts, 3, 0).predict(X[200:])[:, 0]
    first, second = (
        RandomForestRegressor(300, max_features=3, random_state=seed).fit(X[:200], target).predict(X[200:])
        for seed in (0, 1)
    )
    assert np.std(ours - first) < 1.3 * np.std(second - first)


def test_a_copy_predicts_as_the_forest_and_damaged_arrays_are_refused():
    X, Y = toy()
    forest = RandomForestRegressor(5, random_state=0).fit(X, Y)
    copy = PlainForest(forest)
    assert_allclose(copy.predict(X), forest.predict(X))
    copy.children[0, 1] = 10**6
    with pytest.raises(ValueError, match="do not form trees"):
        copy.predict(X)
