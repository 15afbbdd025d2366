"""What a reader of the stored studies' report is told, and sees."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from helpers import needs

from labelmetric.cli import main
from labelmetric.evaluation.claims import OUR_OWN
from labelmetric.report import _gains, _opening, _stored, claim_tables
from labelmetric.report.canvas import Picture, panels
from labelmetric.report.comparison import against_paper
from labelmetric.report.cutting import narrowed
from labelmetric.report.significance_tables import significance_table
from labelmetric.report.study_folder import _Chapters
from labelmetric.report.verdict_tables import verdict_table

REFERENCE = Path(__file__).parents[2] / "reference"
# For each mark of significance, whether its middle is level with its own cell's mean.
MARKS_IN_PLACE = """<script>
document.title = JSON.stringify([...document.querySelectorAll(".mark")].map(mark => {
  const box = mark.getBoundingClientRect(), middle = (box.top + box.bottom) / 2;
  const mean = mark.closest("td").querySelector("a").getBoundingClientRect();
  return mean.top < middle && middle < mean.bottom && box.left >= mean.right - 1;
}));
</script>"""


@cache
def stored(name):
    results = _stored.load(REFERENCE / name)
    return results, against_paper(results)


def findings(name):
    results, cells = stored(name)
    return _opening.findings(results, cells, claim_tables.verdicts(results))


def test_a_fixed_split_is_given_no_test_and_no_deviation():
    results, cells = stored("nje")
    assert {row[-1] for row in verdict_table(results, cells).rows} == {""}
    assert not significance_table(results, False).rows and not significance_table(results, True).rows
    assert "standard deviations" not in " ".join(findings("nje"))
    assert "standard deviations" in " ".join(findings("bir"))
    assert verdict_table(*stored("bir")).rows[0][-1].isdigit()


def test_a_papers_own_convention_is_no_departure_and_its_own_learner_no_rival():
    results, _ = stored("nje")
    assert "convention" not in " ".join(_opening.departures(results))
    assert set(_gains.gains(results).rival) == {"BR", "ML-kNN", "ECC"}


def test_a_control_opens_with_its_claims_in_their_order():
    (varied,) = stored("unit-length")[0].layout.varied
    quoted = [re.findall("“(.*)”", sentence) for sentence in findings("unit-length")]
    assert quoted == [*([claim.text] for claim in varied.claims.values()), []]


def test_our_claims_are_not_counted_among_the_papers():
    def holding(text, published):
        finding = claim_tables.Finding(figure=1.0, text="", holds=text == "holds", cases=9, enough=True)
        claim = stored("bir")[0].paper.claims["bir-beats-lm"].model_copy(update={"published": published})
        return claim_tables.Verdict(text, claim, {None: finding})

    verdicts = [holding("holds", "6/0/0"), holding("holds", "5/1/0"), holding("fails", OUR_OWN)]
    theirs, ours = _opening._under_readings(verdicts)
    assert "papers" in theirs and re.findall(r"\d+", theirs) == ["2", "2", "0", "0"]
    assert "our own" in ours and re.findall(r"\d+", ours) == ["1", "0", "0", "1"]


@pytest.mark.scenario
@needs("chromium")
@pytest.mark.parametrize(
    "methods", [[], ["--methods", "bir+knn-tuned", "cosine+knn-tuned"]], ids=["wide", "narrow"]
)
def test_a_mark_stands_beside_its_own_mean(tmp_path, methods):
    cut = ["--datasets", "scene", "enron", "--measures", "average_precision", *methods]
    assert main(["report", str(REFERENCE / "field"), *cut, "-o", str(tmp_path / "out")]) == 0
    page = tmp_path / "page.html"
    page.write_bytes((tmp_path / "out/report.html").read_bytes() + MARKS_IN_PLACE.encode())
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    shown = subprocess.check_output(
        [*browser, f"--user-data-dir={tmp_path}", "--dump-dom", page.as_uri()], text=True
    )
    in_place = json.loads(re.search("<title>(.*?)</title>", shown)[1])
    assert in_place and all(in_place)


def test_a_method_alone_is_not_named_the_best():
    results, _ = stored("unit-length")
    alone = narrowed(results, ["genbase", "yeast"], [("cosine", "knn")])
    assert "only method" in _opening.findings(alone, pd.DataFrame(), [])[0]


def test_a_figure_too_wide_to_read_is_only_a_file():
    chapters = _Chapters({})
    for name, inches in (("wide", 90), ("usual", 13)):
        chapters.add_figure(Picture(name, "", panels(1, 1, inches, 2)[0]), "Scores")
    assert [item.figure for item in chapters.in_order()[0].items] == ["usual"]
