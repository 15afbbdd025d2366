"""A study's results, and how they are to be shown."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labelmetric.arrays import Floats

CELL = ["dataset", "learner", "classifier", "measure"]
SCORE_COLUMNS = ["dataset", "learner", "classifier", "fold", "measure", "value", "status"]
Pair = tuple[str, str]


class Part(NamedTuple):
    """The main comparison of a study, or one of its extras."""

    title: str
    datasets: list[str]
    pairs: list[Pair]
    is_crossed: bool  # every learner meets every classifier

    def groups(self) -> dict[str | None, list[Pair]]:
        """The pairs that compete with each other: by classifier in a cross product, else all together."""
        if not self.is_crossed or len({learner for learner, _ in self.pairs}) == 1:
            return {None: self.pairs}
        classifiers = dict.fromkeys(classifier for _, classifier in self.pairs)
        return {name: [pair for pair in self.pairs if pair[1] == name] for name in classifiers}

    def columns(self) -> list[Pair]:
        return [pair for group in self.groups().values() for pair in group]


@dataclass
class Layout:
    name: str
    paper: str | None
    caveat: str  # goes under every table
    convention: str
    main: Part
    extras: dict[str, Part]
    focus: list[str]  # the methods that are tested against the others
    retrieval: bool
    against_best_published: bool
    datasets: dict[str, dict[str, Any]]
    learners: dict[str, dict[str, Any]]
    classifiers: dict[str, dict[str, Any]]

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Layout":
        def part(values: dict[str, Any]) -> Part:
            return Part(**values)._replace(
                pairs=[(learner, classifier) for learner, classifier in values["pairs"]]
            )

        extras = {name: part(values) for name, values in plain["extras"].items()}
        return replace(cls(**plain), main=part(plain["main"]), extras=extras)

    def title(self, pair: Pair, part: Part | None = None) -> str:
        """kNN-COMMU, as the papers write it. Among listed pairs, the original distance goes unsaid."""
        learner, classifier = self.learner_title(pair[0]), self.classifier_title(pair[1])
        is_plain = pair[0] == "original" and None in (part or self.main).groups()
        return classifier if is_plain else f"{classifier}-{learner}"

    def short_title(self, pair: Pair, part: Part) -> str:
        """Enough to tell a pair from the others in its group."""
        return self.title(pair, part) if None in part.groups() else self.learner_title(pair[0])

    def learner_title(self, name: str) -> str:
        return self.learners.get(name, {}).get("title", name)

    def classifier_title(self, name: str) -> str:
        return self.classifiers.get(name, {}).get("title", name)

    def color(self, pair: Pair, part: Part) -> str:
        is_plain = pair[0] == "original" and None in part.groups()
        return (self.classifiers[pair[1]] if is_plain else self.learners[pair[0]])["color"]


@dataclass
class Results:
    layout: Layout
    scores: pd.DataFrame
    alternatives: pd.DataFrame = field(default_factory=pd.DataFrame)
    fits: list[dict[str, Any]] = field(default_factory=list)
    sweep: pd.DataFrame = field(default_factory=pd.DataFrame)
    galleries: list[dict[str, Any]] = field(default_factory=list)
    statistics: dict[str, dict[str, Any]] = field(default_factory=dict)
    audit: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def _cells(self) -> dict[tuple[str, ...], tuple[Floats, str]]:
        ordered = self.scores.sort_values("fold", kind="stable")
        values, statuses = ordered.value.to_numpy(), ordered.status.to_numpy()
        return {
            cell: (values[rows], statuses[rows[0]]) for cell, rows in ordered.groupby(CELL).indices.items()
        }

    def values(self, dataset: str, pair: Pair, measure: str) -> Floats:
        """The measure on each fold where it is defined, in fold order; empty if the pair did not run."""
        values = self._cells.get((dataset, *pair, measure), (np.empty(0), ""))[0]
        return values[~np.isnan(values)]

    def status(self, dataset: str, pair: Pair, measure: str) -> str:
        return self._cells.get((dataset, *pair, measure), (None, "not run"))[1]

    def measures(self, part: Part) -> list[str]:
        return list(dict.fromkeys(self.scores.measure[self.scores.dataset.isin(part.datasets)]))

    def ran(self, part: Part) -> list[str]:
        return [dataset for dataset in part.datasets if dataset in self.statistics]

    def fits_of(self, dataset: str, pair: Pair) -> list[dict[str, Any]]:
        return [
            fit
            for fit in self.fits
            if (fit["dataset"], fit["learner"], fit["classifier"]) == (dataset, *pair)
        ]


def deviation(values: Floats) -> float:
    """The sample standard deviation; 0 for a single split, as the papers print it."""
    return float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
