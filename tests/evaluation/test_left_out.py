"""Duplicates, ids, groups and times hold in every split, and in every estimate."""

import numpy as np
import pandas as pd
import pytest
from helpers import plan, toy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import labelmetric as lm
from labelmetric._utils.arrays import label_matrix
from labelmetric.classifiers.recommended._kernel_ridge import LabelRegression
from labelmetric.classifiers.recommended._left_out import left_out_parts
from labelmetric.datasets.grouping import Grouping, duplicate_groups, held_out_and_train, numbered_groups
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.folds import drawn_folds
from labelmetric.evaluation.trials import Rows
from labelmetric.evaluation.tuning import InnerFolds

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
TAGS = ["a", "b", "c"]


def customers(n_customers, rows_each=4, seed=0, spread=0.05):
    """A customer's rows are alike, and have labels that the features tell only in part."""
    rng = np.random.default_rng(seed)
    habits, customer = rng.normal(size=(n_customers, 6)), np.arange(n_customers).repeat(rows_each)
    needs = habits[:, :3] + rng.normal(size=(n_customers, 3)) > 0.2
    rows = pd.DataFrame(habits[customer] + spread * rng.normal(size=(len(customer), 6))).add_prefix("x")
    rows[TAGS] = needs[customer].astype(int)
    return rows.assign(who=customer).sample(frac=1, random_state=seed, ignore_index=True)


def are_apart(groups, train, test):
    return not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_copies_are_found_whatever_their_storage(form):
    X = toy(50, density=0.7)[0]
    X[3, 0] = np.nan
    assert_array_equal(duplicate_groups(form(np.vstack([X, X[:5]]))), [*range(50), *range(5)])


def test_texts_are_copies_in_any_case_and_spacing_unless_they_are_stock_phrases():
    texts = [f"ticket number {at}" for at in range(30)] + ["Ticket  NUMBER 7 "] + ["thanks"] * 11
    groups = duplicate_groups(np.empty((42, 0)), [texts])
    assert groups[30] == groups[7] and len(set(groups)) == 41


def test_rows_of_a_few_categories_are_no_copies_so_a_model_still_learns_them():
    rng = np.random.default_rng(0)
    city = rng.integers(0, 80, 500)
    frame = pd.DataFrame({"city": [f"{'xyz'[at % 3] * (1 + at // 3)}" for at in city]})
    frame[TAGS] = (rng.random((80, 3)) < 0.4).astype(int)[city]
    assert not Grouping.of(lm.load(frame, TAGS)).has_shared_groups
    assert lm.fit(frame, TAGS).expected.micro_f1 > 0.95


def test_groups_ids_and_duplicates_chain_together():
    frame = (
        customers(40, rows_each=2).sort_values("who", ignore_index=True).rename(columns={"who": "user_id"})
    )
    frame.loc[2, frame.columns[:6]] = frame.iloc[0, :6]
    frame["shop"] = [*range(10, 13), *range(12, 89)]
    frame.loc[4, "shop"] = 12
    groups = Grouping.of(lm.load(frame, TAGS, group="shop")).groups
    assert groups[:8].tolist() == [0] * 6 + [1] * 2


def test_of_two_ids_that_link_everything_the_finer_one_holds():
    frame = customers(60).rename(columns={"who": "customer_id"}).assign(agent_id=np.arange(240) % 12)
    assert_array_equal(Grouping.of(lm.load(frame, TAGS)).groups, numbered_groups(frame.customer_id))


@given(seed=st.integers(0, 999), stratify=st.booleans(), timed=st.booleans())
def test_no_split_parts_a_group_or_trains_on_later_rows(seed, stratify, timed):
    rng = np.random.default_rng(seed)
    groups, (X, Y) = numbered_groups(rng.integers(0, 70, 120)), toy(120, seed=seed)
    times = rng.integers(0, 30, 120) if timed else None
    rows = Rows(X, label_matrix(Y), Grouping(groups, times))
    splits = drawn_folds(rows.Y, rows.grouping, 3, seed=seed, stratify=stratify and not timed).indices()
    for train, test in splits + InnerFolds(3, seed).splits(rows):
        assert len(train) and len(test) and are_apart(groups, train, test)
        assert not timed or times[train].max() < times[test].min()
    held_out, train = held_out_and_train(groups, 20, rng)
    assert (
        10 < len(held_out) <= 20 and len(train) == 120 - len(held_out) and are_apart(groups, train, held_out)
    )


def test_every_repeat_has_other_folds_or_is_refused():
    groups = np.arange(6).repeat(np.arange(3, 9))
    Y = np.zeros((len(groups), 2))
    assert len({fold.tobytes() for fold in drawn_folds(Y, Grouping(groups), 2, repeats=3).tested}) == 6
    with pytest.raises(lm.InputError, match="repeats"):
        drawn_folds(Y, Grouping(groups), 6, repeats=2)


@pytest.mark.parametrize(("n_landmarks", "tolerance"), [(2000, 1e-3), (79, 0.03)])
def test_the_kernels_left_out_values_equal_refitting_without_the_group(n_landmarks, tolerance):
    X, Y = toy(80, 3)
    groups = numbered_groups([*np.arange(20).repeat(3), *range(20, 40)])
    model, parts = LabelRegression(n_landmarks), left_out_parts(groups)
    left_out = model.fit_rows(X, label_matrix(Y), groups, np.random.default_rng(0))(np.arange(80)).left_out
    scaled, peer = model.view_.transform(X), KernelRidge(model.penalty_, kernel="rbf", gamma=model.gamma_)
    assert len(set(zip(groups, parts, strict=True))) == 40
    for out in (parts == 0, parts == 3, groups == 30):
        expected = peer.fit(scaled[~out], Y[~out] - model.prior_).predict(scaled[out]) + model.prior_
        assert_allclose(left_out[out], expected, atol=tolerance)


@pytest.mark.parametrize("shape", [(300, 6, 1), (300, 60, 0.08), (300, 2500, 0.01)], ids=str)
@pytest.mark.parametrize("n_landmarks", [2000, 250])
def test_copies_of_noise_teach_no_member_anything(shape, n_landmarks):
    n_rows, n_features, density = shape
    X, Y = toy(n_rows, n_features, density=density)[0], toy(n_rows, seed=1)[1][::-1]
    left_out = lm.KernelNeighbors(n_landmarks=n_landmarks).fit_left_out(
        np.tile(X, (3, 1)), np.tile(Y, (3, 1))
    )
    assert lm.evaluate(np.tile(Y, (3, 1)), left_out.sample_scores, np.tile(Y, (3, 1)))["macro_auc"] < 0.6


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("who", {"group": "who"}),
        ("customer_id", {}),
        ("who", {"id": "who"}),
        ("who", {"group": "who", "classifier": "knn"}),
    ],
)
def test_the_estimate_holds_for_new_customers(column, options):
    train, new = (customers(n, seed=n).rename(columns={"who": column}) for n in (200, 1500))
    model = lm.fit(train, TAGS, **options)
    assert model.expected.micro_f1 == pytest.approx(model.evaluate(new).measures["micro_f1"], abs=0.06)


def test_the_papers_protocol_takes_the_rows_of_an_id_one_by_one():
    train = customers(100).rename(columns={"who": "customer_id"})
    assert lm.fit(train, TAGS, protocol="paper").expected.micro_f1 > 0.95


def drifting(n_rows=600):
    """What the features mean turns as time goes by, and one feature tells the time."""
    rng = np.random.default_rng(0)
    X, day = rng.normal(size=(n_rows, 2)), np.arange(n_rows)
    angles = day[:, None] / 60 + np.arange(3)
    rows = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "version": day / 7, "day": day})
    rows[TAGS] = (X[:, :1] * np.cos(angles) + X[:, 1:] * np.sin(angles) > 0).astype(int)
    return rows


def test_with_times_the_estimate_comes_from_later_rows():
    rows = drifting()
    by_time, at_random = (lm.fit(rows, TAGS, **{option: "day"}).expected for option in ("time", "drop"))
    assert by_time.n_rows == 200 and by_time.micro_f1 < at_random.micro_f1 - 0.1


def test_with_times_no_later_label_moves_a_review():
    rows = drifting(240)
    changed = rows.copy()
    changed.loc[200:, TAGS] = rows.loc[200:, TAGS].to_numpy()[::-1]
    first, second = (lm.review(one, TAGS, time="day").mistakes.query("row <= 200") for one in (rows, changed))
    assert len(first) and first.row.min() <= 40
    pd.testing.assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True))


def test_a_review_is_not_fooled_by_a_mistake_that_was_copied():
    X = toy(400, 5)[0]
    rows = pd.DataFrame(X).add_prefix("x").assign(tags=np.where(X[:, 0] > 0, "heavy", "light"))
    wrong = X[:, 0].argmin()
    rows.loc[wrong, "tags"] = "heavy"
    mistakes = lm.review(pd.concat([rows, rows.loc[[wrong] * 3]])).mistakes
    assert set(mistakes.row[:8]) == {wrong + 1, 401, 402, 403}


class Spy(BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, Y, groups=None):
        self.seen.append(groups)
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return X


def test_a_step_of_a_pipeline_that_takes_groups_gets_them():
    data = lm.load(customers(30), TAGS, group="who")
    lm.cross_validate({"mine": make_pipeline(StandardScaler(), Spy(), lm.KNN())}, data, 3)
    assert [set(np.bincount(groups)) for groups in Spy.seen] == [{4}] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": KFold(3), "groups": np.arange(60) % 20}, "tests a group that it trains on"),
        ({"folds": np.arange(60) % 3, "times": np.arange(60)}, "trains on later rows"),
        ({"folds": KFold(3), "stratify": True}, "need a number of folds"),
        ({"times": np.arange(60), "stratify": True}, "draws nothing"),
        ({"convention": "papers"}, "did you mean 'paper'"),
    ],
)
def test_an_argument_that_cannot_hold_is_refused(arguments, message):
    with pytest.raises(lm.InputError, match=message):
        lm.cross_validate({"knn": lm.KNN()}, lm.load(customers(15), TAGS, drop="who"), **arguments)


@pytest.mark.parametrize("protocol", ["careful", "paper"])
def test_a_study_keeps_duplicates_together_unless_it_names_the_papers_protocol(folder, protocol):
    rows = customers(40, spread=0)
    rows.drop(columns="who").to_csv("a.csv", index=False)
    study = {"datasets": ["a"], "learners": ["original"], "protocol": protocol}
    planned = plan(
        {"run": ["s"], "studies": {"s": study}, "datasets": {"a": {"path": "a.csv", "labels": TAGS}}}
    )
    data = planned.datasets["a"]
    for path in (data.receipt, *data.inputs.values()):
        planned.jobs[path].run_here()
    experiment = Experiment(*data.inputs.values())
    assert are_apart(rows.who.to_numpy(), *experiment.indices(0)) == (protocol == "careful")
    assert experiment.split(0, {})[0].grouping.has_shared_groups == (protocol == "careful")
