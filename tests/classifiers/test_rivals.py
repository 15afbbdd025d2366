"""The field's rivals against independent versions, and the rules that a study gives them."""

import math

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, toy, write_config, write_csv
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn import multioutput
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, jaccard_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from skmultilearn.problem_transform import LabelPowerset

import labelmetric as lm
from labelmetric.classifiers._decision import learn_rule
from labelmetric.classifiers.rivals.lift import NewtonSVM, k_means
from labelmetric.cli import main
from labelmetric.evaluation.significance import bayesian_signed_rank, wilcoxon
from labelmetric.evaluation.thresholds import cardinality_threshold
from labelmetric.evaluation.trials import Rows
from labelmetric.evaluation.tuning import InnerFolds

RIVALS = [
    lm.BinaryRelevance(),
    lm.ClassifierChain(),
    lm.ECC(n_chains=3),
    lm.LabelPowerset(),
    lm.RAkEL(),
    lm.LIFT(),
    lm.ForestPerLabel(n_estimators=10),
]
BASE = LogisticRegression(tol=1e-10, max_iter=1000)
X, Y = toy(240, q=5)
X, Y, T, TRUTH = X[:160], Y[:160], X[160:], Y[160:]


def test_binary_relevance_equals_scikit_learns():
    expected = OneVsRestClassifier(BASE).fit(X, Y)
    model = lm.BinaryRelevance(BASE).fit(X, Y)
    assert_allclose(model.predict_proba(T), expected.predict_proba(T))
    assert_array_equal(model.predict(T), expected.predict(T))


def test_a_chain_equals_scikit_learns():
    model = lm.ClassifierChain(BASE, random_state=0).fit(X, Y)
    expected = multioutput.ClassifierChain(BASE, order=model.orders_[0]).fit(X, Y)
    assert_allclose(model.predict_proba(T), expected.predict_proba(T))


@pytest.mark.parametrize("base", [BASE, KNeighborsClassifier(1)], ids=["weighted", "repeated"])
def test_ecc_is_the_mean_of_scikit_learns_chains_on_bootstrap_samples(base, monkeypatch):
    samples, chain = [], lm.ECC._chain

    def recorded(self, X, Y, order, rng, counts):
        samples.append(np.repeat(np.hstack([X, Y.toarray()]), counts, axis=0))
        return chain(self, X, Y, order, rng, counts)

    monkeypatch.setattr(lm.ECC, "_chain", recorded)
    model = lm.ECC(base, n_chains=3, random_state=0).fit(X, Y)
    chains = [
        multioutput.ClassifierChain(base, order=order).fit(sample[:, :6], sample[:, 6:])
        for order, sample in zip(model.orders_, samples, strict=True)
    ]
    assert {len(sample) for sample in samples} == {len(X)} and len(np.unique(model.orders_, axis=0)) == 3
    assert_allclose(model.predict_proba(T), np.mean([one.predict_proba(T) for one in chains], 0), atol=1e-5)


def test_label_powerset_equals_scikit_multilearns():
    expected, model = LabelPowerset(clone(BASE)).fit(X, Y), lm.LabelPowerset(BASE).fit(X, Y)
    assert_array_equal(model.predict(T), expected.predict(T).toarray())
    assert_allclose(model.predict_proba(T), expected.predict_proba(T).toarray(), atol=1e-5)


def test_rakel_is_the_mean_of_scikit_multilearns_powersets():
    model, votes = lm.RAkEL(BASE, models_per_label=1.2, random_state=0).fit(X, Y), []
    for subset in model.subsets_:
        votes.append(np.full(TRUTH.shape, np.nan))
        votes[-1][:, subset] = LabelPowerset(clone(BASE)).fit(X, Y[:, subset]).predict_proba(T).toarray()
    assert np.unique(model.subsets_, axis=0).shape == (6, 3)
    assert_allclose(model.predict_proba(T), np.nanmean(votes, axis=0), atol=1e-5)


def test_lift_follows_its_definition():
    model = lm.LIFT(random_state=0).fit(X, Y)
    plain = np.zeros(TRUTH.shape)
    for label, column in enumerate(Y.T):
        count = math.ceil(0.1 * min(column.sum(), (1 - column).sum()))
        assert len(model.centres_[label]) == 2 * count
        centres = np.vstack(
            [KMeans(count, random_state=0).fit(X[column == side]).cluster_centers_ for side in (0, 1)]
        )
        plain[:, label] = LinearSVC().fit(cdist(X, centres), column).predict(cdist(T, centres))
    assert (model.predict(T) == plain).mean() > 0.93
    for shared, C in zip(model.fit_each(X, Y, [{"C": 0.1}, {"C": 9}]), (0.1, 9), strict=True):
        assert_array_equal(shared.predict_proba(T), lm.LIFT(C=C, random_state=0).fit(X, Y).predict_proba(T))


def test_our_forests_agree_with_scikit_learns():
    ours = lm.ForestPerLabel(n_estimators=300, random_state=0).fit(X, Y).predict_proba(T)
    theirs = lm.ForestPerLabel(RandomForestClassifier(300), random_state=0).fit(X, Y).predict_proba(T)
    assert np.abs(ours - theirs).mean() < 0.03


def test_in_ibk_every_row_at_the_kth_distance_votes():
    rng = np.random.default_rng(0)
    train, query, y = rng.integers(2, size=(200, 3)) * 1.0, rng.integers(3, size=(30, 3)) * 1.0, Y[:, 0]
    y = np.resize(y, 200)
    distances = cdist(query, train)
    voters = distances <= np.sort(distances, axis=1)[:, [2]]
    expected = (voters @ y + 1 / 200) / (voters.sum(axis=1) + 2 / 200)
    assert_allclose(lm.IBk(3).fit(train, y).predict_proba(query)[:, 1], expected)


@pytest.mark.parametrize("rival", RIVALS, ids=repr)
def test_a_rival_takes_sparse_rows_and_labels_that_never_vary(rival, folder):
    X, Y = toy(90, 60, density=0.08)
    Y = np.column_stack([Y, np.zeros(90, int), np.ones(90, int)])
    model = clone(rival).set_params(random_state=0)
    scores = model.fit(sparse.csr_array(X), sparse.csr_array(Y)).predict_proba(sparse.csr_array(X))
    assert_allclose(scores[:, -2:], [[0, 1]] * 90)
    assert_array_equal(model.fit(X, Y).predict_proba(X), scores)
    assert_allclose(model.predict_proba(X[:1]), scores[:1], atol=1e-7)
    fitted = lm.fit(write_csv(folder / "a.csv", *toy()), classifier=model)
    fitted.save("a.model")
    assert_array_equal(lm.load_model("a.model").predict(folder / "a.csv"), fitted.predict(folder / "a.csv"))


@pytest.mark.parametrize("rival", RIVALS, ids=repr)
def test_a_base_estimator_may_need_dense_rows(rival):
    X, Y = toy(90, 60, density=0.08)
    assert clone(rival).set_params(estimator=GaussianNB()).fit(X, Y).predict(X).shape == Y.shape


def test_subset_accuracy_and_jaccard_equal_scikit_learns():
    predicted = lm.BinaryRelevance().fit(X, Y).predict(T)
    found = lm.evaluate(TRUTH, predicted, predicted, "sklearn")
    assert found["subset_accuracy"] == accuracy_score(TRUTH, predicted)
    assert found["jaccard"] == pytest.approx(
        jaccard_score(TRUTH, predicted, average="samples", zero_division=0)
    )


def test_wilcoxon_gives_the_exact_tail():
    assert wilcoxon(np.arange(1.0, 7)) == 2 / 2**6
    assert wilcoxon(np.zeros(8)) == 1


def test_the_bayesian_test_follows_its_definition():
    differences = np.array([0.03, -0.004, 0.013, 0.002, 0.021, -0.015, 0.008, 0.017])
    values, wins = np.append(0, differences), np.zeros(3)
    sums = values[:, None] + values
    for weights in stats.dirichlet([0.5] + [1] * 8).rvs(4000, random_state=1):
        mass = np.outer(weights, weights)
        wins[
            np.argmax([mass[sums > 0.02].sum(), mass[abs(sums) <= 0.02].sum(), mass[sums < -0.02].sum()])
        ] += 1
    assert_allclose(bayesian_signed_rank(differences), wins / 4000, atol=0.03)
    assert bayesian_signed_rank(np.linspace(-0.004, 0.004, 20)).equivalent == 1
    assert bayesian_signed_rank(-0.05 - differences).worse > 0.99


def test_mekas_threshold_predicts_the_training_cardinality():
    scores = np.arange(12.0).reshape(4, 3) / 12
    assert (scores >= cardinality_threshold(scores, 1.5)).sum() == 5  # Meka cuts above the sixth
    assert cardinality_threshold(np.eye(4), 3) == 1e-5


def test_a_threshold_is_learned_for_margins_too():
    margins = 30 * TRUTH - 100 + np.random.default_rng(0).normal(scale=8, size=TRUTH.shape)
    assert -92 < learn_rule(margins, TRUTH > 0).threshold < -78


def test_inner_folds_stop_once_enough_rows_are_held_out():
    rows = Rows(*toy(900))
    assert [len(InnerFolds(3, 0, enough).splits(rows)) for enough in (300, 301, None)] == [1, 2, 3]


def test_list_shows_own_entries_and_an_unknown_name_points_to_it(folder, capsys):
    write_config(folder, datasets={"mine": {"path": "a.csv"}})
    assert main(["list"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["enron", "1,702", "1,001", "53", "text"] in lines and ["mine"] in lines
    assert {"ecc", "jaccard", "field"} <= {line[0] for line in lines if line}
    assert main(["plan", "--config", "only=[enorn]"]) == 2
    assert "did you mean 'enron'? See `labelmetric list`." in capsys.readouterr().err


@pytest.mark.parametrize("name", ["emotions", "scene", "yeast"])
def test_mlknn_equals_the_logs_of_njes_authors(name, real_file):
    train, test = (lm.load(real_file(f"nje-{name}/{name}-{side}.arff")) for side in ("train", "test"))
    scaler = lm.Preprocessor("minmax").fit(train.X)
    scores = lm.MLkNN().fit(scaler.transform(train.X), train.Y).predict_proba(scaler.transform(test.X))
    found = lm.evaluate(
        test.Y, scores, scores >= cardinality_threshold(scores, train.Y.sum(axis=1).mean()), "meka"
    )
    cells = pd.read_csv(ROOT / "src/labelmetric/papers/nje/cells.csv")
    logged = cells.query(f"dataset == 'nje-{name}' and learner == 'original' and classifier == 'mlknn'")
    assert {key: round(found[key], 3) for key in logged.measure} == dict(
        zip(logged.measure, logged["mean"], strict=True)
    )


@pytest.mark.parametrize("C", [0.1, 10])
def test_lifts_svm_is_scikit_learns(C):
    X, Y = toy(200)
    for label in Y.T:
        peer = LinearSVC(C=C, dual=False, tol=1e-10).fit(X, label)
        assert_allclose(NewtonSVM(C).fit(X, label).decision_function(X), peer.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_lifts_centres_are_scikit_learns_from_the_same_start(stored):
    X = np.maximum(toy(200)[0], 0)
    start = X[np.random.default_rng(0).choice(200, 5, replace=False)]
    peer = KMeans(5, init=start, n_init=1, tol=0).fit(X)
    assert_allclose(k_means(stored(X), 5, np.random.default_rng(0)), peer.cluster_centers_, atol=1e-9)


@pytest.mark.parametrize("rival", [lm.LIFT, lm.BinaryRelevance, lm.LabelPowerset])
@pytest.mark.parametrize("unit", [1e3, 1e7, 1e12])
def test_a_rival_learns_from_features_of_any_size(rival, unit):
    X, Y = toy(200)
    on_small, on_large = (rival(random_state=0).fit(X * by, Y).predict(X * by) for by in (1, unit))
    assert np.mean(on_large == Y) > np.mean(on_small == Y) - 0.05
