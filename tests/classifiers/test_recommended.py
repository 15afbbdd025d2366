import numpy as np
import pytest
from helpers import YEAST, toy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.calibration import calibration_curve
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import rbf_kernel

import labelmetric as lm
from labelmetric._utils.arrays import label_matrix
from labelmetric.classifiers._decision import decide, learn_rule
from labelmetric.classifiers.recommended import _kernel_ridge as kernel_ridge
from labelmetric.classifiers.recommended._calibration import fit_blend


def test_leave_one_out_values_equal_refitting():
    X, Y = toy(50)
    model = kernel_ridge.LabelRegression()
    fitted, left_out = model.fit_rows(X, label_matrix(Y), np.arange(len(X)), np.random.default_rng(0))(
        np.arange(len(X))
    )
    scaled, centred = model.view_.transform(X), Y - model.prior_
    peer = KernelRidge(model.penalty_, kernel="rbf", gamma=model.gamma_)
    assert_allclose(fitted, peer.fit(scaled, centred).predict(scaled) + model.prior_, atol=1e-3)
    assert_allclose(model.predict(X), fitted, atol=1e-3)
    assert_allclose(
        left_out[:1], peer.fit(scaled[1:], centred[1:]).predict(scaled[:1]) + model.prior_, atol=1e-3
    )


@pytest.mark.parametrize("kept_blocks", [2, 8])
def test_nystrom_equals_ridge_on_the_whitened_kernel(monkeypatch, kept_blocks):
    monkeypatch.setattr(kernel_ridge, "KEPT_BLOCKS", kept_blocks)
    monkeypatch.setattr(kernel_ridge, "BLOCK", 32)
    X, Y = toy(100)
    model = kernel_ridge.LabelRegression(n_landmarks=20)
    fitted, left_out = model.fit_rows(X, label_matrix(Y), np.arange(len(X)), np.random.default_rng(0))(
        np.arange(len(X))
    )
    factor = np.linalg.cholesky(
        rbf_kernel(model.landmarks_, gamma=model.gamma_) + kernel_ridge.JITTER * np.eye(20)
    )
    features = np.linalg.solve(factor, rbf_kernel(model.landmarks_, model.view_.transform(X), model.gamma_)).T
    peer, centred = Ridge(model.penalty_, fit_intercept=False), Y - model.prior_
    assert_allclose(fitted, peer.fit(features, centred).predict(features) + model.prior_, atol=2e-3)
    assert_allclose(model.predict(X), fitted, atol=2e-3)
    assert_allclose(
        left_out[:1], peer.fit(features[1:], centred[1:]).predict(features[:1]) + model.prior_, atol=2e-3
    )


def test_on_yeast_it_beats_mlknn_and_is_calibrated():
    data = lm.load(YEAST, -14)
    X, Y, T, truth = data.X[:1500], data.Y[:1500], data.X[1500:], data.Y[1500:]
    model = lm.recommended().fit(X, Y)
    scores = model.predict_proba(T)
    found = lm.evaluate(truth, scores, model.predict(T))
    assert found["average_precision"] > 0.7524  # ML-kNN's, from the golden file
    assert found["micro_f1"] > 0.6317
    assert_allclose(
        *calibration_curve(truth.ravel(), scores.ravel(), n_bins=5, strategy="quantile"), atol=0.03
    )
    assert_array_equal(model.kneighbors(T[:5])[1], lm.nearest(model.embedding_, model.embed(T[:5]), 100))


@pytest.mark.parametrize("density", [0.06, 1])
def test_units_and_storage_do_not_matter(density):
    X, Y = toy(120, p=30, density=density)
    rescaled = sparse.csr_array(X * 10.0 ** np.arange(-15, 15))
    assert_allclose(
        lm.recommended().fit(rescaled, Y).predict_proba(rescaled),
        lm.recommended().fit(X, Y).predict_proba(X),
        atol=1e-3,
    )


@pytest.mark.parametrize("model", [lm.recommended(), lm.TunedLogistic(), lm.TunedExtraTrees(8)], ids=repr)
@pytest.mark.parametrize("features", [toy(5)[0], np.ones((5, 3)), np.zeros((5, 3))])
def test_tiny_or_constant_data_gives_probabilities(model, features):
    scores = model.fit(features, [[1, 0, 1], [0, 0, 1], [1, 0, 1], [0, 0, 1], [1, 0, 1]]).predict_proba(
        features
    )
    assert ((scores >= 0) & (scores <= 1)).all()
    assert (scores[:, 2] > scores[:, 1]).all()


def test_blend_equals_logistic_regression():
    X, Y = toy(300, p=2, q=1)
    peer = LogisticRegression(fit_intercept=False, tol=1e-8).fit(
        np.column_stack([np.ones(300), X]), Y.ravel()
    )
    assert_allclose(
        fit_blend([X[:, :1], X[:, 1:]], Y > 0, np.random.default_rng(0)), peer.coef_[0], atol=0.01
    )


def test_learned_threshold_is_near_the_best():
    rng = np.random.default_rng(0)
    scores = rng.beta(0.5, 3, (3000, 4))
    truth = rng.random(scores.shape) < scores
    best = max(f1_score(truth, scores >= cut, average="micro") for cut in np.arange(0.05, 0.6, 0.02))
    assert f1_score(truth, decide(scores, *learn_rule(scores, truth)), average="micro") > best - 0.005


def test_trees_baseline_equals_the_forests_own_prediction(monkeypatch):
    (X, Y), T, grown = toy(100), toy(20, seed=1)[0], []

    def kept_forest(*arguments, **settings):
        grown.append(ExtraTreesRegressor(*arguments, **settings))
        return grown[-1]

    monkeypatch.setattr("labelmetric.classifiers.baselines.ExtraTreesRegressor", kept_forest)
    model = lm.TunedExtraTrees(10).fit(X, Y)
    peer = ExtraTreesRegressor(**grown[-1].get_params()).fit(X, Y)
    assert_allclose(model.predict_proba(T), (10 * peer.predict(T) + 0.1 * Y.mean(axis=0)) / 10.1)
