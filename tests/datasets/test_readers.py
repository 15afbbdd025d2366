import bz2
import gzip
import io
import json
import lzma
import tarfile

import arff
import numpy as np
import pytest
from helpers import ROOT, YEAST, rar, toy, write_csv, zipped
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import labelmetric as lm
from labelmetric._utils.arrays import dense
from labelmetric.datasets import limits
from labelmetric.datasets.audit import audit, statistics

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
CASES = sorted((ROOT / "tests/cases/readers").iterdir())
ERRORS = {
    "missing_label": "line 9: the label 'la' is missing",
    "truncated_row": "line 11: data row 3 has 2 of 4 values",
    "xml_unknown_label": "the label 'lz' is not a column",
}
ARFF = b"""@relation 'r: -C -2'
@attribute a real
@attribute x {0,1}
@attribute y {0,1}
@data
1.5,0,1
2,1,0
"""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_reader_case(case):
    expected = json.loads((case / "expected.json").read_text())
    if "error" in expected:
        with pytest.raises(lm.InputError, match=f"data.arff.*{ERRORS[case.name]}"):
            lm.load(case / expected["files"][0])
        return
    data = lm.load(case / expected["files"][0])
    assert_array_equal(dense(data.X), np.array(expected["X"], dtype=float))
    assert_array_equal(data.Y, expected["Y"])
    assert data.label_names == expected.get("label_names", data.label_names)
    assert bool(data.notices) == ("dropped" in expected or "weights" in expected)


def write_arff(path, X, Y, as_sparse=False):
    attributes = [(f"f {at}", "NUMERIC") for at in range(X.shape[1])] + [
        (f"l{at}", ["0", "1"]) for at in range(Y.shape[1])
    ]
    rows = [[*map(float, x), *map(str, y)] for x, y in zip(X, Y, strict=True)]
    if as_sparse:
        rows = [{at: value for at, value in enumerate(row) if value not in (0, "0")} for row in rows]
    path.write_text(
        arff.dumps({"relation": f"toy: -C -{Y.shape[1]}", "attributes": attributes, "data": rows})
    )


def write_xc(path, X, Y):
    body = io.BytesIO()
    dump_svmlight_file(X, Y, body, multilabel=True)
    path.write_bytes(b"%d %d %d\n" % (*X.shape, Y.shape[1]) + body.getvalue())


def write_sparse_npz(path, X, Y):
    X = sparse.csr_array(X)
    np.savez_compressed(path, X_data=X.data, X_indices=X.indices, X_indptr=X.indptr, X_shape=X.shape, Y=Y)


WRITERS = {
    "dense.arff": write_arff,
    "sparse.arff": lambda path, X, Y: write_arff(path, X, Y, as_sparse=True),
    "xc.txt": write_xc,
    "dense.mat": lambda path, X, Y: savemat(path, {"train_data": X, "train_target": 2.0 * Y.T - 1}),
    "sparse.mat": lambda path, X, Y: savemat(
        path, {"X": sparse.csc_array(X), "Y": sparse.csc_array(Y * 1.0)}
    ),
    "packed.mat": lambda path, X, Y: savemat(path, {"X": X, "Y": Y}, do_compression=True),
    "dense.npz": lambda path, X, Y: np.savez(path, X=X, Y=Y),
    "sparse.npz": write_sparse_npz,
    "plain.csv": write_csv,
}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=20)
@given(
    seed=st.integers(0, 999),
    n=st.integers(1, 12),
    p=st.integers(1, 6),
    q=st.integers(2, 4),
    exponent=st.integers(-20, 20),
)
def test_what_is_written_is_read_back(scratch, name, seed, n, p, q, exponent):
    X, Y = toy(n, p, q, seed, density=0.6)
    assume(X.any() or name != "xc.txt")  # a .txt file shows that format only by an index:value
    WRITERS[name](scratch / name, X * 10.0**exponent, Y)
    data = lm.load(scratch / name, -q if name.endswith("csv") else None)
    assert_allclose(dense(data.X), X * 10.0**exponent, rtol=1e-14)
    assert_array_equal(data.Y, Y)
    assert sparse.issparse(data.X) == name.startswith(("sparse", "xc"))


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=150)
@given(
    edits=st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 3),
            st.binary(max_size=3) | st.text("{},:?'\"\n 09-e%;", max_size=3).map(str.encode),
        ),
        min_size=1,
        max_size=3,
    ),
    keep=st.sampled_from([1, 1, 1, 0.9, 0.5]),
)
def test_a_mutated_file_gives_data_or_our_own_error(scratch, name, edits, keep):
    WRITERS[name](scratch / name, *toy(5, 3, 2, density=0.6))
    content = bytearray((scratch / name).read_bytes())
    for share, length, replacement in edits:
        at = int(share * len(content))
        content[at : at + (len(replacement) if name.endswith(("mat", "npz")) else length)] = replacement
    (scratch / name).write_bytes(content[: int(keep * len(content))])
    try:
        data = lm.load(scratch / name)
    except lm.InputError as error:
        assert name in str(error)
    else:
        assert data.X.shape == (len(data.Y), len(data.feature_names))


def test_libsvm_counts_from_one_unless_a_zero_appears(tmp_path):
    (tmp_path / "a.svm").write_text("1,3 1:0.5 3:2 # note\n2 2:1\n")
    data = lm.load(tmp_path / "a.svm")
    assert_array_equal(dense(data.X), [[0.5, 0, 2], [0, 1, 0]])
    assert (data.label_names, data.Y.tolist()) == (["1", "2", "3"], [[1, 0, 1], [0, 1, 0]])


def test_xml_beside_wins_over_the_relation(tmp_path):
    (tmp_path / "a-train.arff").write_bytes(ARFF)
    (tmp_path / "a.xml").write_text('<labels><label name="y"/></labels>')
    assert lm.load(tmp_path / "a-train.arff").label_names == ["y"]


def test_nominal_features_are_one_hot_and_an_omitted_one_is_its_first_value(tmp_path):
    header = "@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute c {r,g,b}\n@attribute on {YES,NO}\n@data\n"
    (tmp_path / "a.arff").write_text(header + "{0 1}\n{1 b,2 NO}\n{1 ?}\n{1 g}\n")
    data = lm.load(tmp_path / "a.arff")
    assert data.feature_names == ["c=r", "c=g", "c=b", "on"]
    assert_array_equal(dense(data.X), [[1, 0, 0, 1], [0, 0, 1, 0], [np.nan] * 3 + [1], [0, 1, 0, 1]])


PACKERS = {
    "a.arff.gz": gzip.compress,
    "a.arff.bz2": bz2.compress,
    "a.zip": lambda data: zipped({"../../a.arff": data, "__MACOSX/._a.arff": b"\0", "README.txt": b"hello"}),
    "a.rar": lambda data: rar({"a-train.arff": b"", "a.arff": data}),
}


@pytest.mark.parametrize("name", PACKERS)
def test_packed_files_are_read_in_memory_within_the_limit(tmp_path, monkeypatch, name):
    path = tmp_path / "in" / "here" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(packed := PACKERS[name](ARFF))
    try:
        assert lm.load(path).Y.tolist() == [[0, 1], [1, 0]]
    except lm.InputError as error:
        if "libarchive" not in str(error):
            raise
        pytest.skip("libarchive is not installed")
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]
    with monkeypatch.context() as patch, pytest.raises(lm.InputError, match="limit of 50 bytes"):
        patch.setattr(limits, "MOST_UNPACKED_BYTES", 50)
        lm.load(path)
    path.write_bytes(packed[:-30])
    with pytest.raises(lm.InputError, match="damaged or cut off"):
        lm.load(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.arff", b"<!DOCTYPE html><html>Sign in", "an HTML page"),
        ("a.mat", b"\n<html>", "an HTML page"),
        ("a.arff", b"", "is empty"),
        ("a.arff", ARFF[:40], "line 3|before its @data"),
        ("a.arff", ARFF + b"inf,0,1", "line 8: the feature 'a' is infinite"),
        ("a.arff", ARFF + b"1,2,1", "line 8: data row 3 has '2' for 'x'"),
        ("a.arff", ARFF + b"{0 1,0 2}", "line 8: index 0 appears twice"),
        ("a.arff", ARFF + b"{-1 1}", "line 8: .* outside 0 to 2"),
        ("a.arff", ARFF + b"{0 1,1", "line 8: data row 3 is cut off"),
        ("a.arff", ARFF.replace(b": -C -2", b""), "does not say which columns are labels"),
        ("a.txt", b"3 2 2\n0 0:1\n", "declares 3 rows but has 1"),
        ("a.txt", b"1 2 2\n0 5:1\n", "line 2: feature 5 is outside"),
        ("a.txt", b"1 99999999999 2\n0 0:1\n", "line 1: has 99,999,999,999 columns"),
        ("a.svm", b"0 999999999:1\n", "the limit is"),
        ("a.mat", b"MATLAB 7.3 MAT-file", "is damaged, cut off"),
    ],
)
def test_bad_file_names_the_place_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(lm.InputError, match=f"{name}.*({message})"):
        lm.load(tmp_path / name)


def test_a_format_that_is_not_read_is_named(tmp_path):
    (tmp_path / "a.csv.xz").write_bytes(lzma.compress(b"x,a,b\n2,1,0\n"))
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.csv.xz")
    for name, kind in (("a.csv.xz", "xz"), ("a.tar.gz", "tar")):
        with pytest.raises(lm.InputError, match=f"{name}: is in the {kind} format"):
            lm.load(tmp_path / name)


def test_a_whole_category_may_be_written_as_a_float(tmp_path):
    header = "@relation 'r: -C 1'\n@attribute a {1,0}\n@attribute x real\n@data\n"
    (tmp_path / "a.arff").write_text(header + "1.0,5\n0.0,6\n")
    assert lm.load(tmp_path / "a.arff").Y.tolist() == [[1], [0]]


def test_long_lines_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", 30)
    (tmp_path / "a.arff").write_bytes(ARFF + b"1" * 31)
    with pytest.raises(lm.InputError, match="line 8: is longer than"):
        lm.load(tmp_path / "a.arff")


def test_xml_entities_are_not_expanded(tmp_path):
    (tmp_path / "a.arff").write_bytes(ARFF)
    (tmp_path / "a.xml").write_text('<!DOCTYPE l [<!ENTITY e "x">]><labels><label name="&e;"/></labels>')
    with pytest.raises(lm.InputError, match=r"a\.xml, line 1: declares an XML entity"):
        lm.load(tmp_path / "a.arff")


def test_npz_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.array([[{}]]), Y=[[1, 0]])
    with pytest.raises(lm.InputError, match="plain arrays"):
        lm.load(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("genbase/genbase.arff", (662, 1185, 27, 32)),
        ("arts/Arts.mat", (2000, 462, 26, 254)),
        ("business/Business.mat", (2000, 438, 30, 96)),
        ("corel5k/Corel5k-sparse.arff", (5000, 499, 374, 3175)),
        ("rcv1-subset1/rcv1s1.mat", (6000, 944, 101, 1028)),
        ("yeast/Yeast.arff.bz2", (2417, 103, 14, 198)),
        ("birds/birds-train.arff", (322, 271, 19, 89)),
        ("slashdot/SLASHDOT-F.arff", (3782, 1079, 22, 156)),
    ],
)
def test_real_file_has_its_known_statistics(real_file, name, expected):
    found = statistics(lm.load(real_file(name)))
    assert (found["rows"], found["features"], found["labels"], found["label_sets"]) == expected


def test_embedded_yeast_equals_mulans(real_file):
    mulan, embedded = lm.load(real_file("yeast/yeast.arff")), lm.load(YEAST, -14)
    assert_array_equal(embedded.X, mulan.X)
    assert_array_equal(embedded.Y, mulan.Y)


def test_audit_finds_constant_and_duplicate_data_and_rare_labels(tmp_path):
    X, Y = toy(40)
    X[:, 0], X[:, 3], Y[:, 0], Y[:, 1] = 7, X[:, 2], 0, np.arange(40) < 2
    findings = " ".join(audit(lm.load(write_csv(tmp_path / "a.csv", X, Y), -4)))
    for expected in (
        "Constant features: 1 (f0)",
        "earlier one: 1 (f3)",
        "never occur: 1 (l0)",
        "10 rows: 1 (l1)",
    ):
        assert expected in findings
