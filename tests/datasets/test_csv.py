import csv
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import labelmetric as lm
from labelmetric.datasets.readers.cells import Cells, cleaned, cleaned_array, text_array
from labelmetric.datasets.readers.delimited import _quoted_batches

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
CLEAN = "größe,age,billing,outage\n1.5,30,1,0\n2.25,41,0,1\n-3,52,1,1\n"
X, Y = [[1.5, 30], [2.25, 41], [-3, 52]], [[1, 0], [0, 1], [1, 1]]
HEADER, BODY = CLEAN.split("\n", 1)


def flags(yes, no):
    return f"{HEADER}\n1.5,30,{yes},{no}\n2.25,41,{no},{yes}\n-3,52,{yes},{yes}\n"


SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
    "excel hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Tickets, March\n\n" + CLEAN,
    "padded title": "Tickets,,,\nExported:,2024-03-01,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "row of dashes": CLEAN.replace("\n", "\n-,,-,\n", 1),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "header case and spaces": CLEAN.replace("billing,outage", " Billing , OUTAGE\u00a0"),
    "repeated header": CLEAN.replace("-3", HEADER + "\n-3"),
    "pandas index": "".join(f"{at - 1 if at else ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "id column": "".join(
        f"{100 + at if at else 'Ticket ID'},{line}\n" for at, line in enumerate(CLEAN.splitlines())
    ),
    "currency": CLEAN.replace("1.5", "$1.5").replace("2.25", "$2.25").replace("-3", "-$3"),
    "unit": CLEAN.replace(",30", ",30 yr").replace(",41", ",41 yr").replace(",52", ",52yr"),
    "totals": CLEAN + "Total,123,2,2\n",
    "full-width digits": CLEAN.replace("30", "\uff13\uff10"),
    "old mac": CLEAN.replace("\n", "\r"),
    "unicode minus": CLEAN.replace("-", "−"),
    "true": flags("TRUE", "FALSE"),
    "german spreadsheet": flags("WAHR", "FALSCH").replace(",", ";").replace(".", ","),
    "french words": flags("Oui", "non"),
    "numbers kept as text": CLEAN.replace("30", '="030"').replace("41", "'41").replace("52", "'52'"),
    "yes": flags("Yes", "no"),
    "x": flags("x", ""),
    "signed": flags("1", "-1"),
    "floats": flags("1.0", "0.0"),
}


def load(tmp_path, text, labels=("billing", "outage"), encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return lm.load(tmp_path / "a.csv", labels)


@pytest.mark.parametrize("labels", [("billing", "outage"), None], ids=["named", "inferred"])
@pytest.mark.parametrize("variant", SAME)
def test_variant_gives_the_clean_result(tmp_path, variant, labels):
    data = load(tmp_path, SAME[variant], labels)
    assert (data.X.tolist(), data.Y.tolist()) == (X, Y)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_utf_8_and_a_byte_order_mark_need_no_option(tmp_path, encoding):
    assert load(tmp_path, CLEAN, encoding=encoding).feature_names == ["größe", "age"]


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "mac-roman", "utf-16-le", "utf-16-be"])
def test_any_other_encoding_must_be_named(tmp_path, encoding):
    with pytest.raises(lm.InputError, match=r"a\.csv, line 1: .*--encoding"):
        load(tmp_path, CLEAN, encoding=encoding)
    assert lm.load(tmp_path / "a.csv", encoding=encoding).feature_names == ["größe", "age"]


@pytest.mark.parametrize(
    "cells",
    [
        ("a;b", "", "B"),
        ('"a, b"', "", "b"),
        ("a|b", "", "b"),
        ("\"['a', 'b']\"", "[]", "['b']"),
        ("a b", "", "b"),
    ],
)
def test_one_column_of_tags(tmp_path, cells):
    data = load(
        tmp_path, "size,tags\n" + "".join(f"{at}.5,{cell}\n" for at, cell in enumerate(cells)), "tags"
    )
    assert (data.label_names, data.Y.tolist()) == (["a", "b"], [[1, 1], [0, 0], [0, 1]])


def test_a_comma_inside_a_tag_stays_when_semicolons_separate(tmp_path):
    data = load(tmp_path, 'size,tags\n1,"food, drink;caf\u00e9"\n2,Cafe\u0301.\n', "tags")
    assert (data.label_names, data.Y.tolist()) == (["café", "food, drink"], [[1, 1], [1, 0]])


def test_a_label_that_no_x_marks_never_occurs(tmp_path):
    assert load(tmp_path, "a,billing,outage\n1,x,\n2,,\n").Y.tolist() == [[1, 0], [0, 0]]


def test_categories_text_and_missing_features(tmp_path):
    rows = ["red,first note,1", "Green,second,NA", "blue,third,", "green,fourth,4"]
    data = load(tmp_path, "color,note,size,billing,outage\n" + "".join(f"{row},1,0\n" for row in rows))
    assert data.feature_names == ["color=blue", "color=Green", "color=red", "size"]
    assert_array_equal(data.X, [[0, 0, 1, 1], [0, 1, 0, np.nan], [1, 0, 0, np.nan], [0, 1, 0, 4]])
    assert "dropped 'note'" in data.notices[0]


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (";", ["1.234", "0,5"], [1234, 0.5]),
        (",", ['"1,234"', "0.5"], [1234, 0.5]),
        (";", ["1,234", "2,345", "3,456"], [1.234, 2.345, 3.456]),
        (";", ["1.234", "987", "12.000"], [1234, 987, 12000]),
        (",", ['"1,234"', "987", '"12,000"'], [1234, 987, 12000]),
        (";", ["1.234", "2.345", "3.456"], None),
        ("\t", ["1,234", "2,345", "3,456"], None),
    ],
)
def test_a_column_shows_its_own_decimal_mark(tmp_path, delimiter, cells, values):
    text = "a,b,billing,outage\n" + "{},0.5,1,0\n" * len(cells)
    (tmp_path / "a.csv").write_text(text.replace(",", delimiter).format(*cells))
    if values:
        assert lm.load(tmp_path / "a.csv").X[:, 0].tolist() == values
    else:
        with pytest.raises(lm.InputError, match=r"line 2: .* could be .* --decimal"):
            lm.load(tmp_path / "a.csv")
        assert lm.load(tmp_path / "a.csv", decimal=".").X[0, 0] == (1.234 if "." in cells[0] else 1234)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,2,,1\n", "line 5: the label 'billing' is missing"),
        (CLEAN + "1,2,2,1\n", "line 5: the label 'billing' is 2"),
        (CLEAN + "1,2,maybe,1\n", "line 5: the label 'billing' is 'maybe'"),
        (CLEAN + "1,2,-1,1\n", "line 5: the label 'billing' is -1"),
        (CLEAN + "1,3O,1,1\n", "line 5: '3O' in column 'age' is not a number"),
        (CLEAN + "1,inf,1,1\n", "line 5: the feature 'age' is infinite"),
        (CLEAN + "1,5,2,1,1\n", "line 5: has 5 values"),
        (CLEAN + "1,5", "line 5: has 2 values"),
        (CLEAN + '1,"5,1,1\n', "line 5: a quote is never closed"),
        (CLEAN + '"1,5",5,1,1\n', "line 5: '1,5' in column 'größe' has a decimal comma"),
        ("a;billing;outage\n1,234;1;0\n", "line 2: '1,234' in column 'a' could be 1234 or 1.234"),
        (CLEAN.replace("age,b", "größe,b"), "line 1: two columns are named"),
        (CLEAN.replace("billing", "biling"), "did you mean 'biling'"),
        (
            HEADER + "".join(f"\n{at} kg,1,1,0" for at in range(8)) + "\n5 g,1,1,0",
            "line 10: .* mixes the units",
        ),
        (BODY, "line 1: has only numbers"),
        (HEADER, "no rows"),
    ],
)
def test_ambiguous_or_broken_file_is_refused(tmp_path, text, message):
    with pytest.raises(lm.InputError, match=f"a.csv.*{message}"):
        load(tmp_path, text)


def test_labels_are_not_guessed_when_a_feature_looks_like_one(tmp_path):
    with pytest.raises(lm.InputError, match="does not say which columns are labels"):
        load(tmp_path, "a,member,b,billing,outage\n1.5,1,3,0,1\n2,0,4,1,0\n", None)


NUMBERS = st.from_regex(
    r"[-+]?[0-9]{0,20}\.?[0-9]{0,20}([eE][-+]?[0-9]{0,3})?|--1|1-2|NA|0x1", fullmatch=True
)


@given(cells=st.lists(NUMBERS, min_size=1, max_size=5), mark=st.sampled_from([".", ","]))
def test_a_column_of_numbers_is_read_exactly_as_python_reads_it(cells, mark):
    found = Cells([text_array([cell.replace(".", mark) for cell in cells])]).plain_numbers(mark)
    try:
        expected = [float("nan" if cell in ("", "-", "NA") else cell) for cell in cells]
    except ValueError:
        expected = None
    assert repr(found if found is None else found.tolist()) == repr(expected)


@given(st.lists(st.text("07,='\"a \t\u00a0\ufeff\u200b\x1f", max_size=6), min_size=1))
def test_many_cells_are_cleaned_as_one_is(cells):
    assert cleaned_array(text_array(cells)).to_pylist() == list(map(cleaned, cells))


@given(
    rows=st.lists(st.lists(st.text('aé ",\n', max_size=4), min_size=2, max_size=2), min_size=1, max_size=8),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    lines_of_chunk=st.integers(1, 9),
)
def test_cells_and_their_lines_are_the_csv_modules_wherever_a_chunk_ends(rows, quoting, lines_of_chunk):
    file = io.StringIO()
    csv.writer(file, quoting=quoting, lineterminator="\n").writerows(rows)
    lines = file.getvalue().splitlines(keepends=True)
    chunks = ("".join(lines[at : at + lines_of_chunk]) for at in range(0, len(lines), lines_of_chunk))
    batches = list(_quoted_batches("a.csv", chunks, ",", width=2))
    assert [list(map(str.strip, row)) for batch in batches for row in batch.cells] == [
        list(map(str.strip, row)) for row in rows
    ]
    heights = [1 + "".join(row).count("\n") for row in rows]
    assert [line for batch in batches for line in batch.lines] == list(np.cumsum([1, *heights[:-1]]))


@given(st.lists(st.lists(st.text('a1 ",', max_size=4), min_size=2, max_size=3).map(",".join), min_size=1))
def test_a_stray_quote_is_read_as_the_csv_module_reads_it_or_refused(lines):
    lines = [f"{line}\n" for line in lines]
    with suppress(lm.InputError):
        batches = _quoted_batches("a.csv", iter(["".join(lines)]), ",", width=2)
        found = [list(map(cleaned, row)) for batch in batches for row in batch.cells]
        assert found == [list(map(cleaned, row)) for row in csv.reader(lines, skipinitialspace=True)]


def test_half_of_an_emoji_is_a_replacement_character():
    data = lm.load([{"text": "good \ud83d", "tags": "a"}, {"text": "bad", "tags": "b"}], "tags", text="text")
    assert data.text["text"] == ["good \ufffd", "bad"]


@pytest.mark.parametrize("dtype", [">f8", ">i2", "float16", "longdouble", "uint8"])
def test_a_column_of_any_numeric_type_gives_its_numbers(dtype):
    frame = pd.DataFrame({"x": np.array([3, 1, 3], dtype), "tags": ["a", "b", "a"]})
    assert lm.load(frame, "tags").X.ravel().tolist() == [3, 1, 3]
