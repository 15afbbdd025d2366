"""What a user gets who sets nothing: scaling, empty rows, and the rule that turns scores into labels."""

import numpy as np
import pandas as pd
import pytest
from helpers import toy, write_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import labelmetric as lm
from labelmetric.classifiers._decision import learn_rule
from labelmetric.classifiers.trivial import LabelFrequencies
from labelmetric.settings._methods import study_method
from labelmetric.settings.config import validated, with_defaults

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
TAGS = ["a", "b", "c", "d"]


def frame_of(X, Y):
    return pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(Y, columns=TAGS))


@pytest.mark.parametrize("units", [[1e5, 1, 1], [1e-4, 1, 8]])
@pytest.mark.parametrize("n_flags", [0, 60])
def test_units_change_no_neighbour(units, n_flags):
    X, Y = toy(200, 3)
    flags = np.eye(n_flags)[np.arange(200) % n_flags] if n_flags else np.empty((200, 0))
    first, second = (frame_of(np.hstack([X * own, flags]), Y) for own in (units, [7, 300, 0.02]))
    assert_allclose(*(lm.fit(rows, TAGS, classifier="knn").scores(rows) for rows in (first, second)))


def test_columns_on_one_scale_and_weights_of_words_are_left_alone():
    for X in (toy()[0], sparse.random_array((200, 300), density=0.02, rng=0).toarray()):
        assert_array_equal(sparse.csr_array(lm.Preprocessor("auto").fit_transform(X)).toarray(), X)


def topics(n_rows, seed):
    """Counts of words, of which a few tell the row's one label."""
    rng = np.random.default_rng(seed)
    X, topic = np.zeros((n_rows, 1000)), rng.integers(0, 4, n_rows)
    for row, own in zip(X, topic, strict=True):
        row[[*rng.integers(160, 1000, 8), *(40 * own + rng.integers(0, 40, 5))]] = 1
    return X, np.eye(4, dtype=int)[topic]


@pytest.mark.parametrize("form", ["counts", "text", "text and a number", "missing"])
def test_empty_rows_are_not_the_neighbours_of_the_others(form):
    X, Y = topics(400, 0)
    X[:300:15] = 0
    rows = frame_of(X, Y)
    if form == "missing":
        rows = frame_of(np.where(X.any(axis=1)[:, None], toy(400, 200)[0], np.nan), Y)
    elif form != "counts":
        words = np.array(
            ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefghij"), (1000, 6))]
        )
        rows = rows[TAGS].assign(body=[" ".join(words[row > 0]) for row in X])
    if form == "text and a number":
        rows["hours"] = toy(400)[0][:, 0]

    def share_of_empty(**options):
        model = lm.fit(rows[:300], TAGS, classifier="knn", **options)
        return np.mean(model.kneighbors(rows[300:])[1] % 15 == 0)

    assert share_of_empty() < 0.15 < 0.4 < share_of_empty(protocol="paper", scale="auto")


def test_a_row_is_forced_a_label_only_if_no_row_like_it_had_none():
    truth = np.eye(3, dtype=bool)[np.arange(300) % 3]
    scores = np.where(truth, 0.9, 0.05)
    assert learn_rule(scores, truth).at_least_one
    truth[0] = False  # a slip, which no rule would leave untagged
    assert learn_rule(scores, truth).at_least_one
    scores[0] = 0.01
    assert not learn_rule(scores, truth).at_least_one


def test_rows_like_the_few_untagged_ones_get_no_tag_unless_that_is_asked_for():
    (X, Y), (new, _) = topics(400, 0), topics(30, 1)
    X[::40, :160], Y[::40], new[:, :160] = 0, 0, 0
    assert lm.fit(frame_of(X, Y), TAGS).predict(new).any(axis=1).mean() < 0.2
    assert lm.fit(frame_of(X, Y), TAGS, at_least_one=True).predict(new).any(axis=1).all()


@pytest.mark.parametrize("classifier", ["knn", "logistic"])
def test_a_label_that_training_lacked_is_missed(classifier):
    rows = pd.DataFrame({"kg": np.arange(80) % 40 + 0.5, "tags": (["light"] * 20 + ["heavy"] * 20) * 2})
    model = lm.fit(rows, classifier=classifier)
    test = pd.DataFrame({"kg": [1, 2, 38, 39], "tags": ["light", "light;new", "heavy", "other"]})
    found = model.evaluate(test)
    assert (found.measures["recall"], found.measures["precision"]) == (3 / 5, 3 / 4)
    assert found.by_label.recall["new"] == 0 and found.measures["macro_f1"] < 0.5
    assert model.evaluate(lm.load(test, like=model).take([0, 1])).measures["recall"] == 2 / 3
    assert model.evaluate(test, known_labels_only=True).measures["recall"] == 1


def test_a_learned_rule_is_kept_whole_for_any_classifier(folder):
    ridge = {"class": "sklearn.linear_model.RidgeClassifier", "decision": "learned"}
    write_config(folder, classifiers={"ridge": ridge})
    X, Y = toy(300)
    Y[~Y.any(axis=1), 0] = 1
    lm.fit(frame_of(X, Y), TAGS, classifier="ridge").save("m")
    model = lm.load_model("m")
    scores = model.scores(X)
    assert model.rule.at_least_one and model.rule.threshold != 0
    is_top = scores == scores.max(axis=1, keepdims=True)
    assert_array_equal(model.predict(X), (scores >= model.rule.threshold) | is_top)


def test_a_powerset_predicts_only_sets_that_it_saw_and_a_chain_passes_on_what_it_predicts():
    X = toy(400, 4)[0]
    sets = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]])
    Y = sets[(X[:, :3] + toy(400, 3, seed=1)[0]).argmax(axis=1)]
    predicted = lm.fit(frame_of(X, Y), TAGS, classifier="lp").predict(X)
    assert set(map(tuple, predicted)) == set(map(tuple, sets))
    twins = lm.ClassifierChain(C=10, threshold=0.2, random_state=0).fit(X, Y[:, [1, 1]]).predict(X)
    assert_array_equal(*twins.T)


def test_only_the_papers_studies_have_their_protocol_and_no_study_overrules_a_chain():
    config = validated(with_defaults(own_file=False))
    field, commu = config.studies["field"], config.studies["commu"]
    assert (config.convention_of(commu), config.scale_of(commu, "yeast")) == ("paper", "none")
    assert config.convention_of(field) == "neutral" and config.protocol_of(field).corrects_t_test
    decisions = [study_method(config.classifiers, field, name).decision for name in ("cc", "lp", "mlknn")]
    assert decisions == ["own", "own", "learned"]


@pytest.mark.parametrize("seed", range(5))
def test_no_constant_prediction_beats_the_baseline(seed):
    rng = np.random.default_rng(seed)
    X, Y = np.zeros((50, 1)), rng.random((50, 4)) < rng.random(4)

    def micro_f1(labels):
        return lm.evaluate(Y, Y, np.broadcast_to(labels, Y.shape))["micro_f1"]

    best = max(micro_f1(np.array(labels)) for labels in np.ndindex(2, 2, 2, 2))
    assert micro_f1(LabelFrequencies().fit(X, Y).predict(X)) == pytest.approx(best)
