import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from labelmetric.classifiers import _logistic
from labelmetric.classifiers._logistic import logistic_models


def drawn(seed, n_classes, density):
    rng = np.random.default_rng(seed)
    X = rng.normal(2, size=(150, 8)) * (rng.random((150, 8)) < density)
    logits = [(X - X.mean(axis=0)) @ rng.normal(size=(8, n)) + rng.gumbel(size=(150, n)) for n in n_classes]
    targets = [np.unique(one.argmax(axis=1), return_inverse=True)[1] for one in logits]
    return X, targets, rng.integers(1, 4, 150)


@settings(max_examples=15, deadline=None)
@given(
    seed=st.integers(0, 1000),
    n_classes=st.lists(st.integers(2, 5), min_size=1, max_size=4),
    C=st.sampled_from([0.1, 1, 10]),
    density=st.sampled_from([0.2, 1]),
)
def test_each_model_is_scikit_learns_on_its_own_features(seed, n_classes, C, density):
    X, targets, counts = drawn(seed, n_classes, density)
    widths = [8 - at for at in range(len(targets))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_logistic, "TOLERANCE", 1e-8)
        models = logistic_models(sparse.csr_array(X) if density < 1 else X, targets, C, counts, widths)
    for model, classes, width in zip(models, targets, widths, strict=True):
        peer = LogisticRegression(tol=1e-10, max_iter=5000).fit(X[:, :width], classes, C * counts)
        assert_allclose(model.predict_proba(X[:, :width]), peer.predict_proba(X[:, :width]), atol=5e-3)


@pytest.mark.parametrize("unit", [1, 1e6, 1e30])
def test_the_usual_tolerance_holds_in_any_unit(unit):
    X, (classes,), _ = drawn(0, [2], density=1)
    (model,) = logistic_models(X * unit, [classes], C=1 / unit**2)
    expected = LogisticRegression(tol=1e-10).fit(X, classes).predict_proba(X)
    assert_allclose(model.predict_proba(X * unit), expected, atol=0.02)


def test_a_label_that_never_varies_gets_nearly_its_one_value():
    X, _, _ = drawn(0, [], density=1)
    never, always = logistic_models(X, [np.zeros(150, int), np.ones(150, int)], C=1)
    assert never.predict_proba(X)[:, 1].max() < 1e-3 and always.predict_proba(X)[:, 1].min() > 1 - 1e-3
