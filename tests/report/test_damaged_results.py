"""Results that are cut, or that mix two versions of a method, give no verdict."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT
from own_study import OWN_CODE, report, run_in

from labelmetric.cli import main

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("stored", ["study-1", "study-2"])
def test_scores_that_are_cut_anywhere_are_refused(folder, capsys, stored):
    scores = Path(shutil.copytree(FIXTURES / stored, "cut"), "mine/scores.csv")
    whole = scores.read_bytes()
    line_ends = [at + 1 for at, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for size in [*line_ends, *(end + 9 for end in line_ends), len(whole) - 2]:
        scores.write_bytes(whole[:size])
        assert report("cut", "-o", "out") == 2
        assert "scores.csv" in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize("keeps_description", [True, False])
def test_diff_fails_for_lost_cells(folder, capsys, keeps_description):
    whole = str(FIXTURES / "study-2")
    scores = Path(shutil.copytree(whole, "cut"), "mine/scores.csv")
    scores.write_text("".join(line for line in scores.read_text().splitlines(True) if ",cosine," not in line))
    if not keeps_description:
        scores.with_name("study.json").unlink()
    assert (main(["diff", whole, whole]), main(["diff", "cut", whole])) == (0, 1)
    assert "cut/mine" in capsys.readouterr().out


@pytest.mark.scenario
@pytest.mark.parametrize(
    ("own_code", "changed"),
    [
        (OWN_CODE.replace("    pass", "    unit = 2"), "learner scaled"),
        (OWN_CODE.replace("np.mean", "np.sum"), "measure size"),
    ],
    ids=["learner", "measure"],
)
def test_two_versions_under_one_name_are_not_merged(folder, capsys, own_code, changed):
    first = run_in(folder / "first", {"only": ["a"]})
    second = run_in(folder / "second", {"only": ["=b"]}, own_code=own_code)
    assert report(first, second, "-o", "out") == 2
    assert re.search(f"the code of .*the {changed} .*differs", capsys.readouterr().err)
