"""The long table of scores, looked up by cell."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.registry import describe

CELL = ["dataset", "learner", "classifier", "measure"]
SCORE_COLUMNS = ["dataset", "learner", "classifier", "fold", "measure", "value", "status"]
Pair = tuple[str, str]  # a learner and a classifier


class _Folds(NamedTuple):
    """The scores of one cell."""

    values: Floats  # by fold number; NaN where there is none
    status: str


class ScoreTable:
    """A cell with a failed fold has no values, since a mean over the other folds would flatter it."""

    def __init__(self, scores: pd.DataFrame) -> None:
        folds, values, statuses = (scores[name].to_numpy() for name in ("fold", "value", "status"))
        no_values = np.full(folds.max(initial=-1) + 1, np.nan)
        self._not_run = _Folds(no_values, "not run")
        self._cells: dict[tuple[str, ...], _Folds] = {}
        for cell, rows in scores.groupby(CELL).indices.items():
            if "failed" in statuses[rows]:
                self._cells[cell] = _Folds(no_values, "failed")
            else:
                by_fold = no_values.copy()
                by_fold[folds[rows]] = values[rows]
                self._cells[cell] = _Folds(by_fold, statuses[rows[0]])
        self.n_folds: dict[str, int] = scores.groupby("dataset").fold.nunique().to_dict()

    def gains(self, dataset: str, pair: Pair, measure: str) -> Floats:
        """The measure by fold number, signed so that higher is better; NaN where there is none."""
        return describe(measure).sign * self._cell(dataset, pair, measure).values

    def rounded_gain(self, dataset: str, pair: Pair, measure: str) -> float:
        """The mean gain as tables print it, so that equals share a place; −inf if the pair did not run."""
        gains = defined(self.gains(dataset, pair, measure))
        return round(float(gains.mean()), 3) if len(gains) else -np.inf

    def differences(self, dataset: str, pair: Pair, rival: Pair, measure: str) -> Floats:
        """By how much the pair is better, on each fold that both have."""
        return defined(self.gains(dataset, pair, measure) - self.gains(dataset, rival, measure))

    def values(self, dataset: str, pair: Pair, measure: str) -> Floats:
        """The measure on each fold where it is defined, in fold order; empty if the pair did not run."""
        return defined(self._cell(dataset, pair, measure).values)

    def status(self, dataset: str, pair: Pair, measure: str) -> str:
        return self._cell(dataset, pair, measure).status

    def _cell(self, dataset: str, pair: Pair, measure: str) -> _Folds:
        return self._cells.get((dataset, *pair, measure), self._not_run)


def defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]
