"""What the papers print and claim: a folder of data each, which is only ever compared with."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml
from pydantic import BaseModel, ConfigDict

from labelmetric.datasets.readers.sheets import read_sheet
from labelmetric.errors import InputError, nearest_name
from labelmetric.evaluation.claims import Claim
from labelmetric.evaluation.registry import describe

FOLDER = Path(__file__).parent


class Cell(NamedTuple):
    """One number of a paper's tables, with its standard deviation."""

    dataset: str
    learner: str
    classifier: str
    measure: str
    mean: float
    std: float
    note: str  # marks a suspect cell, which is counted apart


class FirstPlaces(BaseModel):
    """A paper's own count of how often the first of its learners ranks first and second."""

    learners: list[str]
    cases: int
    per_cent: dict[str, tuple[float, float]]  # by classifier


class Paper(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = ""  # as in "the COMMU paper"
    about: str = ""  # a sentence for a reader who does not know it
    proposes: str = ""  # its own learner
    folds: int | None = None
    convention: str = "paper"  # of its measures
    protocol: list[str] = []  # sentences on how our defaults differ from it
    figures: dict[str, int] = {}  # the numbers of its figures, by our names for them
    measures: dict[str, int] = {}  # with the numbers of their tables, or 0
    tables: dict[str, int] = {}  # the numbers of its other tables, by our names for them
    notes: dict[str, str] = {}  # sentences to put under those
    first_places: FirstPlaces | None = None
    claims: dict[str, Claim] = {}


@cache
def names() -> list[str]:
    return sorted(file.parent.name for file in FOLDER.glob("*/paper.yaml"))


def cells_file(paper: str) -> Path:
    """A paper is one of ours, by name, or a CSV file of its cells."""
    if paper in names():
        return FOLDER / paper / "cells.csv"
    if not Path(paper).suffix:
        raise InputError(
            f"the paper '{paper}' is neither built in nor a CSV file; {nearest_name(paper, names())}"
        )
    return Path(paper)


def read_cells(paper: str) -> list[Cell]:
    cells: dict[tuple[str, ...], Cell] = {}
    for line in read_sheet(cells_file(paper), ("dataset", "learner", "classifier", "measure", "mean")):
        key = line["dataset"], line["learner"], line["classifier"], line["measure"]
        try:
            describe(line["measure"])
        except InputError as error:
            raise line.error(str(error)) from None
        if key in cells:
            raise line.error("repeats an earlier cell.")
        if not all(key):
            raise line.error("has an empty name.")
        std = line.number("std") if line.get("std") else 0.0
        cells[key] = Cell(*key, mean=line.number("mean"), std=std, note=line.get("note", ""))
    if not cells:
        raise InputError(f"{paper}: has no cells.")
    return list(cells.values())


def read_paper(paper: str | None) -> Paper:
    if paper in names():
        return _described(paper)
    return paper_of(read_cells(paper) if paper else [])


def paper_of(cells: list[Cell]) -> Paper:
    """All that is known of a user's paper is its cells."""
    return Paper(measures={cell.measure: 0 for cell in cells})


@cache
def _described(name: str) -> Paper:
    return Paper(**yaml.safe_load((FOLDER / name / "paper.yaml").read_bytes()))


@cache
def bibliography() -> dict[str, str]:
    """The BibTeX entries of the built-in methods and data sets, by key."""
    text = (FOLDER / "references.bib").read_text(encoding="utf-8")
    entries = re.finditer(r"^@\w+\{(?P<key>[^,]+),.*?^\}", text, re.MULTILINE | re.DOTALL)
    return {entry["key"]: entry.group() for entry in entries}
