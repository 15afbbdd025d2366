"""A command replaces or deletes only what it wrote, and what it wrote reads back."""

import base64
import errno
import json
import os
import shlex
import shutil
import stat
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, labelmetric, toy, write_config, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from own_study import report

import labelmetric as lm
from labelmetric._utils.escaping import as_csv_text, from_csv_text
from labelmetric.cli import main
from labelmetric.report import _stored
from labelmetric.report.file_names import possible_names
from labelmetric.report.folders import LEDGER, Destination, publish, seal

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
STUDY = ROOT / "tests/fixtures/study-2"
CONFIG = {
    "run": ["mine"],
    "folds": 2,
    "datasets": {"a": {"path": "a.csv"}},
    "studies": {"mine": {"datasets": ["a"], "pairs": [["original", "knn"]], "measures": ["micro_f1"]}},
}
COMMANDS = {  # each with the names that it writes, and one beside them
    "fit a.csv --classifier knn -o out/m": ["out/m", "out/m.bak"],
    "predict knn.model a.csv -o out/p.csv": ["out/p.csv", "out/q.csv"],
    "evaluate knn.model a.csv -o out/p.csv": ["out/p.csv", "out/q.csv"],
    "review a.csv -o out/p.csv": ["out/p.csv", "out/q.csv"],
    "export mine out --format csv": ["out/a/folds.csv", "out/a/fold-0-test.csv", "out/a/fold-7-test.csv"],
    "init": ["config.yaml", "config.yaml.bak"],
}
REPORT_NAMES = ["report.html", "provenance.json", "mine/scores.csv", "mine/paper.md", "mine/tables/size.tex"]
REPORT_NAMES += ["mine/tables/notation.tex", "mine/figures/scores.png", "mine/figures/my.svg", "mine/notes"]
CONTENTS = st.one_of(
    st.binary(min_size=8, max_size=30),
    st.sampled_from([b"row,body,labels\n1,mine,a\n", b"f0,l0\n1,0\n", b"<html>mine</html>", b'{"a": 1}']),
)


def run(line):
    return main(shlex.split(line))


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def put(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    lm.fit(write_csv(folder / "a.csv", *toy(40)), classifier="knn").save(folder / "knn.model")
    write_config(folder, **CONFIG)
    return folder


@pytest.fixture
def project(inputs, folder):
    return shutil.copytree(inputs, folder, dirs_exist_ok=True)


def require_users_files_unchanged(line, names, drawn, was_run_before):
    if was_run_before:
        run(line)
    files = drawn.draw(st.dictionaries(st.sampled_from(names), CONTENTS, min_size=1))
    put(files)
    assert run(line) in (0, 2)
    assert {name: Path(name).read_bytes() for name in files} == files


@pytest.mark.parametrize("line", COMMANDS)
@settings(max_examples=12)
@given(drawn=st.data(), was_run_before=st.booleans())
def test_whatever_the_user_put_in_a_folder_is_unchanged(
    inputs, tmp_path_factory, line, drawn, was_run_before
):
    with chdir(shutil.copytree(inputs, tmp_path_factory.mktemp("project"), dirs_exist_ok=True)):
        require_users_files_unchanged(line, COMMANDS[line], drawn, was_run_before)


@pytest.mark.scenario
@settings(max_examples=12)
@given(drawn=st.data(), was_run_before=st.booleans())
def test_whatever_the_user_put_in_a_reports_folder_is_unchanged(tmp_path_factory, drawn, was_run_before):
    with chdir(tmp_path_factory.mktemp("paper")):
        names = [f"out/{name}" for name in REPORT_NAMES]
        require_users_files_unchanged(f"report {STUDY} -o out", names, drawn, was_run_before)


@pytest.mark.scenario
@pytest.mark.parametrize(
    "line",
    [
        "run --cores 1",
        "run --cores 1 results/mine/tables/time.md",
        "compare a.csv --folds 2 --learners original",
    ],
)
@settings(max_examples=3)
@given(drawn=st.data())
def test_whatever_the_user_put_in_results_is_unchanged(inputs, tmp_path_factory, line, drawn):
    study = "compare" if "compare" in line else "mine"
    names = [f"results/{name.replace('mine', study)}" for name in REPORT_NAMES]
    files = drawn.draw(st.dictionaries(st.sampled_from(names), CONTENTS, min_size=1, max_size=2))
    with chdir(shutil.copytree(inputs, tmp_path_factory.mktemp("project"), dirs_exist_ok=True)):
        put(files)
        labelmetric(".", *line.split(), *["--classifiers", "knn"] * (study == "compare"), check=False)
        assert {name: Path(name).read_bytes() for name in files} == files


@pytest.mark.scenario
def test_a_run_stops_before_any_work_at_an_edited_table_and_keeps_the_users_figure(project):
    labelmetric(project, "run", "--cores", "1")
    table, figure = Path("results/mine/tables/micro_f1.tex"), Path("results/mine/figures/mine.svg")
    put({table: b"% my caption\n" + table.read_bytes(), figure: b"<svg/>"})
    before = snapshot("results/mine")
    write_config(project, **CONFIG | {"folds": 3})
    assert f"{table}: exists, and is not as labelmetric wrote" in labelmetric(".", "run", check=False).stderr
    assert (snapshot("results/mine"), len(list(Path("results/store/folds").rglob("*.npz")))) == (before, 1)
    table.rename("mine.tex")
    labelmetric(project, "run", "--cores", "1")
    assert (figure.read_bytes(), pd.read_csv("results/mine/scores.csv").fold.max()) == (b"<svg/>", 2)


@pytest.mark.scenario
def test_a_run_goes_on_after_a_full_disk_left_marks_and_cut_backups(project):
    labelmetric(project, "run", "--cores", "1")
    before = snapshot("results/mine/tables")
    tables = Path("results/store/studies/mine")
    for output in (tables, "results/mine/scores.csv"):
        put({f".snakemake/incomplete/{base64.urlsafe_b64encode(str(output).encode()).decode()}": b""})
    put({".snakemake/backups/results/mine/tables/time.md": b"cut"})
    (tables / "manifest.json").unlink()
    labelmetric(project, "run", "--cores", "1", "results/mine/tables/time.md", "results/mine/scores.csv")
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.scenario
def test_a_second_comparison_keeps_the_first(project):
    options = ["--folds", "2", "--learners", "original", "--classifiers", "knn"]
    labelmetric(project, "compare", "a.csv", *options)
    first = Path("results/compare/scores.csv").read_bytes()
    labelmetric(project, "compare", "a.csv", *options)
    assert not list(Path("results/earlier").glob("*"))
    done = labelmetric(project, "compare", write_csv("b.csv", *toy(40, seed=1)), *options)
    assert "results/earlier/compare-1" in done.stdout
    assert Path("results/earlier/compare-1/scores.csv").read_bytes() == first
    assert report("results/earlier/compare-1", "-o", "first") == 0


@pytest.mark.parametrize("line", list(COMMANDS)[:5])
def test_our_own_output_is_replaced_and_keeps_its_permissions_and_its_link(project, line):
    assert run(line) == 0
    output = Path(COMMANDS[line][0])
    output.rename("elsewhere")
    output.symlink_to(project / "elsewhere")
    output.chmod(0o600)
    before = output.stat().st_ino
    assert run(line) == 0
    assert output.is_symlink() and output.stat().st_ino != before
    assert stat.S_IMODE(output.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv -o a.csv", "a.csv: exists, and is not a model"),
        ("fit absent.csv -o a.csv/m", "cannot be written"),
        ("fit absent.csv -o m --precision 2", "--precision"),
        ("review absent.csv -o knn.model", "is not an earlier output of review"),
        ("predict knn.model absent.csv -o a.csv", "is not an earlier output of predict"),
        ("evaluate knn.model absent.csv --threshold 7", "--threshold"),
        ("compare absent.csv --cores none", "--cores"),
    ],
)
def test_a_refusal_comes_before_the_data_is_read(project, capsys, line, message):
    assert run(line) == 2
    assert message in capsys.readouterr().err


def made(name, **files):
    put({f"{name}/{file}": text.encode() for file, text in files.items()})
    seal(Path(name))
    return Path(name)


def test_our_outdated_files_go_unless_they_were_edited(folder):
    publish(made("first", kept="1", outdated="2", edited="3"), Path("out"))
    put({"out/edited": b"mine"})
    publish(made("second", kept="4"), Path("out"))
    assert {path.name: path.read_text() for path in Path("out").glob("[a-z]*")} == {
        "kept": "4",
        "edited": "mine",
    }


def test_a_ledger_cannot_name_a_file_outside_its_folder(folder):
    publish(made("first", precious="1"), Path())
    checksums = json.loads(Path(LEDGER).read_bytes())["files"]["precious"]
    outside = {"../precious": checksums, str(folder / "precious"): checksums}
    put({f"out/{LEDGER}": json.dumps({"format_version": 1, "files": outside}).encode()})
    publish(made("second", new="2"), Path("out"))
    assert Path("precious").read_text() == "1"


@pytest.mark.parametrize("n_copied", range(3))
def test_a_full_disk_loses_nothing_and_the_same_command_goes_on(folder, monkeypatch, n_copied):
    publish(made("first", a="1", b="2", c="3"), Path("out"))
    before, second, copy = snapshot("out"), made("second", a="4", b="5", d="6"), shutil.copyfile
    room = iter(range(n_copied))

    def copy_while_there_is_room(source, target):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        copy(source, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*out/"):
        patch.setattr(shutil, "copyfile", copy_while_there_is_room)
        publish(second, Path("out"))
    assert snapshot("out") == before
    publish(second, Path("out"))
    assert [path.read_text() for path in sorted(Path("out").glob("[a-z]"))] == ["4", "5", "6"]


def test_a_folder_of_an_earlier_release_is_known_without_a_ledger(folder):
    shutil.copytree(ROOT / "tests/fixtures/study-1", "out")
    put({"out/mine/tables/notation.tex": b"mine"})
    assert report(STUDY, "-o", "out") == 0
    assert Path("out/mine/tables/notation.tex").read_bytes() == b"mine"
    assert Path("out/mine/scores.csv").read_bytes() == (STUDY / "mine/scores.csv").read_bytes()


@pytest.mark.scenario
@pytest.mark.parametrize("study", sorted(path.parent for path in ROOT.glob("reference/*/study.json")))
def test_every_name_that_a_study_writes_is_checked_before_the_work(folder, study):
    assert report(study, "-o", "out") == 0
    foreseen = possible_names(_stored.read_description(study).layout)
    written = Destination(folder / "out" / study.name).our_files()
    assert written and [name for name in written if not foreseen.fullmatch(name)] == []


@given(st.text("'=+-@ \t1a", max_size=5))
def test_the_guard_against_formulas_can_be_undone(text):
    assert from_csv_text(as_csv_text(text)) == text


def test_predictions_read_back_with_their_tags(folder):
    tags = ["+1;plain", "=x", "'=y", "@z"]
    put({"a.csv": ("kg,tags\n" + "".join(f"{kg}.5,{tags[kg // 20]}\n" for kg in range(80))).encode()})
    assert run("fit a.csv --classifier knn -o m") == run("predict m a.csv -o p.csv") == 0
    model, read = lm.load_model("m"), lm.load("p.csv", labels="labels")
    assert sorted(read.label_names) == sorted(model.label_names) == ["'=y", "+1", "=x", "@z", "plain"]
    assert not pd.read_csv("p.csv").labels.str.match("[=+@]").any()


def test_row_is_the_same_row_in_every_command(folder):
    lines = [f"r{kg},{kg}.5,{'light' if kg < 30 or kg == 44 else 'heavy'}" for kg in range(60)]
    lines[10:10] = [",,"] * 3
    put({"a.csv": "\n".join(["id,kg,tags", *lines]).encode()})
    write_config(folder, **CONFIG)
    number = {line.partition(",")[0]: row for row, line in enumerate(lines, 1)}
    for line in (
        "fit a.csv --classifier knn --keep-examples -o m",
        "predict m a.csv --neighbors 1 -o predicted.csv",
        "review a.csv -o reviewed.csv",
        "export mine out --format csv",
    ):
        assert run(line) == 0
    predicted, reviewed = pd.read_csv("predicted.csv").dropna(subset="id"), pd.read_csv("reviewed.csv")
    for rows, ids in (
        (predicted.row, predicted.id),
        (predicted.neighbors, predicted.neighbor_1_id),
        (reviewed.row, reviewed.id),
    ):
        assert list(rows) == list(ids.map(number))
    exported = pd.read_csv("out/a/fold-0-test.csv").sort_values("kg")
    kg = [float(lines[row - 1].split(",")[1]) for row in exported.row]
    assert np.corrcoef(kg, exported.kg)[0, 1] == pytest.approx(1)
    assert sorted(pd.read_csv("out/a/folds.csv").row) == list(predicted.row)
