from itertools import product

import numpy as np
import oracles
import pytest
from helpers import toy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from scipy.spatial.distance import cdist, directed_hausdorff
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import labelmetric as lm
from labelmetric.classifiers.mimlsvm import hausdorff, k_medoids
from labelmetric.classifiers.mmoc import _fit_metric, margin_objective

X, Y = toy(80, q=3)
T = toy(25, seed=1)[0]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_knn_equals_scikit_learn(weights):
    query = np.vstack([T, X[:2]])  # two lie at distance 0
    expected = KNeighborsRegressor(7, weights=weights, algorithm="kd_tree").fit(X, Y).predict(query)
    assert_allclose(lm.KNN(7, weights=weights).fit(X, Y).predict_proba(query), expected)
    assert_allclose(lm.KNNRegressor(7, weights=weights).fit(X, Y).predict(query), expected)


def test_a_vote_at_the_threshold_counts():
    model = lm.KNN(weights="distance", threshold=0.3).fit(
        np.eye(10) * 0.7, np.eye(10, 2) + np.eye(10, 2, -2) + np.eye(10, 2, -4)
    )
    assert_array_equal(model.predict(np.zeros((1, 10))), [[1, 1]])


def test_mlknn_follows_the_definition_with_duplicates_and_an_absent_label():
    train, labels = np.vstack([X, X[:9]]), np.pad(np.vstack([Y, 1 - Y[:9]]), ((0, 0), (0, 1)))
    assert_allclose(lm.MLkNN(5).fit(train, labels).predict_proba(T), oracles.mlknn(train, labels, T, 5))


def test_a_vector_of_classes_gives_classes():
    assert list(lm.KNN(1).fit([[0], [1], [5]], ["a", "b", "c"]).predict([[4], [-1]])) == ["c", "a"]


def with_ones(features):
    return np.column_stack([np.ones(len(features)), features])


@pytest.mark.parametrize("n_codes", [1, 2, 3])
def test_plst_equals_svd_then_ridge(n_codes):
    signed = 2 * Y - 1
    V = np.linalg.svd(signed - signed.mean(axis=0))[2][:n_codes].T
    ridge = Ridge(0.1, fit_intercept=False).fit(with_ones(X), (signed - signed.mean(axis=0)) @ V)
    expected = signed.mean(axis=0) + ridge.predict(with_ones(T)).reshape(len(T), -1) @ V.T
    model = lm.PLST(n_codes).fit(sparse.csr_array(X), Y)
    assert_allclose(model.decision_function(T), expected)
    assert_array_equal(model.predict(T), expected > 0)


def plain_margin_objective(Q, regressed, labels, C):
    sets = np.array(list(product([0, 1], repeat=labels.shape[1])))
    slacks = [
        max(np.abs(y - other).sum() + (g - y) @ Q @ (g - y) - (g - other) @ Q @ (g - other) for other in sets)
        for g, y in zip(regressed, labels, strict=True)
    ]
    return np.trace(Q) / 2 + C * np.mean(slacks)


def test_mmoc_reaches_the_optimum_that_a_general_solver_finds():
    labels = Y[:20, :2] * 1.0
    regressed = 0.6 * labels + 0.2 + 0.3 * T[:20, :2]

    def of_factor(v):
        factor = np.array([[v[0], 0], [v[1], v[2]]])
        return plain_margin_objective(factor @ factor.T, regressed, labels, 100)

    Q = _fit_metric(regressed, labels, 100, 400)
    assert margin_objective(Q, regressed, labels, 100)[0] == pytest.approx(
        plain_margin_objective(Q, regressed, labels, 100)
    )
    assert (
        margin_objective(Q, regressed, labels, 100)[0]
        <= 1.005 * optimize.minimize(of_factor, [1, 0, 1], method="Nelder-Mead").fun
    )


def test_mmoc_decodes_by_the_published_energy():
    model = lm.MMOC(n_steps=50).fit(X, Y)
    V = model.codes_ / np.linalg.norm(model.codes_, axis=0)
    ridge = Ridge(1, fit_intercept=False).fit(with_ones(X), Y @ V)
    variances = np.mean((ridge.predict(with_ones(X)) - Y @ V) ** 2, axis=0)
    logistic = [LogisticRegression(max_iter=1000).fit(X, label).predict_log_proba(T) for label in Y.T]
    for row, (codes, predicted) in enumerate(zip(ridge.predict(with_ones(T)), model.predict(T), strict=True)):
        energies = {
            y: np.sum((y @ V - codes) ** 2 / (2 * variances))
            - sum(logistic[at][row, y[at]] for at in range(3))
            for y in product([0, 1], repeat=3)
        }
        assert tuple(predicted) == min(energies, key=energies.get)


def test_mmoc_refuses_many_labels():
    with pytest.raises(ValueError, match="12 labels at most"):
        lm.MMOC().fit(*toy(q=13))


def test_hausdorff_equals_scipy():
    bags, others = X.reshape(40, 4, 3), T[:10].reshape(5, 4, 3)
    expected = [[max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0]) for b in others] for a in bags]
    assert_allclose(hausdorff(bags, others), expected)


def test_each_medoid_is_the_centre_of_its_cluster():
    distances = cdist(X, X)
    medoids = k_medoids(distances, 5, np.random.default_rng(0))
    cluster = distances[:, medoids].argmin(axis=1)
    for at, medoid in enumerate(medoids):
        assert distances[medoid, cluster == at].sum() == pytest.approx(
            distances[cluster == at][:, cluster == at].sum(axis=1).min()
        )


def test_mimlsvm_finds_the_telling_instance_and_always_predicts_a_label():
    rng = np.random.default_rng(0)
    classes, bags = rng.integers(2, size=120), rng.normal(size=(120, 3, 2))
    bags[np.arange(120), rng.integers(3, size=120), classes] += 15
    model = lm.MIMLSVM(3, random_state=0).fit(bags[:90].reshape(90, 6), np.eye(3)[classes[:90]])
    assert_array_equal(model.predict(bags[90:].reshape(30, 6)), np.eye(3)[classes[90:]])
