import tracemalloc

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import labelmetric as lm
from labelmetric._utils.products import times, transposed_times
from labelmetric.neighbors import _finders
from labelmetric.neighbors import search as searching
from labelmetric.neighbors.approximate import ApproximateIndex
from labelmetric.neighbors.batch import nearest_in_batch
from labelmetric.neighbors.projected import Projected
from labelmetric.neighbors.search import search_both


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(2, 300),
    p=st.integers(1, 40),
    density=st.sampled_from([0.03, 0.5, 1]),
    whole=st.booleans(),
    scale=st.sampled_from([1, 1e-30, 0.1, 1e4, 1e30]),
    with_query=st.booleans(),
)
def test_equals_brute_force_in_either_storage(seed, n, p, density, whole, scale, with_query):
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, (n + 20, p)) if whole else rng.normal(size=(n + 20, p))
    X = X * (rng.random(X.shape) < density) * scale
    train, query, k = X[:n], X[n:] if with_query else None, int(rng.integers(1, min(n, 50)))
    expected = oracles.nearest(train, query, k)
    assert_array_equal(lm.nearest(train, query, k), expected)
    assert_array_equal(lm.nearest(sparse.coo_matrix(train), query, k), expected)


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(30, 300),
    whole=st.booleans(),
    rank=st.sampled_from([1, 3, 60]),
    scale=st.sampled_from([1, 1e-30, 1e30]),
)
def test_a_search_through_the_features_equals_one_through_the_points(seed, n, whole, rank, scale):
    rng = np.random.default_rng(seed)
    X = (1 if whole else rng.normal(size=(n + 20, 25))) * (rng.random((n + 20, 25)) < 0.1) * scale
    X = sparse.csr_array(X, dtype=float)
    matrix = rng.normal(size=(25, rank)) @ rng.normal(size=(rank, 60)) * (rng.random((25, 1)) < 0.9)
    train, query = (Projected(rows @ matrix, rows, matrix) for rows in (X[:n], X[n:]))
    assert train.is_cheaper
    among_train, found = searching.search_both(train, query, 7)
    assert_array_equal(among_train.rows, oracles.nearest(train.points, None, 7))
    assert_array_equal(found.rows, oracles.nearest(train.points, query.points, 7))


@given(seed=st.integers(0, 10**6), n=st.integers(1, 90), width=st.integers(1, 150), single=st.booleans())
def test_sparse_products_equal_scipys(seed, n, width, single):
    rng, dtype = np.random.default_rng(seed), np.float32 if single else np.float64
    X, W = (
        sparse.random_array((n, 20), density=0.2, rng=rng, dtype=dtype).tocsr(),
        rng.random((20, width), dtype),
    )
    assert_allclose(times(X, W), X @ W, rtol=4 * np.finfo(dtype).eps)
    assert_allclose(transposed_times(X, X), (X.T @ X).toarray(), rtol=1e-5)
    assert_allclose(transposed_times(X, X @ W), X.T @ (X @ W), rtol=1e-5)


def test_neighbors_in_a_batch_equal_brute_force():
    X = np.random.default_rng(0).normal(size=(50, 6))
    assert_array_equal(nearest_in_batch(X, 5), oracles.nearest(X, None, 5))


def test_differences_too_small_for_float32_still_decide():
    rng = np.random.default_rng(0)
    X = 1e6 * rng.integers(0, 2, (400, 1)) + 1e-6 * rng.normal(size=(400, 5))
    assert_array_equal(lm.nearest(X), oracles.nearest(X, None, 10))


def test_tiles_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(_finders, "TRAIN_TILE", 37)
    for finder in ("_finders.DenseFinder", "_finders.SparseFinder", "projected.ProjectedFinder"):
        monkeypatch.setattr(f"labelmetric.neighbors.{finder}.block", 50)
    X = np.random.default_rng(0).integers(0, 3, (300, 4)).astype(float)
    with threadpool_limits(2):
        found = searching.search(X, k=12)
    assert_array_equal(found.rows, oracles.nearest(X, None, 12))
    assert_allclose(found.distances, np.take_along_axis(cdist(X, X), found.rows, axis=1))


def test_memory_stays_far_below_all_pairs():
    X = np.random.default_rng(0).normal(size=(12_000, 4))
    lm.nearest(X[:20])
    tracemalloc.start()
    lm.nearest(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 * 4 / 10


@pytest.mark.parametrize(
    ("train", "query", "k", "message"),
    [
        (np.eye(3), None, 3, "k = 3 neighbours among 2 rows"),
        (np.eye(3), np.eye(2), 1, "2 features"),
        ([[np.nan], [1]], None, 1, "NaN"),
        (np.eye(2), [[np.inf, 0]], 1, "infinity"),
    ],
)
def test_bad_input_is_named(train, query, k, message):
    with pytest.raises(ValueError, match=message):
        lm.nearest(train, query, k)


def test_approximate_search_reports_its_true_recall():
    pytest.importorskip("faiss")
    train, query = np.split(np.random.default_rng(0).normal(size=(2200, 60)), [2000])
    index = ApproximateIndex(train)
    found = index.search(query, 10)
    shared = np.mean(
        [len(set(a) & set(b)) / 10 for a, b in zip(found.rows, lm.nearest(train, query), strict=True)]
    )
    assert index.recall(query, found) == pytest.approx(shared, abs=1e-3)
    assert not (index.search(None, 5).rows == np.arange(2000)[:, None]).any()


@given(seed=st.integers(0, 1000), k=st.integers(1, 12), n_guesses=st.integers(0, 15))
def test_guesses_change_no_neighbour_even_among_ties(seed, k, n_guesses):
    rng = np.random.default_rng(seed)
    X, matrix = 1.0 * (rng.random((170, 12)) < 0.2), rng.integers(-2, 3, (12, 40)).astype(float)
    points, among = X @ matrix, np.arange(150)
    guesses = np.array([rng.permutation(among[among != row])[:n_guesses] for row in range(170)])
    train, query = (
        Projected(points[rows], sparse.csr_array(X[rows]), matrix, guesses[rows])
        for rows in (slice(150), slice(150, None))
    )
    assert train.is_cheaper
    squared = ((points[:, None] - points[:150]) ** 2).sum(axis=2)
    squared[among, among] = np.inf
    found = np.vstack([one.rows for one in search_both(train, query, k)])
    assert found.tolist() == np.argsort(squared, axis=1, kind="stable")[:, :k].tolist()
