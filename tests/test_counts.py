"""What the README, the manual and the article quote from the stored studies is what those hold."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import needs

ROOT = Path(__file__).parents[1]
COUNTS = runpy.run_path(str(ROOT / "reference/counts.py"))
STUDIES = sorted(file.parent.name for file in ROOT.glob("reference/*/study.json"))
PUBLISHED_RECORDS = {"54/96/0", "67/20/13", "85/43/22", "38/2/0", "29/18/13"}  # from COMMU's Table 8


def commits(study):
    described = json.loads((ROOT / "reference" / study / "study.json").read_bytes())
    return [run["git_commit"] for run in described["runs"]]


@pytest.mark.parametrize("study", STUDIES)
def test_every_quoted_figure_is_the_stored_one(study):
    for page in COUNTS["PAGES"]:
        assert page.read_text(encoding="utf-8") == COUNTS["up_to_date"](page, study), "run `make tables`"


def test_a_figure_that_differs_is_noticed(tmp_path):
    for name, text in (
        ("a.md", "In 1<!--bir.compared--> cells"),
        ("a.tex", r"In \stored{bir.compared}{1} cells"),
    ):
        (tmp_path / name).write_text(text)
        assert COUNTS["up_to_date"](tmp_path / name) == text.replace("1", "31")


def test_no_page_quotes_a_record_or_a_study_that_is_not_stored():
    for page in COUNTS["PAGES"]:
        text = page.read_text(encoding="utf-8")
        for pattern in (COUNTS["IN_MARKDOWN"], COUNTS["IN_LATEX"]):
            assert {quote["key"].partition(".")[0] for quote in pattern.finditer(text)} <= set(STUDIES)
            text = pattern.sub("", text)
        assert set(re.findall(r"\b\d+/\d+/\d+\b", text)) <= PUBLISHED_RECORDS, page.name
        assert "<!--" not in text, f"{page.name} has a figure's name with no figure before it"


def test_the_papers_studies_come_from_one_commit_and_each_part_of_the_field_names_its_own():
    assert sorted(folder.name for folder in ROOT.glob("reference/[a-z]*/") if folder.is_dir()) == STUDIES
    of_papers = ("commu", "bir", "unit-length", "bir-unit-length", "readings", "nje")
    (of_all,) = {commit for study in of_papers for commit in commits(study)}
    for commit in (of_all, *commits("field"), *commits("weak-labels")):
        assert re.fullmatch("[0-9a-f]{40}", commit)


@pytest.mark.scenario
@needs("pdflatex")
def test_the_article_builds_with_nothing_missing_or_too_wide(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "reference"))
    subprocess.run([sys.executable, ROOT / "docs/article/build.py", tmp_path], check=True)
    log = (tmp_path / "article.log").read_text(errors="replace")
    assert "undefined" not in log and "Overfull" not in log
    assert 7 <= int(re.search(r"article\.pdf \((\d+) pages", log)[1]) <= 10
