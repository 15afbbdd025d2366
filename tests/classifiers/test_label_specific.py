"""LIMIC and LSMM."""

import numpy as np
import plain_label_specific as plain
import pytest
from helpers import finite_differences, plan, toy, write_csv
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA

import labelmetric as lm
from labelmetric.classifiers import limic, lsmm
from labelmetric.classifiers._label_pairs import label_pairs
from labelmetric.cli import main

X, Y = toy(40, 3, 3)
MODELS = [
    kind(vote=vote, max_iter=15, n_components=None, **more)
    for vote in ("brknn", "mlknn")
    for kind, more in (
        (lm.LIMIC, {}),
        (lm.LSMM, {"random_state": 0}),
        (lm.LSMM, {"groups": "clustered", "random_state": 0}),
    )
]


@pytest.fixture
def emotions(real_file):
    """The split of the values that the authors' code gave under Octave."""
    data = lm.load(real_file("emotions/emotions.arff"))
    train, test = np.split(np.random.default_rng(0).permutation(593), [415])
    scaled = (data.X - data.X[train].mean(axis=0)) / data.X[train].std(axis=0, ddof=1)
    return scaled[train], data.Y[train], scaled[test], data.Y[test]


def grouped(X, Y, groups, k):
    pairs = [label_pairs(X, relevant > 0, k) for relevant in Y.T]
    return [
        [own.of_anchors(of_row == at) for at in range(groups.max() + 1)]
        for own, of_row in zip(pairs, groups.T, strict=True)
    ]


@pytest.mark.parametrize(
    ("vote", "expected"),
    [("brknn", [0.1845, 0.1565, 0.8147, 0.6580]), ("mlknn", [0.1854, 0.1623, 0.8027, 0.6463])],
)
def test_limic_gives_the_values_of_its_authors_code(emotions, vote, expected):
    X, Y, queries, truth = emotions
    model = lm.LIMIC(vote, correlation_penalty=100, max_iter=500).fit(X, Y)
    assert model.n_iter_ == 359
    assert_allclose(model.objective_path_[[1, -1]], [125.689269, 2.919177], atol=1e-6, rtol=0)
    found = lm.evaluate(
        truth, model.predict_proba(queries), model.predict(queries), convention="sklearn"
    )  # their rule for ties
    names = ("hamming_loss", "ranking_loss", "average_precision", "macro_f1")
    assert_allclose([found[name] for name in names], expected, atol=5e-5)


def test_lsmm_gives_the_objectives_of_its_authors_code(emotions):
    X, Y, _, _ = emotions
    by_position = np.repeat(np.arange(len(X))[:, None] % 3, 6, axis=1)
    for groups, local, expected in ((Y, [0, 0], 1.215485), (by_position, [0.01, 0.02, 0.03], 5.049892)):
        matrices = np.array([0.25, *local * 6])[:, None, None] * np.eye(72)
        assert lsmm.objective(matrices, X, grouped(X, Y, groups, 20), 100, 0.001)[0] == pytest.approx(
            expected, abs=1e-6
        )


@given(seed=st.integers(0, 999), n_positive=st.integers(2, 10), k=st.integers(1, 12))
def test_pairs_equal_the_plain_ones_even_with_ties(seed, n_positive, k):
    rng = np.random.default_rng(seed)
    X, relevant = rng.integers(3, size=(12, 2)).astype(float), rng.permutation(12) < n_positive
    assert sorted(zip(*label_pairs(X, relevant, k), strict=True)) == sorted(
        map(tuple, plain.pairs(X, relevant, k))
    )


def test_objectives_equal_the_plain_ones_and_gradients_their_finite_differences():
    rng, listed = np.random.default_rng(0), [plain.pairs(X, relevant, 4) for relevant in Y.T]
    pairs, coupling = (
        [label_pairs(X, relevant > 0, 4) for relevant in Y.T],
        0.5 * np.eye(3) + 2 * 3 * limic.label_laplacian(Y > 0),
    )
    cases = [
        (4, lambda M: limic.objective(M, X, pairs, coupling), lambda M: plain.limic(M, X, Y, listed, 0.5, 3))
    ]
    for groups in (Y, np.repeat(np.arange(40)[:, None] % 3, 3, axis=1)):
        cases.append(
            (
                1 + 3 * (groups.max() + 1),
                lambda M, groups=groups: lsmm.objective(M, X, grouped(X, Y, groups, 4), 2, 0.1),
                lambda M, groups=groups: plain.lsmm(M, X, groups, listed, 2, 0.1),
            )
        )
    for count, ours, theirs in cases:
        point = 0.6 * rng.normal(size=(count, 3, 3))
        assert ours(point)[0] == pytest.approx(theirs(point)[0])
        assert_allclose(ours(point)[1], theirs(point)[1], atol=1e-10)
        assert_allclose(ours(point)[1], finite_differences(lambda M, ours=ours: ours(M)[0], point), atol=1e-6)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_scores_equal_the_plain_search_and_votes(model):
    labels, queries = np.column_stack([Y, np.arange(40) == 0, np.ones(40)]).astype(int), toy(7, 3, seed=1)[0]
    model.fit(X, labels)
    assert (
        (np.diff(model.objective_path_) <= 0).all() and not model.local_[3:].any() and model.local_[:3].any()
    )
    assert_allclose(model.predict_proba(queries), plain.scores(model, X, labels, queries), atol=1e-9)


def test_pca_sees_the_training_rows_only():
    X, Y = toy(60, 30, density=0.09)
    pca = PCA(0.95).fit(X[:50])
    ours = lm.LIMIC(n_components=0.95, max_iter=5).fit(sparse.csr_array(X[:50]), Y[:50])
    assert_allclose(abs(ours.train_), abs(pca.transform(X[:50])), atol=1e-9)
    assert_allclose(ours.predict_proba(X[50:])[:1], ours.predict_proba(X[50:51]))


@pytest.mark.parametrize("model", [lm.LIMIC(), lm.LSMM(n_components=None)], ids=repr)
def test_a_size_that_cannot_fit_is_refused_before_any_work(model):
    with pytest.raises(
        ValueError, match=r"needs about .* GB for 300 labels and 100000 features.*n_components"
    ):
        model.fit(sparse.eye_array(300, 100_000, format="csr"), np.eye(300))


def test_the_planner_sees_that_memory_grows_with_the_square_of_the_features():
    def megabytes(n_components):
        study = {
            "datasets": ["yeast"],
            "pairs": [["original", "lsmm"]],
            "params": {"lsmm": {"n_components": n_components}},
        }
        jobs = plan(
            {"run": ["s"], "studies": {"s": study}, "datasets": {"yeast": {"shape": [2417, 5000, 14]}}}
        ).jobs
        return max(job.megabytes for job in jobs.values())

    assert megabytes(4000) / megabytes(2000) == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("name", "model"),
    [("limic", lm.LIMIC()), ("lsmm-clustered-mlknn", lm.LSMM("clustered", vote="mlknn", random_state=0))],
)
def test_fit_saves_them(folder, name, model):
    assert main(["fit", str(write_csv(folder / "a.csv", X, Y)), "--classifier", name, "-o", "m"]) == 0
    assert_allclose(lm.load_model("m").scores(X), model.fit(X, Y).predict_proba(X), atol=1e-6)
