"""The recommended model: its forest and SVMs, its thresholds, and its memory on many labels."""

import tracemalloc

import numpy as np
import pytest
from helpers import toy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import labelmetric as lm
from labelmetric._utils import arrays
from labelmetric._utils.arrays import dense, label_matrix, largest
from labelmetric.classifiers._decision import NEVER, label_thresholds
from labelmetric.classifiers.recommended import _calibration, _forest, _linear_svms, _margins, _svm_solver
from labelmetric.datasets.schema.definition import Feature


def tagged_words(n_rows, n_labels, n_words, seed=0):
    """Each label has a word, which most of its rows use, and later labels are rarer."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, n_labels + 1)
    rows, labels = np.repeat(np.arange(n_rows), 2), rng.choice(n_labels, 2 * n_rows, p=shares / shares.sum())
    Y = sparse.csr_array((np.ones(len(rows)), (rows, labels)), shape=(n_rows, n_labels)).sign()
    words = sparse.csr_array((rng.random(len(rows)) < 0.8, (rows, labels % n_words)), shape=(n_rows, n_words))
    return words + sparse.random_array(words.shape, density=5 / n_words, rng=rng, format="csr"), Y


def test_the_forest_equals_the_mean_of_its_trees(monkeypatch):
    (X, Y), T, grown, grow = toy(60), toy(20, seed=1)[0], [], _forest._grown

    def kept_tree(rows, *others):
        tree, leaves = grow(rows, *others)
        grown.append((tree, rows))
        return tree, leaves

    monkeypatch.setattr(_forest, "_grown", kept_tree)
    model = _forest.LabelForest()
    left_out = model.fit_rows(X, label_matrix(Y), np.arange(len(X)), np.random.default_rng(0))(
        np.arange(len(X))
    ).left_out
    assert_allclose(
        model.predict(T), np.mean([tree.predict(model.view_.transform(T)) for tree, _ in grown], 0)
    )
    for at, row in enumerate(model.view_.transform(X[:5]).astype(np.float32)):
        unseen = [tree.predict([row])[0] for tree, rows in grown if not (rows == row).all(axis=1).any()]
        assert_allclose(left_out[at], np.mean(unseen, 0))


def test_emphasis_equals_liblinear_on_scaled_features(monkeypatch):
    monkeypatch.setattr(_svm_solver, "TOLERANCE", 1e-6)
    (X, Y), rows = toy(80, 30, 3, density=0.2), np.arange(60)
    X[:, 0] = 1 + np.arange(80) % 3
    training = _linear_svms._Training(sparse.csr_array(X), rows, _linear_svms._Effort(5000))
    (weights,) = training.weights(label_matrix(Y), [0.3], np.random.default_rng(0))
    for label, y in enumerate(Y[rows].T):
        has = X[rows, 1:] != 0
        emphasis = 0.1 + np.log((y @ has + 1) / (y.mean() * has.sum(axis=0) + 1)) ** 2
        emphasis *= np.sum(X[rows, 1:] ** 2) / np.sum(X[rows, 1:] ** 2 * emphasis)
        scale = np.sqrt(np.append(1, emphasis))
        oracle = LinearSVC(C=0.3, tol=1e-8, max_iter=100_000).fit(X[rows] * scale, y)
        found = _svm_solver.margins(training.X, np.arange(60, 80), weights)[:, label]
        assert_allclose(found, oracle.decision_function(X[60:] * scale), atol=2e-3)


def test_a_usual_bias_gives_the_minimum_of_its_objective(monkeypatch):
    monkeypatch.setattr(_svm_solver, "TOLERANCE", 1e-6)
    X, Y = toy(60, 8, 2, density=0.3)
    (weights,) = _svm_solver.svm_weights(
        sparse.csr_array(X), label_matrix(Y), np.arange(60), [0.5], np.random.default_rng(0), 1, 5000, -1
    )

    def objective(w, signs):
        slack = np.maximum(0, 1 - signs * (X @ w[:-1] + w[-1]))
        return (w[:-1] @ w[:-1] + (w[-1] + 1) ** 2) / 2 + 0.5 * slack @ slack

    for found, y in zip(weights.T, Y.T, strict=True):
        assert_allclose(found, minimize(objective, np.zeros(9), (2 * y - 1,)).x, atol=2e-3)


@pytest.mark.parametrize("kept", [1, 6, 7, 128])
def test_the_highest_margins_are_exact_and_the_others_their_labels_mean(monkeypatch, kept):
    monkeypatch.setattr(_margins, "KEPT_MARGINS", kept)
    margins, rows = np.random.default_rng(0).normal(size=(40, 20)).astype(np.float32), np.arange(40)
    store = _margins.HighestMargins(*margins.shape)
    for start in range(0, 20, 8):
        store.add(rows, start, margins[:, start : start + 8])
    others = np.ma.array(margins, mask=(-margins).argsort(axis=1).argsort(axis=1) < kept)
    expected = np.where(others.mask, margins, others.mean(axis=0).filled(0))
    assert_allclose(store.output()(rows).left_out, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_largest_equals_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    values, k = rng.integers(4, size=(9, rng.integers(1, 12))).astype(float), rng.integers(1, 14)
    assert_array_equal(largest(values, k), np.argsort(-values, axis=1, kind="stable")[:, :k])


@pytest.mark.parametrize(("n_labels", "n_words"), [(3, 100), (40, 100), (3, 2500)])
def test_no_training_row_sees_its_own_labels(n_labels, n_words):
    """Labels that are pure noise must get their prior, however well a member can learn them by heart."""
    X, rng = tagged_words(500, 3, n_words)[0], np.random.default_rng(1)
    scores = lm.recommended().fit(X[:400], rng.random((400, n_labels)) < 0.3).predict_proba(X[400:])
    assert np.abs(scores - 0.3).mean() < 0.05


def test_the_forest_finds_steps_among_useless_columns():
    X = np.random.default_rng(0).normal(size=(900, 60))
    Y = np.abs(X[:, :2]) > 0.7
    whole, without = (
        f1_score(
            Y[600:], lm.KernelNeighbors(without=part).fit(X[:600], Y[:600]).predict(X[600:]), average="micro"
        )
        for part in (None, "forest")
    )
    assert whole > 0.95 > 0.8 > without


def test_label_thresholds_are_near_the_best_for_each_label():
    rng = np.random.default_rng(0)
    scores = rng.beta(0.4, [1, 5, 30, 1], (30_000, 4))
    truth = rng.random(scores.shape) < scores
    found = label_thresholds(np.split(scores, 3), np.array([True, True, True, False]))
    assert found[3] == NEVER
    for y, p, threshold in zip(truth.T[:3], scores.T, found, strict=False):
        best = max(
            2 * y[p >= cut].sum() / (y.sum() + (p >= cut).sum()) for cut in np.geomspace(0.01, 0.7, 60)
        )
        assert f1_score(y, p >= threshold) > best - 0.01


def test_each_measure_is_best_when_it_is_optimized():
    X, Y = tagged_words(3000, 30, 10)
    found = {}
    for measure in ("micro_f1", "macro_f1", "hamming_loss"):
        model = lm.recommended(measure).fit(X[:1000], Y[:1000])
        found[measure] = lm.evaluate(dense(Y[1000:]), model.predict_proba(X[1000:]), model.predict(X[1000:]))
    for measure, sign in (("micro_f1", 1), ("macro_f1", 1), ("hamming_loss", -1)):
        assert max(found, key=lambda name: sign * found[name][measure]) == measure
    assert len({one["average_precision"] for one in found.values()}) == 1


def test_the_top_labels_and_the_neighbours_do_not_depend_on_the_blocks(monkeypatch):
    X, Y = tagged_words(300, 150, 2500)
    model = lm.recommended().fit(X[:250], Y[:250])
    scores, neighbors = model.predict_proba(X[250:]), lm.nearest(model.embedding_, model.embed(X[250:]), 100)
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 1000)
    values, labels = model.predict_top(X[250:], 4)
    assert_array_equal(labels, np.argsort(-scores, axis=1, kind="stable")[:, :4])
    assert_allclose(values, -np.sort(-scores)[:, :4])
    assert_array_equal(model.kneighbors(X[250:])[1], neighbors)


@pytest.mark.scenario
@pytest.mark.parametrize(("n_words", "optimize"), [(2500, "macro_f1"), (60, "micro_f1")])
def test_many_labels_are_never_dense_for_all_rows(monkeypatch, folder, n_words, optimize):
    for module, name, value in (
        (arrays, "BLOCK_CELLS", 100_000),
        (_calibration, "MOST_CELLS", 100_000),
        (_forest, "N_TREES", 3),
        (_linear_svms, "HUGE", 0),
        (_linear_svms, "LARGE", 0),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr("labelmetric.classifiers.recommended._kernel_ridge.SEARCH_ROWS", 100)
    X, Y = tagged_words(8000, 2000, n_words)
    data = lm.Dataset(X, Y, [Feature(f"w{at}") for at in range(n_words)], list(map(str, range(2000))))
    settings = {"classifier": lm.KernelNeighbors(5, n_landmarks=50), "optimize": optimize}
    lm.fit(data.take(slice(60)), **settings)  # compiling takes memory too
    tracemalloc.start()
    table = lm.fit(data, **settings).predict_table(data, top=3, scores=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 8000 * 2000
    assert list(table.columns) == ["row", "labels", "top"]
    assert np.mean([Y[row, int(top.split(";")[0])] for row, top in enumerate(table.top)]) > 0.4


@pytest.mark.parametrize("setting", [{"optimize": "f1"}, {"without": "trees"}])
def test_an_unknown_choice_is_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be one of"):
        lm.KernelNeighbors(**setting).fit(*toy(20))
