"""What the papers print and claim: a folder of data each, which is only ever compared with."""

from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict

FOLDER = Path(__file__).parent


class Claim(BaseModel):
    """A statement, the figure that tests it, and the rule for "holds". See docs/results.md."""

    model_config = ConfigDict(extra="forbid")

    text: str
    published: str
    figure: Literal["wins", "losses", "wins_of_decided", "first_places", "lead_in_first_places", "influence"]
    at_least: float = float("-inf")
    at_most: float = float("inf")
    learner: str
    classifiers: list[str]
    rivals: list[str | tuple[str, str]] = []  # a learner with the same classifier, or a pair
    parameter: str = ""

    def holds_at(self, figure: float) -> bool:
        return bool(self.at_least <= figure <= self.at_most)

    def groups(self) -> list[list[tuple[str, str]]]:
        """For each classifier, the claim's own pair and then its rivals."""
        return [
            [(name, classifier) if isinstance(name, str) else name for name in (self.learner, *self.rivals)]
            for classifier in self.classifiers
        ]


class FirstPlaces(BaseModel):
    """A paper's own count of how often the first of its learners ranks first and second."""

    learners: list[str]
    cases: int
    per_cent: dict[str, tuple[float, float]]  # by classifier


class Paper(BaseModel):
    model_config = ConfigDict(extra="forbid")

    measures: dict[str, int] = {}  # with the numbers of their tables
    tables: dict[str, int] = {}  # the numbers of its other tables, by our names for them
    notes: dict[str, str] = {}  # sentences to put under those
    first_places: FirstPlaces | None = None
    claims: dict[str, Claim] = {}


def names() -> list[str]:
    return sorted(file.parent.name for file in FOLDER.glob("*/paper.yaml"))


@cache
def read_paper(name: str | None) -> Paper:
    return Paper(**yaml.safe_load((FOLDER / name / "paper.yaml").read_bytes())) if name else Paper()
