"""Folds by group and by time, and `cross_validate` among a user's other code."""

import numpy as np
import pandas as pd
import pytest
from helpers import labelmetric, toy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score

import labelmetric as lm
from labelmetric.datasets.grouping import Grouping, numbered_groups
from labelmetric.evaluation.folds import assign_folds, time_folds

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
some_values = st.lists(st.integers(0, 12), min_size=1, max_size=60)


def frame_of(n_rows=90):
    X, Y = toy(n_rows, 3, 3)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(n_rows), "D")
    columns = pd.DataFrame(X).add_prefix("x").assign(shop=[f"s{row % 9}" for row in range(n_rows)], day=days)
    return columns.join(pd.DataFrame(Y).add_prefix("y"))


@given(groups=some_values, n_folds=st.integers(2, 5), seed=st.integers(0, 9))
def test_a_group_is_in_one_fold_and_every_fold_has_one(groups, n_folds, seed):
    arguments = np.zeros((len(groups), 2)), Grouping(numbered_groups(groups)), n_folds, seed
    if len(set(groups)) < n_folds:
        with pytest.raises(lm.InputError, match="are fewer than"):
            assign_folds(*arguments)
        return
    folds = assign_folds(*arguments)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert np.ptp(np.bincount(folds, minlength=n_folds)) <= np.bincount(groups).max()
    assert set(folds) == set(range(n_folds))


@given(times=some_values, n_folds=st.integers(2, 5))
def test_a_fold_trains_on_all_earlier_rows_and_no_others(times, n_folds):
    times = np.array(times)
    grouping = Grouping(np.arange(len(times)), times)
    if len(set(times)) <= n_folds:
        with pytest.raises(lm.InputError, match="times are too few"):
            time_folds(grouping, n_folds)
        return
    tested, trained = time_folds(grouping, n_folds)
    assert trained.any(axis=1).all()
    assert_array_equal(trained, [times < times[rows].min() for rows in tested])
    assert_array_equal(tested.sum(axis=0), ~trained[0])


@pytest.mark.parametrize(
    "splitter", [KFold(3, shuffle=True, random_state=0), TimeSeriesSplit(3), GroupKFold(3)], ids=str
)
def test_a_splitter_gives_scikit_learns_scores(splitter):
    data = lm.load(frame_of(), -3, group="shop" if isinstance(splitter, GroupKFold) else None, drop="day")
    ours = lm.cross_validate({"knn": lm.KNN(3)}, data, splitter, measures=["micro_f1"])
    assert_allclose(
        ours.value,
        cross_val_score(lm.KNN(3), data.X, data.Y, groups=data.groups, cv=splitter, scoring="f1_micro"),
    )


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y %H:%M", "%Y%m%d", "%Y/%m/%d", "%d %b %Y"]
)
def test_dates_of_any_usual_form_give_the_same_order(form):
    frame = frame_of()
    data = lm.load(frame.assign(day=frame.day.dt.strftime(form)), -3, time="day")
    assert_array_equal(np.argsort(data.times), np.argsort(frame.day))
    assert "day" not in data.feature_names


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["01/02/2024", "02/01/2024"], "could start with the day or the month"),
        (["2024-01-31", "soon"], "row 2: 'soon' in column 'day' is no time"),
        (["2024-01-31", ""], "row 2: '' in column 'day' is no time"),
    ],
)
def test_a_doubtful_time_is_refused(days, message):
    with pytest.raises(lm.InputError, match=message):
        lm.load(pd.DataFrame({"x": [0.5, 1.5], "day": days, "tags": ["a", "b"]}), time="day")


@pytest.mark.scenario
@pytest.mark.parametrize(("option", "column"), [("group", "shop"), ("time", "day")])
def test_compare_splits_as_cross_validate_does(folder, option, column):
    frame_of().to_csv("a.csv", index=False)
    options = f"--labels -3 --{option} {column} --folds 5 --learners original --classifiers knn --cores 1"
    assert f"--{option} {column}" in labelmetric(folder, "compare", "a.csv", *options.split()).stdout
    scores = pd.read_csv("results/compare/scores.csv").query("classifier == 'knn' and measure == 'macro_f1'")
    data = lm.load("a.csv", -3, **{option: column})
    ours = lm.cross_validate({"knn": lm.KNN()}, data, 5, name="a.csv", measures=["macro_f1"])
    assert_allclose(ours.value, scores.value)


def test_cross_validate_leaves_the_global_generator_alone():
    np.random.seed(5)
    lm.cross_validate({"knn": lm.KNN(3)}, lm.load(frame_of(), -3), 2, stratify=True)
    assert np.random.random() == np.random.RandomState(5).random()


def test_measures_of_one_name_are_all_kept():
    data, measures = lm.load(frame_of(), -3), [lambda *_: 1.0, lambda *_: 2.0]
    found = lm.cross_validate({"knn": lm.KNN(3)}, data, 2, measures=measures)
    assert found.groupby("measure").value.mean().to_dict() == {"<lambda>": 1, "<lambda>_2": 2}
    named = lm.cross_validate({"knn": lm.KNN(3)}, data, 2, measures=dict(zip("ab", measures, strict=True)))
    assert list(named.measure) == ["a", "b"] * 2
