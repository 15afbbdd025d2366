"""Columns and rows that would flatter or spoil a model are left out, unless the user says otherwise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import labelmetric as lm

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")


def tickets(n_rows=120, seed=0):
    rng = np.random.default_rng(seed)
    tags = rng.choice(["billing", "login", "billing;late_fee", "outage;login"], n_rows)
    return pd.DataFrame({"hours": rng.normal(size=n_rows), "tags": tags})


ROWS = tickets()
FIRST_TAG = ROWS.tags.str.partition(";")[0]


@pytest.mark.parametrize(
    ("name", "cells", "option"),
    [
        ("entry", np.arange(120) * 10, "numbers"),
        ("entry", np.arange(120)[::-1] ** 2, "numbers"),
        ("entry", 1000 + np.random.default_rng(0).permutation(150)[:120], "numbers"),
        ("customer_id", np.arange(120) % 30, "numbers"),
        ("customer", [f"C-{at % 30:03}" for at in range(120)], "categories"),
        ("desk", "sent to the " + FIRST_TAG + " desk", "categories"),
        ("desk", FIRST_TAG.where(np.arange(120) % 2 == 0), "categories"),
        ("note", ROWS.tags.str.replace(";", " and ") + [f" case{at}" for at in range(120)], "text"),
        ("queue", pd.factorize(ROWS.tags)[0], "numbers"),
        ("is_login", ROWS.tags.str.contains("login"), "categories"),
    ],
)
def test_a_column_that_names_the_rows_or_their_labels_is_no_feature(name, cells, option):
    frame = ROWS.assign(**{name: cells})
    data = lm.load(frame, "tags")
    assert (data.feature_names, data.text) == (["hours"], {})
    assert name in " ".join(data.notices)
    kept = lm.load(frame, "tags", **{option: name})
    assert len(kept.features) + len(kept.text) == 2


@pytest.mark.parametrize(
    "cells",
    [np.random.default_rng(0).integers(0, 10**7, 120), np.sort(np.arange(120) // 2), np.arange(120) + 0.5],
    ids=["distinct by chance", "sorted with repeats", "fractions"],
)
def test_an_ordinary_number_stays(cells):
    assert lm.load(ROWS.assign(price=cells), "tags").feature_names == ["hours", "price"]


@pytest.mark.parametrize("form", ["{0},{1},{2},{3}", "{{0 {0},1 {1},2 {2},3 {3}}}"], ids=["dense", "sparse"])
@pytest.mark.parametrize(("name", "numbers"), [("entry", range(40)), ("patient_id", np.arange(40) % 20)])
def test_an_arff_file_has_ids_too(folder, form, name, numbers):
    header = f"@relation 'r: -C -2'\n@attribute {name} numeric\n@attribute x numeric\n"
    header += "@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
    lines = [form.format(number, at / 7, at % 2, 1 - at % 2) for at, number in enumerate(numbers)]
    (folder / "a.arff").write_text(header + "\n".join(lines))
    data = lm.load("a.arff")
    assert (data.feature_names, data.ids) == (["x"], list(map(str, numbers)))


def test_a_matrix_has_running_numbers_too(folder):
    X = np.column_stack([np.arange(120), ROWS.hours])
    np.savez("a.npz", X=X, Y=lm.load(ROWS).Y)
    data = lm.load("a.npz")
    assert_array_equal(data.X, X[:, 1:])
    assert_array_equal(lm.load("a.npz", like=data).X, X[:, 1:])


@pytest.mark.parametrize(
    ("others", "is_category"), [(["Europe", ""], True), (["EU", "APAC"], True), (["red", "blue"], False)]
)
def test_na_is_a_category_beside_blanks_or_other_codes(others, is_category):
    data = lm.load(ROWS.assign(region=[*others, "NA"] * 40), "tags")
    assert ("NA" in data.features[1].categories) == is_category


@pytest.mark.parametrize("blocks", [[range(80, 120)], [range(30)], [range(20, 50), range(90, 120)]], ids=str)
def test_blocks_of_untagged_rows_do_not_train(blocks):
    frame, waiting = ROWS.copy(), [row for block in blocks for row in block]
    frame.loc[[*waiting, 60, 70], "tags"] = ""
    data = lm.load(frame)
    assert_array_equal(data.row_numbers - 1, np.setdiff1d(range(120), waiting))
    assert len(lm.load(frame, untagged="keep").Y) == len(lm.load(frame, like=data).Y) == 120
    assert lm.load(frame, untagged="drop").Y.any(axis=1).all()


def test_the_latest_rows_are_a_block_in_any_order_of_the_file():
    frame = ROWS.assign(day=np.random.default_rng(1).permutation(120))
    frame.loc[frame.day >= 80, "tags"] = ""
    assert lm.load(frame, time="day").times.max() == 79


def test_a_block_in_a_file_that_is_sorted_by_its_tags_is_ambiguous():
    frame = ROWS.assign(tags=ROWS.tags.where(np.arange(120) % 4 > 0, "")).sort_values("tags")
    with pytest.raises(lm.InputError, match=r"row 1: starts a block of 30 .*--untagged keep"):
        lm.load(frame)


@given(seed=st.integers(0, 999), share=st.floats(0.01, 0.95))
def test_scattered_untagged_rows_all_stay(seed, share):
    frame = tickets(400, seed)
    frame.loc[np.random.default_rng(seed + 1).random(400) < share, "tags"] = ""
    assert len(lm.load(frame, separator=";").Y) == 400


def test_a_name_alone_makes_no_id():
    counts = np.where(np.arange(120) % 4, 0, np.arange(120) % 17)
    assert lm.load(ROWS.assign(id=counts, key=np.arange(120) % 12), "tags").feature_names == [
        "hours",
        "id",
        "key",
    ]
