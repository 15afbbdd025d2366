"""`labelmetric report`: a study's folder is all that its report needs, and folders merge."""

import json
import re
import shutil
from pathlib import Path

import matplotlib.image
import pandas as pd
import pytest
from helpers import ROOT, labelmetric
from own_study import report, run_in

from labelmetric.cli import main
from labelmetric.report import _stored

FIXTURES = ROOT / "tests/fixtures"


def only(*learners):
    return {"studies": {"mine": {"learners": list(learners)}}}


def texts(study, but=()):
    files = [file for file in study.rglob("*") if file.suffix in (".csv", ".md", ".tex", ".bib")]
    return {file.relative_to(study).as_posix(): file.read_text() for file in files if file.stem not in but}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return run_in(tmp_path_factory.mktemp("whole"))


def test_the_folder_alone_gives_the_same_report(whole, tmp_path):
    labelmetric(tmp_path, "report", whole, "-o", "out")
    assert texts(tmp_path / "out/mine") == texts(whole / "mine")
    for name in ("report.html", "provenance.json", "mine/study.json", "mine/figures/scores.png"):
        assert (tmp_path / "out" / name).read_bytes() == (whole / name).read_bytes()
    assert str(whole.parent) not in (whole / "mine/study.json").read_text()


@pytest.mark.scenario
@pytest.mark.parametrize(
    "halves",
    [({"only": ["=b"]}, {"only": ["a"]}), (only("original", "cosine"), only("original", "scaled"))],
    ids=["by data set", "by method"],
)
def test_two_halves_make_the_whole(whole, folder, halves):
    assert report(*(run_in(folder / str(at), half) for at, half in enumerate(halves)), "-o", "out") == 0
    timed = ("fits", "time")
    assert texts(folder / "out/mine", but=timed) == texts(whole / "mine", but=timed)
    merged, once = (pd.read_csv(home / "mine/fits.csv") for home in (folder / "out", whole))
    pd.testing.assert_frame_equal(*(fits.filter(regex="^(?!.*seconds)") for fits in (merged, once)))


@pytest.mark.scenario
@pytest.mark.parametrize(
    ("change", "data_seed", "message"),
    [
        ({}, 5, r"the digest of the data of a is \w+ in the first and \w+ in the second"),
        ({"datasets": {"a": {"labels": ["l0", "l1"], "drop": ["l2", "l3"]}}}, 0, "labels of a is 4 .* and 2"),
        ({"folds": 2}, 0, "the number of folds of a is 3 in the first and 2 in the second"),
        ({"seed": 1}, 0, "`seed`, which draws the folds, is 0 in the first and 1 in the second"),
        ({"scale": "unit"}, 0, "`scale` of a is auto in the first and unit in the second"),
        ({"classifiers": {"mlknn": {"params": {"n_neighbors": 5}}}}, 0, "`params` of the classifier mlknn"),
    ],
)
def test_runs_that_differ_are_not_merged(whole, folder, capsys, change, data_seed, message):
    other = run_in(folder / "other", only("original"), {"only": ["a"]}, change, seed=data_seed)
    assert report(whole, other, "-o", "out") == 2
    assert re.search(f"{whole}/mine and {other}/mine cannot be merged: .*{message}", capsys.readouterr().err)
    assert not (folder / "out").exists()


def test_a_merge_takes_a_cell_from_the_folder_in_which_it_ran(whole, folder):
    shutil.copytree(whole / "mine", "broken")
    scores = pd.read_csv("broken/scores.csv")
    scores.loc[(scores.learner == "cosine") & (scores.fold == 1), ["value", "status"]] = None, "failed"
    scores.to_csv("broken/scores.csv", index=False)
    assert report("broken", whole, "-o", "out") == 0
    assert (folder / "out/mine/scores.csv").read_text() == (whole / "mine/scores.csv").read_text()


def test_provenance_and_citations(whole):
    provenance = json.loads((whole / "provenance.json").read_text())
    assert list(provenance["own_code"]) == ["own"] and provenance["libraries"]["yaml"]
    assert provenance["cpu"] and provenance["blas"] and provenance["project_git_commit"] is None
    assert bool(provenance["git_commit"]) == (ROOT / ".git").exists()
    assert re.findall(r"@\w+{(\w+)", (whole / "mine/references.bib").read_text()) == ["mine", "mlknn"]


def test_diff_names_what_differs_in_provenance_and_skips_a_study_that_one_side_lacks(whole, folder, capsys):
    shutil.copytree(whole, "theirs")
    shutil.copytree(whole / "mine", "theirs/another")
    described = json.loads(Path("theirs/mine/study.json").read_text())
    described["runs"][0]["libraries"]["scipy"] = "0.1"
    Path("theirs/mine/study.json").write_text(json.dumps(described))
    assert main(["diff", str(whole), "theirs"]) == 0
    summary, heading, difference = capsys.readouterr().out.splitlines()
    assert summary.startswith("mine: ") and heading == "The runs differ in:"
    assert re.fullmatch(r"  libraries, scipy: \S+ in A, 0.1 in B", difference)
    assert main(["diff", str(whole), "theirs", "--strict"]) == 1
    assert main(["diff", str(whole)]) == 1  # with the cells that the folder holds
    assert "mine: 0 match, 1 better" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("study.json", '"format_version": 2', '"format_version": 99', "upgrade labelmetric"),
        ("study.json", '"layout"', "", "study.json: is not the description of a study"),
        ("study.json", '"name": "mine"', '"name": "../up"', "'../up' cannot name a file"),
        ("scores.csv", "mlknn,0,coverage,0.", "mlknn,0,coverage,x", r"line \d+: its value is not a number"),
        ("scores.csv", "mlknn,1,", "mlknn,0,", r"scores.csv, line \d+: repeats an earlier score"),
        ("scores.csv", "status", "state", "scores.csv: is not a table of scores"),
    ],
)
def test_a_damaged_folder_gets_one_sentence(whole, folder, capsys, file, old, new, message):
    damaged = shutil.copytree(whole / "mine", folder / "in/mine") / file
    damaged.write_text(damaged.read_text().replace(old, new))
    assert report("in", "-o", "out") == 2
    assert re.search(message, capsys.readouterr().err)


def test_a_report_never_replaces_the_results_that_it_reads(whole, capsys):
    assert report(whole, "-o", whole) == 2
    assert "choose another -o" in capsys.readouterr().err


@pytest.mark.parametrize("stored", ["format-3/results", "study-1", "study-2"])
def test_stored_folders_give_the_table_that_they_were_stored_with(folder, stored):
    assert report(FIXTURES / stored, "-o", "out") == 0
    for table in ("size", "datasets", "time"):
        made, kept = (home / f"mine/tables/{table}.csv" for home in (folder / "out", FIXTURES / stored))
        assert made.read_text() == kept.read_text()
    assert pd.read_csv("out/mine/comparison.csv").verdict.tolist() == ["better"]


def test_a_methods_entry_keeps_keys_that_this_release_does_not_know(folder):
    stored = shutil.copytree(FIXTURES / "study-1/mine", folder / "in") / "study.json"
    described = json.loads(stored.read_text())
    learners = described["layout"]["learners"]
    learners["scaled"] = {"new_key": 1} | learners["scaled"]
    stored.write_text(json.dumps(described))
    _stored.save(_stored.load(stored.parent), folder / "out")
    written = json.loads(Path("out/study.json").read_text())["layout"]["learners"]
    assert list(written["scaled"].items()) == list(learners["scaled"].items())


def test_bare_scores_give_their_tables(folder):
    rows = [
        ("d", learner, "theirs", fold, "micro_f1", value + fold / 100, "ok")
        for learner, value in (("x", 0.5), ("y", 0.7))
        for fold in range(3)
    ]
    (folder / "old").mkdir()
    columns = ["dataset", "learner", "classifier", "fold", "measure", "value", "status"]
    pd.DataFrame(rows, columns=columns).to_csv("old/scores.csv", index=False)
    assert report("old", "-o", "out") == 0
    assert Path("out/old/tables/micro_f1.csv").read_text().splitlines()[1] == "d,0.510 ± 0.010,0.710 ± 0.010"
    assert "from an earlier release" in Path("out/report.html").read_text()


@pytest.mark.parametrize("study", ["commu", "bir"])
@pytest.mark.scenario
def test_the_committed_tables_are_those_of_the_reference_run(folder, study):
    assert report(ROOT / "reference" / study, "-o", "out") == 0
    committed, page = ROOT / "docs/tables" / study, Path("out", study, "paper.md").read_text()
    assert (committed / "README.md").read_text() == page, "run `make tables`"
    for figure in re.findall(r"\((figures/.+\.png)\)", page):
        old, new = (matplotlib.image.imread(home / figure) for home in (committed, Path("out", study)))
        assert old.shape == new.shape and abs(old - new).mean() < 1e-4, "run `make tables`"
