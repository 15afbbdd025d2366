"""A schema is inferred once, from each column's own cells, and from then on only applied."""

import csv
import gzip
import json
import shutil
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import labelmetric as lm
from labelmetric.cli import main
from labelmetric.datasets import limits
from labelmetric.datasets.loading import read_inputs
from labelmetric.datasets.readers import text as text_reader
from labelmetric.datasets.schema.definition import Role
from labelmetric.migrations.models import Roles, upgrade_attributes

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
CASES = ROOT / "tests/cases/tables"
WORDS = ["late", "parcel", "refund", "the", "broken", "again", "größe", "4,5", "Total", '"so"', "a;b"]
# For each kind of column: the cells of a training file, and odd ones that only new rows have.
KINDS = {
    "point": (["0.5", "12.250", "3", "", "-1.75"], ["1.234", "7,5", "NA", "1e3"]),
    "comma": (["0,5", "1.250", "12,25", "3", ""], ["12.250", "1,234", "?"]),
    "whole": (["1", "20", "300", ""], ["2.5", "true", "007"]),
    "amount": (["5 kg", "12.5 kg", "7 kg", ""], ["8", "1.250 kg"]),
    "share": (["5%", "12.5%", "70%"], ["0", ""]),
    "tick": (["x", ""], ["X", "no", "?"]),
    "flag": (["yes", "no", ""], ["TRUE", "0"]),
    "category": (["red", "green", "007", ""], ["RED", "7", "mauve", "Total", "NA"]),
    "list": (['["a", "b"]', '["b"]', "[]", '["c", "a"]'], ['["new"]', "", "a"]),
    "vector": (["[0.5, 1]", "[2, 3.25]", "[0, 0]"], ["", "[1e-3 4]"]),
}


def generated(kinds, n_rows, seed, odd=False):
    rng = np.random.default_rng(seed)
    columns = {"no": [f"r{seed}-{row}" for row in range(n_rows)]}
    for kind in kinds:
        usual, others = KINDS[kind]
        columns[kind] = (
            rng.choice(usual + others, n_rows) if odd else rng.permutation(np.resize(usual, n_rows))
        )
    columns["body"] = [" ".join(rng.choice(WORDS, 6)) for _ in range(n_rows)]
    return pd.DataFrame(columns | {"tags": rng.choice(["a", "b", "a;b", "c"], n_rows)})


def as_lines(frame, path):
    records = ({key: cell for key, cell in row.items() if cell} for row in frame.to_dict("records"))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, sep=";", index=False, quoting=csv.QUOTE_ALL),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "jsonl": as_lines,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
}
some_kinds = st.lists(st.sampled_from(sorted(KINDS)), min_size=1, max_size=5, unique=True)


def saved(frame, folder, suffix):
    WRITERS[suffix](frame, path := folder / f"table.{suffix}")
    return path


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=12)
@given(kinds=some_kinds, seed=st.integers(0, 999))
def test_a_row_is_the_same_alone_in_any_company_and_across_a_blocks_edge(
    tmp_path_factory, suffix, kinds, seed
):
    folder = tmp_path_factory.getbasetemp()
    path = saved(generated(kinds, 40, seed), folder, suffix)
    model = lm.fit(path, "tags", id="no", text="body", classifier=lm.KNN(3, weights="distance"))
    new = generated(kinds, 9, seed + 1, odd=True).drop(columns="tags")

    def read(rows, block=None):
        parts = list(read_inputs(saved(rows, folder, suffix), model, block))
        assert [name for part in parts for name in part.ids] == list(rows.no)
        return np.vstack([np.hstack([part.X, model.scores(part)]) for part in parts]), len(parts)

    together, order = read(new)[0], np.random.default_rng(seed).permutation(np.arange(27) % 9)
    assert_allclose(np.vstack([read(new[row : row + 1])[0] for row in range(9)]), together, atol=1e-9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_reader, "CHUNK_CHARACTERS", 100)
        in_blocks, n_blocks = read(new.iloc[order], block=4)
    assert_allclose(in_blocks, together[order], atol=1e-9)
    assert n_blocks > 1 or suffix == "xlsx"


@pytest.mark.parametrize("suffix", ["csv", "semicolons.csv", "tsv", "jsonl"])
@settings(max_examples=30)
@given(kinds=some_kinds, other=st.sampled_from(sorted(KINDS)), seed=st.integers(0, 999))
def test_changing_one_column_never_changes_how_another_is_read(tmp_path_factory, suffix, kinds, other, seed):
    frame, folder = generated(kinds, 40, seed), tmp_path_factory.getbasetemp()
    changed = frame.assign(body=generated([other], 40, seed + 1)[other])
    first, second = (lm.load(saved(one, folder, suffix), "tags", id="no") for one in (frame, changed))
    columns = [
        {one.name: one for one in data.schema.columns if one.name != "body"} for data in (first, second)
    ]
    assert columns[0] == columns[1]
    assert_array_equal(pd.DataFrame(second.X, columns=second.feature_names)[first.feature_names], first.X)


def test_a_schema_survives_a_model_file(folder):
    model = lm.fit(generated(sorted(KINDS), 40, 0), "tags", classifier=lm.KNN(3))
    model.save("m")
    assert lm.load_model("m").schema == model.schema
    assert {
        column.name: column.role for column in model.schema.columns if column.role is not Role.NUMBER
    } == {
        **{"no": Role.ID, "category": Role.CATEGORY, "flag": Role.FLAG, "tick": Role.FLAG},
        **{"list": Role.LIST, "vector": Role.VECTOR, "body": Role.TEXT, "tags": Role.TAGS},
    }


def test_all_but_plain_numbers_get_a_notice():
    notices = "\n".join(lm.load(generated(sorted(KINDS), 40, 0), "tags").notices)
    assert [kind for kind in KINDS if f"'{kind}'" not in notices] == ["point", "whole"]


def test_a_comment_says_nothing_of_numbers():
    assert lm.load(CASES / "decimal-from-comment/data.csv").X[0, 0] == 6.096


def test_a_model_remembers_its_decimal_mark():
    model = lm.fit(CASES / "decimal-forgotten/train.tsv")
    assert list(model.predict_table(CASES / "decimal-forgotten/new.tsv").labels) == ["dear", "dear"]


@pytest.mark.parametrize(
    ("trained", "text", "value"),
    [
        ("x,y,tags\n0.5,1,a\n", "x;y\n12,345;1\n", 12.345),  # as a German spreadsheet saves it
        ("x,y,tags\n0.5,1,a\n", 'x,y\n"12,345",1\n', 12345),
        ("x,y,tags\n0.5,1,a\n", "x\ty\n12,345\t1\n", None),
        ('x,y,tags\n"1,000.5",1,a\n', "x;y\n12,345;1\n", None),
        ("x;y;tags\n0,5;1;a\n", "x,y\n12.345,1\n", 12.345),
    ],
)
def test_a_file_that_was_saved_otherwise_is_read_rightly_or_refused(folder, trained, text, value):
    (folder / "train.csv").write_text(trained)
    (folder / "new.csv").write_text(text)
    train = lm.load("train.csv")
    if value is None:
        with pytest.raises(lm.InputError, match=r"line 2: .* --decimal"):
            lm.load("new.csv", like=train)
    assert lm.load("new.csv", like=train, decimal=None if value else ",").X[0, 0] == (value or 12.345)


@pytest.mark.parametrize("has_schema", [True, False], ids=["today's", "an earlier model"])
def test_a_blank_beside_ticks_is_0_whatever_the_other_rows_hold(has_schema):
    case = CASES / "x-blank-at-predict"
    model = lm.fit(case / "train.csv", classifier=lm.MLkNN(), scale="standard")
    if not has_schema:
        number, ticks = (feature.name for feature in model.features)
        stored = vars(model) | {
            "schema": None,
            "roles": Roles(columns=(number, ticks), units=((number, ""),)),
        }
        upgrade_attributes(stored, version=3)
        model = replace(model, schema=stored["schema"])
    assert lm.load(case / "alone.csv", like=model).X.tolist() == [[10, 0]]
    assert_array_equal(model.scores(case / "alone.csv")[0], model.scores(case / "together.csv")[0])


def test_three_letters_are_three_categories():
    assert lm.load(CASES / "three-letters/data.csv").feature_names == ["axis=N", "axis=X", "axis=Y"]


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp1253", "gbk"])
def test_a_legacy_encoding_is_refused_until_it_is_named(encoding):
    path = CASES / f"legacy-encoding/{encoding}.csv"
    with pytest.raises(lm.InputError, match=r"line 2: is not valid utf-8; .* --encoding: cp1252"):
        lm.load(path, "tags", separator=";")
    data = lm.load(path, "tags", text="body", encoding=encoding)
    assert data.text["body"] == list(pd.read_csv(path, encoding=encoding).body)
    with pytest.raises(lm.InputError, match="--encoding"):  # another file may have another
        lm.load(path, like=data)


@pytest.mark.parametrize("name", ["commas", "spaces"])
def test_the_names_of_classes_are_not_split(name):
    with pytest.raises(lm.InputError, match="could be one tag or several; give --separator"):
        lm.load(CASES / f"class-names-split/{name}.csv")
    assert len(lm.load(CASES / f"class-names-split/{name}.csv", separator=";").label_names) == 5


def test_tags_in_square_brackets():
    assert lm.load(CASES / "class-names-split/brackets.csv").label_names == ["bug", "ui"]


def test_a_running_number_is_the_id_whatever_its_name():
    frame = pd.read_csv(CASES / "running-number/sorted.csv")
    assert lm.load(frame).ids[0] == lm.load(frame.rename(columns={"ticket_no": "case"})).ids[0] == "5000"


def test_a_few_notes_among_many_rows_are_text():
    assert list(lm.load(CASES / "sparse-notes/sparse_note.csv").text) == ["notes", "body"]


def test_a_workbooks_carriage_return_is_no_text():
    assert lm.load(CASES / "xlsx-carriage-return/data.xlsx").label_names == ["a", "b", "c"]


def test_an_index_that_parquet_keeps_as_a_range_is_the_id():
    case = CASES / "parquet-range-index"
    found = lm.fit(case / "train.parquet", id="id", classifier=lm.KNN()).predict_table(case / "new.parquet")
    assert list(found.id) == list(map(str, pd.read_parquet(case / "new.parquet").index))


def test_exported_text_reads_back(folder):
    shutil.copytree(CASES / "export-text-names", folder, dirs_exist_ok=True)
    assert main(["export", "mine", "o"]) == 0
    n_labels, theirs = len(lm.load("s.csv").label_names), pd.read_csv("o/s/fold-0-train.csv")
    assert_allclose(lm.load("o/s/fold-0-train.csv", -n_labels).X, theirs.iloc[:, 1:-n_labels])


def test_a_far_cell_is_named_and_a_merge_of_empty_columns_is_ignored(folder):
    with pytest.raises(lm.InputError, match="cell XFD1048576"):
        lm.load(CASES / "xlsx-far-cell/far.xlsx")
    assert len(lm.load(CASES / "xlsx-far-cell/mergecol.xlsx").Y) == 60
    book = openpyxl.load_workbook(CASES / "xlsx-carriage-return/data.xlsx")
    book.active["A900000"] = "stray"
    book.save("a.xlsx")
    with pytest.raises(lm.InputError, match="cell A900000"):
        lm.load("a.xlsx")


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_LINES", "has 1,001 lines"), ("MOST_DENSE_CELLS", "has 2,002 dense values")],
)
def test_a_file_past_a_limit_is_refused_before_its_rows_are_read(folder, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 500)
    (folder / "a.csv.gz").write_bytes(gzip.compress(b"x,tags\n" + b"1,a\n" * 999 + b"too,many,cells\n"))
    with pytest.raises(lm.InputError, match=message):
        lm.load("a.csv.gz")


def test_keys_that_hardly_repeat_get_no_column_each(folder):
    records = [{"x": at % 7, "tags": ["a"], "meta": {f"user{at}": 1}} for at in range(2000)]
    (folder / "nested.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert lm.load("nested.jsonl").dropped == {"meta": "records"}
    (folder / "flat.jsonl").write_text("\n".join(json.dumps(one | one["meta"]) for one in records))
    with pytest.raises(lm.InputError, match="different keys that hardly repeat"):
        lm.load("flat.jsonl")


@pytest.mark.parametrize("form", ["frame", "jsonl", "arff"])
def test_a_column_with_no_name_gets_one(folder, form):
    frame = pd.DataFrame({"": [0.5, 1.5], "a": [0, 1], "b": [1, 0]})
    frame.to_json("jsonl", orient="records", lines=True)
    header = "@relation r\n@attribute '' numeric\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
    (folder / "arff").write_text(header + frame.to_csv(header=False, index=False))
    data = lm.load(frame if form == "frame" else form, ["a", "b"])
    assert (data.feature_names, data.X.tolist()) == (["Unnamed: 0"], [[0.5], [1.5]])


def test_a_pandas_category_of_numbers_stays_one():
    frame = pd.DataFrame({"zip": pd.Categorical([10115, 80331, 20095, 10115]), "tags": list("abab")})
    assert lm.load(frame).feature_names == ["zip=10115", "zip=20095", "zip=80331"]


@pytest.mark.parametrize("written", [list, ";".join, "|".join, str])
def test_a_column_of_lists_has_a_feature_for_each_item(written):
    lists = [["oak", "elm"], ["elm"], [], ["ash", "oak"], ["oak"], ["ash", "elm", "oak"]] * 2
    data = lm.load(pd.DataFrame({"wood": list(map(written, lists)), "tags": ["a", "b", "b"] * 4}))
    assert data.feature_names == ["wood=ash", "wood=elm", "wood=oak"]
    assert data.X.tolist() == [[item in one for item in ("ash", "elm", "oak")] for one in lists]


def test_embeddings_of_another_length_are_refused():
    frame = pd.DataFrame({"e": list(np.arange(8.0).reshape(4, 2) / 3), "tags": list("abab")})
    data = lm.load(frame)
    assert_array_equal(data.X, np.arange(8.0).reshape(4, 2) / 3)
    with pytest.raises(lm.InputError, match=r"row 1: .* not a list of 2 numbers"):
        lm.load(pd.DataFrame({"e": [[1.5, 2, 3]]}), like=data)


def test_a_last_row_whose_id_is_total_is_predicted(folder):
    model = lm.fit(generated(["whole"], 40, 0).drop(columns="body"), id="no", classifier=lm.KNN(3))
    (folder / "new.csv").write_text("no,whole\nfirst,1\nTotal,20\n")
    assert list(model.predict_table("new.csv").no) == ["first", "Total"]


LINES = "item_id,x,tag,when\n1,0.5,a,10\n1,0.5,b,11\n2,1.5,a,12\n2,1.5,b,13\n"


def test_lines_for_each_item_and_tag_that_differ_otherwise_are_refused(folder):
    (folder / "a.csv").write_text(LINES)
    with pytest.raises(lm.InputError, match=r"differ in 'when'\. Give that to --drop, or to --answer"):
        lm.load("a.csv")
    data = lm.load("a.csv", drop="when")
    assert (data.ids, data.Y.tolist()) == (["1", "2"], [[1, 1], [1, 1]])
    assert lm.load("a.csv", like=data).Y.tolist() == data.Y.tolist()
    assert len(lm.load("a.csv", drop="item_id").Y) == 4


def test_a_tag_with_no_answer_is_not_a_no(folder):
    answered = "item_id,x,tag,holds\n1,0.5,a,1\n1,0.5,b,0\n2,1.5,a,0\n"
    (folder / "a.csv").write_text(answered + "2,1.5,b,1\n")
    assert lm.load("a.csv", answer="holds").Y.tolist() == [[1, 0], [0, 1]]
    (folder / "a.csv").write_text(answered)
    with pytest.raises(lm.InputError, match="line 4: its item has no answer, which is not a no, for 'b'"):
        lm.load("a.csv", answer="holds")


def test_a_blank_is_no_no_beside_a_label_that_has_zeros(folder):
    (folder / "a.csv").write_text("x,a,b\n0.5,1,0\n1.5,,1\n")
    with pytest.raises(lm.InputError, match="line 3: the label 'a' is missing"):
        lm.load("a.csv")


def test_a_path_refuses_several_annotators_and_a_task_that_is_not_done():
    def task(*choices):
        return {"x": 0.5, "notes": [{"result": [{"choices": list(one)}]} for one in choices]}

    frame = pd.DataFrame([task("ab", "a"), task("b")])
    with pytest.raises(lm.InputError, match=r"row 1: .* holds several lists"):
        lm.load(frame, "notes.result.choices")
    assert lm.load(frame, "notes.0.result.choices").Y.tolist() == [[1, 1], [0, 1]]
    with pytest.raises(lm.InputError, match="row 2: the tags are missing"):
        lm.load(pd.DataFrame([task("ab"), task()]), "notes.result.choices")


def test_a_second_file_may_name_its_label_columns(folder):
    (folder / "a.csv").write_text("id,x\n7,0.5\n8,1.5\n")
    (folder / "b.csv").write_text("id,theme,who\n8,p;q,ann\n7,q,bob\n")
    data = lm.load("a.csv", ["b.csv", "theme"])
    assert (data.label_names, data.Y.tolist()) == (["p", "q"], [[0, 1], [1, 1]])


def test_tags_are_divided_as_in_training_or_where_they_are_known():
    train = lm.load(pd.DataFrame({"x": [0.5, 1.5, 2.5], "tags": ["a;b c", "b c", "d"]}))
    new = lm.load(pd.DataFrame({"x": [0.5] * 3, "tags": ["a|d", "d;e, f", "a d"]}), like=train)
    assert (new.Y.tolist(), new.unseen_labels) == ([[1, 0, 1], [0, 0, 1], [0, 0, 0]], {"e, f": 1, "a d": 1})
