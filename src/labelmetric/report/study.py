"""A study's results."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.scores import CELL as CELL
from labelmetric.evaluation.scores import SCORE_COLUMNS as SCORE_COLUMNS
from labelmetric.evaluation.scores import ScoreTable
from labelmetric.report.layout import Layout, Pair, Part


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
    def table(self) -> ScoreTable:
        return ScoreTable(self.scores)

    def values(self, dataset: str, pair: Pair, measure: str) -> Floats:
        return self.table.values(dataset, pair, measure)

    def status(self, dataset: str, pair: Pair, measure: str) -> str:
        return self.table.status(dataset, pair, measure)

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
