"""Tables in every format: tag cells, columns' roles, and labels that lie elsewhere."""

import csv
import io
import json
from itertools import permutations

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import ROOT
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

import labelmetric as lm
from labelmetric._utils.arrays import dense
from labelmetric.datasets.readers import text as text_reader

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
CASES = sorted((ROOT / "tests/cases/files").iterdir())
SETTLED_BY = {
    "no_header": ("--no-header", {"header": False}),
    "space_tags": ("--separator", {"separator": " "}),
    "tab_text": ("--no-header", {"header": ["id", "labels", "text"]}),
    "long_mixed": ("'taster'", {"drop": "taster"}),
    "headless_text": ("--no-header", {"header": False}),
    "studio_full": (r"path .* \.result\.value\.choices", {"labels": "annotations.result.value.choices"}),
}
REFUSED = {
    "unknown_flag": "line 3: .* leaves grill unknown",
    "unknown_in_column": "line 4: the label 'bake' is -1",
    "unknown_in_vector": "line 4: its 0/1 vector holds 'nan'",
}
TAGS, Y = [["a b", "c"], [], ["c"], ["d", "a b", "c"]], [[1, 1, 0], [0, 0, 0], [0, 1, 0], [1, 1, 1]]


def load(folder, text, name="a.csv", **options):
    (folder / name).write_text(text, encoding="utf-8")
    return lm.load(folder / name, **options)


def with_tags(folder, cells, **options):
    table = pd.DataFrame({"x": np.arange(len(cells)) + 0.5, "tags": cells})
    return load(folder, table.to_csv(index=False), **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_file_case(case):
    expected = json.loads((case / "expected.json").read_text())
    path, labels = case / expected["files"][0], expected.get("labels")
    option, options = SETTLED_BY.get(case.name, (None, {}))
    if option or case.name in REFUSED:
        with pytest.raises(lm.InputError, match=option or REFUSED[case.name]):
            lm.load(path, labels)
    if expected["Y"] is None:
        return
    data = lm.load(path, **{"labels": labels} | options)
    assert_array_equal(data.Y, expected["Y"])
    assert data.label_names == expected.get("label_names", data.label_names)
    if "X" in expected:
        assert_array_equal(dense(data.X), expected["X"])
    else:
        assert (data.X.shape, list(map(len, data.text.values()))) == ((6, 0), [6])
    assert all(name in " ".join(data.notices) for name in expected.get("dropped", ()))


PRINTERS = {
    "json": json.dumps,
    "list": str,
    "tuple": lambda tags: str(tuple(tags)),
    "set": lambda tags: str(set(tags)),
    "frozenset": lambda tags: str(frozenset(tags)),
    "numpy": lambda tags: str(np.array(tags)),
    "numpy's repr": lambda tags: repr(np.array(tags)),
    "numpy's scalars": lambda tags: str(list(np.array(tags))),
    "records": lambda tags: json.dumps([{"id": len(tag), "name": tag} for tag in tags]),
    "flags": lambda tags: json.dumps(dict.fromkeys(tags, True) | {"never": False}),
}


@pytest.mark.parametrize("printer", PRINTERS)
@given(
    rows=st.lists(
        st.lists(st.text("ab,;|'\" []{}\\é", max_size=3).map("t{}t".format), max_size=30),
        min_size=1,
        max_size=4,
    )
)
def test_a_printed_collection_gives_its_items(printer, rows):
    rows = [[" ".join(tag.split()) for tag in tags] for tags in [*rows, ["x", "y"]]]
    data = lm.load(pd.DataFrame({"x": 0.5, "tags": [PRINTERS[printer](tags) for tags in rows]}))
    assert [set(np.array(data.label_names)[row > 0]) for row in data.Y] == list(map(set, rows))


@pytest.mark.parametrize(
    "printer",
    [
        ";".join,
        ", ".join,
        "\n".join,
        lambda tags: "|".join(["", *tags, ""]),
        lambda tags: "".join(f"<{tag}>" for tag in tags),
        lambda tags: "".join(f"&lt;{tag}&gt;" for tag in tags),
        lambda tags: f"[{', '.join(tags)}]",
        lambda tags: "{" + ",".join(f'"{tag}"' if " " in tag else tag for tag in tags) + "}",
        lambda tags: f"c({json.dumps(tags)[1:-1]})" if tags else "character(0)",
    ],
)
def test_written_tags(tmp_path, printer):
    data = with_tags(tmp_path, list(map(printer, TAGS)))
    assert (data.label_names, data.Y.tolist()) == (["a b", "c", "d"], Y)


@pytest.mark.parametrize(
    "printer",
    [
        str,
        lambda row: str(np.array(row)),
        lambda row: str(np.array(row, float)),
        lambda row: str(np.array(row, bool)),
        lambda row: json.dumps(list(map(bool, row))),
        lambda row: ",".join(map(str, row)),
        lambda row: " ".join(map(str, row)),
        lambda row: "".join(map(str, row)),
    ],
)
def test_a_vector_in_a_cell(tmp_path, printer):
    data = with_tags(tmp_path, list(map(printer, Y)), label_names=["p", "q", "r"])
    assert (data.label_names, data.Y.tolist()) == (["p", "q", "r"], Y)


@pytest.mark.parametrize(
    ("cells", "options", "names"),
    [
        (["c++,c#", "a;b,c#", "c#,x", "c++,x"], {}, ["a;b", "c#", "c++", "x"]),
        (["a;b", "a,b"], {"separator": [";", ","]}, ["a", "b"]),
        (["a/b", "c"], {"separator": "/"}, ["a", "b", "c"]),
        (["deep learning", "learning"], {"separator": ";"}, ["deep learning", "learning"]),
        (["#a #b", "#c #d"], {}, ["#a", "#b", "#c", "#d"]),
        (["[bug];[ui]", "(none);[ui]"], {}, ["(none)", "[bug]", "[ui]"]),
        (["1,3", "2"], {"label_names": ["p", "q", "r"]}, ["p", "q", "r"]),
    ],
)
def test_a_column_has_one_separator(tmp_path, cells, options, names):
    assert with_tags(tmp_path, cells, **options).label_names == names


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["['a']", "['a' 'b' ... 'y' 'z']"], "line 3: .* was shortened"),
        (["['a']", "['a', 'b"], "line 3: .* does not end as one"),
        (["a", "a / b c"], "line 3: .* could be one tag or several; give --separator"),
        ([*map(" ".join, permutations("abcd", 3)), "a x,y"], "line 2: .* could be one tag or several"),
        (["[{'size': 3}]"], "line 2: .* no `name`"),
        (["[1, 0, 1]", "[0, 1]"], "line 3: its 0/1 vector has 2 values"),
    ],
)
def test_a_broken_tag_cell_is_refused(tmp_path, cells, message):
    with pytest.raises(lm.InputError, match=message):
        with_tags(tmp_path, cells)


def test_tags_may_fill_several_columns(tmp_path):
    data = load(tmp_path, "x,t1,t2\n1.5,a,b\n2.5,b,\n3.5,c,NA\n", labels=["t1", "t2"])
    assert data.Y.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]


def roles_table():
    rng, n = np.random.default_rng(0), 90
    tags = rng.choice(["a", "b", "a;b"], n)
    return pd.DataFrame(
        {
            "ref": [f"T-{at:03}" for at in range(n)],
            "user_id": [f"u{at % 30}" for at in range(n)],
            "shop": [f"s{at % 25}" for at in range(n)],
            "note": [f"the parcel came late on day {at % 40}" for at in range(n)],
            "zip": rng.choice([10115, 80331, 20095], n),
            "region": rng.choice(["EU", "NA", "APAC"], n),
            "a": ["a" in cell for cell in tags],
            "first": [cell[0] for cell in tags],
            "tags": tags,
        }
    )


def test_ids_and_columns_that_give_the_labels_away_are_no_features():
    data = lm.load(roles_table())
    assert [feature.name for feature in data.features] == ["zip", "region"]
    assert list(data.text) == ["note"]
    assert {data.dropped[name] for name in ("user_id", "shop")} == {"an id that repeats"}
    assert {data.dropped[name] for name in ("a", "first")} == {"a copy of the labels"}
    assert "region=NA" in data.feature_names
    kept = lm.load(roles_table(), categories=["shop", "first"])
    assert [feature.name for feature in kept.features] == ["shop", "zip", "region", "first"]


def test_stated_roles_win():
    data = lm.load(
        roles_table(),
        "tags",
        id="ref",
        text="shop",
        drop=["note", "first"],
        categories=["zip", "region", "user_id"],
    )
    assert {name: len(categories) for name, categories in data.features} == {
        "user_id": 30,
        "zip": 3,
        "region": 3,
    }
    assert (data.ids[0], data.text["shop"][1], np.isnan(data.X).any()) == ("T-000", "s1", False)
    with pytest.raises(lm.InputError, match="both --labels and --text"):
        lm.load(roles_table(), "tags", text="tags")
    with pytest.raises(lm.InputError, match="did you mean 'note'"):
        lm.load(roles_table(), "tags", drop="notes")


def test_codes_are_no_amounts():
    assert "12C" in lm.load(ROOT / "tests/cases/predicting/seat.csv").features[0].categories


def test_arff_strings_are_text(tmp_path):
    head = "@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute s string\n@data\n"
    data = load(tmp_path, head + "1,0,'it\\'s far too late'\n0,1,?\n", "a.arff")
    assert data.text == {"s": ["it's far too late", ""]}


@pytest.mark.parametrize(
    "labels",
    [
        "p;r\n\nq\n",
        "p,r\n\nq\n",
        "tags\np;r\n\nq\n",
        "p,q,r\n1,0,1\n0,0,0\n0,1,0\n",
        "1,0,1\n0,0,0\n0,1,0\n",
        "id,tags\n9,q\n7,p|r\n8,\n10,q\n",
        "id,tag\n7,p\n9,q\n7,r\n8,\n",
    ],
)
def test_labels_in_a_second_file(tmp_path, labels):
    (tmp_path / "y.csv").write_text(labels)
    data = load(tmp_path, "id,x\n7,1.5\n8,2.5\n9,3.5\n", labels=tmp_path / "y.csv")
    assert (data.X.tolist(), data.Y.tolist()) == ([[1.5], [2.5], [3.5]], [[1, 0, 1], [0, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize(
    ("labels", "message"),
    [("tags\np\nq\n", "labels for 2 rows"), ("id,tags\n7,p\n8,q\n", "line 4: the id '9'")],
)
def test_a_second_file_must_cover_the_rows(tmp_path, labels, message):
    (tmp_path / "y.csv").write_text(labels)
    with pytest.raises(lm.InputError, match=message):
        load(tmp_path, "id,x\n7,1.5\n8,2.5\n9,3.5\n", labels="y.csv")


def test_labels_are_never_ignored(tmp_path):
    savemat(tmp_path / "a.mat", {"X": np.eye(4), "Y": np.array(Y)})
    (tmp_path / "a.svm").write_text("1,3 1:1\n2 2:1\n")
    for name, labels in (("a.mat", -2), ("a.mat", "other"), ("a.svm", ["f1"]), ("a.svm", 1)):
        with pytest.raises(lm.InputError, match="leave out --labels"):
            lm.load(tmp_path / name, labels)
    assert lm.load(tmp_path / "a.svm", ["1", "2"]).Y.tolist() == [[1, 0], [0, 1]]


def test_like_gives_two_libsvm_files_one_set_of_columns(tmp_path):
    train = load(tmp_path, "0,2 0:1 3:4\n1 1:2\n", "train.svm")
    test = load(tmp_path, "2,5 1:7\n1 2:8 9:1\n", "test.svm", like=train)
    assert (dense(test.X).tolist(), test.Y.tolist()) == ([[0, 7, 0, 0], [0, 0, 8, 0]], [[0, 0, 1], [0, 1, 0]])
    assert test.unseen_labels == {"5": 1}


def test_millions_of_declared_features_are_not_listed(tmp_path):
    data = load(tmp_path, "2 5000000 2\n0 1:1\n1 4999999:2\n", "a.txt")
    assert not isinstance(data.features, list)
    assert (len(data.feature_names), data.feature_names[-1], data.X[1, -1]) == (5_000_000, "f4999999", 2)


def test_matlab_7_3_with_a_struct_a_sparse_matrix_and_names(tmp_path):
    X = sparse.csc_array(np.array([[0, 1.5], [2, 0], [0, 0], [3, 4]]))
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_group("set/X").attrs["MATLAB_sparse"] = 4
        file["set/X/data"], file["set/X/ir"], file["set/X/jc"] = X.data, X.indices, X.indptr
        file["set/Y"] = np.array(Y).T
        names = [
            file.create_dataset(f"#refs#/{name}", data=np.array([[ord(name)]], "u2")).ref for name in "pqr"
        ]
        file.create_dataset("set/label_names", data=[names], dtype=h5py.ref_dtype).attrs["MATLAB_class"] = (
            np.bytes_("cell")
        )
    with (tmp_path / "a.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")
    data = lm.load(tmp_path / "a.mat")
    assert (dense(data.X).tolist(), data.Y.tolist(), data.label_names) == (
        dense(X).tolist(),
        Y,
        ["p", "q", "r"],
    )


def workbook(folder, change):
    book = openpyxl.Workbook()
    for row in (
        ["Report"],
        [],
        ["id", "rate", "size", "tags"],
        [7, 0.2, 1.234, "a;b"],
        [8, 0.07, "1,5", None],
        [9, 1, 2, "b"],
    ):
        book.active.append(row)
    for row in (4, 5, 6):
        book.active.cell(row, 1).number_format, book.active.cell(row, 2).number_format = "000", "0%"
    change(book)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def test_a_workbook_is_read_as_its_cells_show(tmp_path):
    data = lm.load(workbook(tmp_path, lambda book: book.active.merge_cells("D4:D5")))
    units = {column.name: column.unit for column in data.schema.columns}
    assert (data.ids, units["rate"]) == (["007", "008", "009"], "%")
    assert (data.X.tolist(), data.Y.tolist()) == (
        [[0.2, 1.234], [0.07, 1.5], [1, 2]],
        [[1, 1], [1, 1], [0, 1]],
    )


def test_a_workbook_that_is_ambiguous_or_unfinished_is_refused(tmp_path):
    path = workbook(tmp_path, lambda book: book.copy_worksheet(book.active))
    with pytest.raises(lm.InputError, match="--sheet"):
        lm.load(path)
    assert lm.load(path, sheet="Sheet Copy").Y.shape == (3, 2)
    with pytest.raises(lm.InputError, match="cell C6: its formula was never calculated"):
        lm.load(workbook(tmp_path, lambda book: book.active.cell(6, 3, "=1+1")))
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(lm.InputError, match="damaged"):
        lm.load(path)


def test_json_keys_may_be_nested_absent_or_in_any_order(tmp_path):
    lines = '{"m": {"x": 1.234}, "tags": ["a"]}\n\n'
    lines += '{"tags": null, "y": 2, "m": {"x": null}}\n{"y": 3, "tags": "b"}'
    data = load(tmp_path, lines, "a.jsonl")
    assert (data.feature_names, data.Y.tolist()) == (["m.x", "y"], [[1, 0], [0, 0], [0, 1]])
    assert_array_equal(data.X, [[1.234, np.nan], [np.nan, 2], [np.nan, 3]])
    with pytest.raises(lm.InputError, match="line 4: is not valid JSON"):
        load(tmp_path, lines[:-3], "a.jsonl")


def test_a_stray_quote_never_joins_rows(tmp_path):
    rows = [['"so it begins', "a"], ["he is 6 feet", "b"], ['or 72" tall', "a;b"]]
    raw = "text{0}tags\n" + "".join("{0}".join(row) + "\n" for row in rows)
    assert load(tmp_path, raw.format("\t"), "a.tsv").text["text"] == [row[0] for row in rows]
    with pytest.raises(lm.InputError, match="line 2: a quote opens a cell that runs over 3 lines"):
        load(tmp_path, raw.format(","))


@given(
    texts=st.lists(st.text('ab ,;|"\t\n✓é', max_size=12).map("w{}w".format), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
)
def test_any_text_survives_csv(tmp_path_factory, texts, delimiter):
    # Tabs and line breaks together may also read as unquoted TSV.
    assume(delimiter != "\t" or not any({*"\t\n"} <= {*text} for text in texts))
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([["tags", "body"], *(["a", text] for text in texts)])
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(stream.getvalue().encode())
    assert lm.load(path, "tags", text="body").text["body"] == texts


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("word", ["✓", "½ ± § °", "ÉÈÊ ñ", "5 €", "😀😀!!", "你好", "São", "¯\\_(ツ)_/¯"])
@pytest.mark.parametrize("plain_rows", [0, 300])
def test_every_encoding_gives_the_same_text(encoding, word, plain_rows):
    text = "name,tags\n" + "plain,a\n" * plain_rows + f"{word},a\n" * 200
    if encoding == "cp1252":
        text = text.encode(encoding, "replace").decode(encoding)
    assert text_reader.decode("a.csv", text.encode(encoding), encoding) == text
