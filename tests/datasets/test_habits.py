"""Habits of writing tags, missing values and benchmark files that people really have."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import toy, write_csv
from numpy.testing import assert_array_equal
from scipy import io

import labelmetric as lm
from labelmetric._utils.arrays import dense
from labelmetric.datasets import limits

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
SETS = [["red"], ["big", "red"], ["old"], [], ["big"], ["old", "red"], ["big", "old", "red"], ["red"]] * 3


def tags_of(data):
    return [sorted(np.array(data.label_names)[row > 0]) for row in dense(data.Y)]


def load(folder, name, text, **options):
    (folder / name).write_text(text)
    return lm.load(folder / name, **options)


def with_tags(cells):
    return "kg,tags\n" + "".join(f"{kg * 7 % 24}.5,{cell}\n" for kg, cell in enumerate(cells))


@pytest.mark.parametrize("word", ["none", "None", "NONE", "no tags", "(none)", "unlabeled", "-"])
def test_a_word_for_no_tag(folder, word):
    data = load(folder, "a.csv", with_tags(";".join(tags) or word for tags in SETS))
    assert tags_of(data) == SETS
    assert tags_of(load(folder, "b.csv", with_tags([word]), like=data)) == [[]]


def test_none_beside_other_tags_is_a_tag(folder):
    assert "none" in load(folder, "a.csv", with_tags(["none;red", "big", "none", "old;big"])).label_names


@pytest.mark.parametrize("form", ["{}:{}", "{}={}", "{} ({})", "{}: {}"])
def test_weights_are_no_part_of_a_tag(folder, form):
    cells = [";".join(form.format(tag, (1 + at % 9) / 10) for tag in tags) for at, tags in enumerate(SETS)]
    cells[0] += ";" + form.format("big", 0)
    assert tags_of(load(folder, "a.csv", with_tags(cells))) == SETS


def test_other_numbers_after_tags_are_refused_until_they_are_called_names(folder):
    text = with_tags(["python:3;java:8", "python:2", "java:11;python:3", "java:8"])
    with pytest.raises(lm.InputError, match=r"every tag has a number.*--separator"):
        load(folder, "a.csv", text)
    assert len(load(folder, "a.csv", text, separator=";").label_names) == 4


def test_underscores_join_tags_only_if_each_part_is_one(folder):
    assert tags_of(load(folder, "a.csv", with_tags(map("_".join, SETS)))) == SETS
    names = ["card_lost", "card_arrival", "top_up", "pin_blocked"]
    assert load(folder, "b.csv", with_tags(names * 3)).label_names == sorted(names)


def test_tags_may_run_on_past_the_last_column(folder):
    assert tags_of(load(folder, "a.csv", with_tags(map(",".join, SETS)))) == SETS


@pytest.mark.parametrize("between", ["", " ", ","])
def test_fasttext_labels_may_be_joined(folder, between):
    sets = list(filter(None, SETS))
    lines = (
        between.join(f"__label__{tag}" for tag in tags) + f" this is text {at} of many\n"
        for at, tags in enumerate(sets)
    )
    data = load(folder, "a.txt", "".join(lines))
    assert (tags_of(data), data.text["text"][1]) == (sets, "this is text 1 of many")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_several_columns_of_numeric_codes_are_tags(folder, suffix):
    frame = pd.DataFrame({"kg": [1.5, 7.5, 3.5], "c1": [12, 7, 250], "c2": [7, np.nan, 12]})
    getattr(frame, f"to_{suffix}".replace("xlsx", "excel"))(f"a.{suffix}", index=False)
    with pytest.raises(lm.InputError, match="--separator"):
        lm.load(f"a.{suffix}", ["c1", "c2"])
    assert tags_of(lm.load(f"a.{suffix}", ["c1", "c2"], separator=";")) == [["12", "7"], ["7"], ["12", "250"]]


@pytest.mark.parametrize(
    ("word", "cell"), [("Unknown", "Unknown"), ("unknown", " UNKNOWN"), ("-999", "-999.0")]
)
def test_a_word_for_a_missing_value_is_remembered(folder, word, cell):
    text = with_tags(map(";".join, SETS)).replace("\n7.5,", f"\n{cell},")
    data = load(folder, "a.csv", text, missing=word)
    assert (data.X.shape, np.flatnonzero(np.isnan(data.X)).tolist()) == ((24, 1), [1])
    lm.fit(data, classifier="knn").save("m")
    assert_array_equal(lm.load("a.csv", like=lm.load_model("m")).X, data.X)


def test_a_word_among_numbers_names_the_option(folder):
    with pytest.raises(lm.InputError, match=r"line 3.*--missing"):
        load(folder, "a.csv", with_tags(map(";".join, SETS)).replace("\n7.5,", "\nUnknown,"))


@pytest.mark.parametrize(
    ("declared", "cells", "expected"),
    [
        ("a,a/x,b,b/y", ["a/x", "a@b/y"], [["a", "a/x"], ["a", "b", "b/y"]]),
        ("root/a,root/b,a/x,b/x", ["x", "b"], [["a", "b", "x"], ["b"]]),
    ],
    ids=["tree", "graph"],
)
def test_a_label_of_clus_implies_its_ancestors(folder, declared, cells, expected):
    header = f"@RELATION r\n@ATTRIBUTE kg numeric\n@ATTRIBUTE class hierarchical {declared}\n@DATA\n"
    assert tags_of(load(folder, "a.arff", f"{header}1.5,{cells[0]}\n2.5,{cells[1]}\n")) == expected
    with pytest.raises(lm.InputError, match=r"line 5.*not declared"):
        load(folder, "a.arff", f"{header}1.5,z\n")


def test_keel_names_its_outputs_wherever_they_stand(folder):
    header = "@relation r\n@attribute p {0, 1}\n@attribute kg real[0.0, 9.0]\n@attribute q {0, 1}\n"
    data = load(folder, "a.dat", f"{header}@inputs kg\n@outputs p, q\n@data\n1, 2.5, 0\n1, <null>, 1\n")
    assert tags_of(data) == [["p"], ["p", "q"]]
    assert_array_equal(data.X, [[2.5], [np.nan]])


def test_a_matlab_matrix_of_any_name_is_taken_beside_its_parts(folder):
    X, Y = toy(30)
    io.savemat("a.mat", {"genes": X, "genes_train": X[:20], "genes_test": X[20:], "target": Y.T})
    assert_array_equal(lm.load("a.mat").X, X)


def test_matlab_version_4(folder):
    X, Y = toy(30)
    io.savemat("a.mat", {"X": X, "Y": Y.astype(float)}, format="4")
    data = lm.load("a.mat")
    assert_array_equal(np.c_[data.X, dense(data.Y)], np.c_[X, Y])


def test_json_on_one_line_may_pass_the_limit_of_a_line(folder, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", 100)
    text = json.dumps([{"kg": kg * 7 % 24 + 0.5, "tags": tags} for kg, tags in enumerate(SETS)])
    assert tags_of(load(folder, "a.json", text)) == SETS


def test_a_workbooks_escapes_are_read_as_excel_shows_them(folder):
    tags = ["late_x0020_fee", "_xD83D__xDE00_", "a_x005F_x0020_b"]
    pd.DataFrame({"order_x0020_size": [1.5, 7.5, 3.5], "tags": tags}).to_excel("a.xlsx", index=False)
    data = lm.load("a.xlsx", separator=";")
    assert (data.feature_names, tags_of(data)) == (["order size"], [["late fee"], ["😀"], ["a_x0020_b"]])


class Witness(lm.KNN):
    seen = []  # noqa: RUF012

    def fit(self, X, Y):
        self.seen.append(sorted(X[:, 0]))
        return super().fit(X, Y)


def test_the_xc_repositorys_lists_are_folds(folder):
    X, Y = toy(12)
    data = lm.load(write_csv("a.csv", X, Y))
    trained, tested = np.array([[1, 2, 3, 4, 5], [12, 9, 8, 7, 3]]), np.array([[6, 7, 8], [1, 2, 4]])
    np.savetxt("a_trSplit.txt", trained.T, "%d")
    np.savetxt("a_tstSplit.txt", tested.T, "%d")
    scores = lm.cross_validate({"knn": Witness(1)}, data, folds="a_trSplit.txt", scale="none")
    assert sorted(set(scores.fold)) == [0, 1]
    assert Witness.seen == [sorted(data.X[rows - 1, 0]) for rows in trained]
    for rows, message in (([[0, 1]], "count from 1"), ([[13, 1]], "ends at 12"), ([[5, 1]], "also trains")):
        np.savetxt("a_tstSplit.txt", rows, "%d")
        with pytest.raises(lm.InputError, match=f"a_tstSplit.txt.*{message}"):
            lm.cross_validate({"knn": lm.KNN(1)}, data, folds="a_trSplit.txt")
