"""Testing a paper's claims on a table of scores. Each claim states one figure, and where that must lie."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric.evaluation.readings import Reading
from labelmetric.evaluation.scores import Pair, ScoreTable, defined
from labelmetric.evaluation.significance import LEVEL, friedman, outcome
from labelmetric.papers import Claim

Case = tuple[str, str, Pair, list[Pair]]  # data set, measure, the claim's method, and its rivals


class Finding(NamedTuple):
    figure: float
    text: str
    holds: bool


class Evidence:
    """A study's scores and sweeps."""

    def __init__(self, scores: ScoreTable, sweep: pd.DataFrame, measures: Sequence[str]) -> None:
        self.scores, self.measures = scores, measures
        self.curves = (
            dict(list(sweep.groupby(["dataset", "learner", "classifier", "parameter"]))) if len(sweep) else {}
        )
        # Readings share most of their cells.
        self._outcome, self._mean = cache(self._test), cache(self._rounded_mean)
        self._varies = cache(self._test_curve)

    def finding(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Finding | None:
        """None if nothing that the claim is about has run."""
        if claim.figure == "influence":
            found = self._influence(claim, reading, datasets)
        elif claim.figure in ("first_places", "lead_in_first_places"):
            found = self._first_places(claim, reading, datasets)
        else:
            found = self._contest(claim, reading, datasets)
        return found and Finding(*found, claim.holds_at(found[0]))

    def _cases(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Iterator[Case]:
        for dataset, (own, *rivals) in product(datasets, claim.groups()):
            labels = [reading.labels(dataset, pair) for pair in (own, *rivals)]
            for measure in self.measures:
                yield dataset, measure, labels[0], labels[1:]

    def _contest(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> tuple[float, str] | None:
        outcomes = [
            self._outcome(dataset, measure, own, rival)
            for dataset, measure, own, rivals in self._cases(claim, reading, datasets)
            for rival in rivals
        ]
        wins, ties, losses = (outcomes.count(sign) for sign in (1, 0, -1))
        if not (n_cases := wins + ties + losses):
            return None
        figures = {
            "wins": wins / n_cases,
            "losses": losses / n_cases,
            "wins_of_decided": wins / (wins + losses) if wins + losses else 0.5,
        }
        return figures[claim.figure], f"{wins}/{ties}/{losses}"

    def _first_places(
        self, claim: Claim, reading: Reading, datasets: Sequence[str]
    ) -> tuple[float, str] | None:
        means = np.array(
            [
                [self._mean(dataset, measure, pair) for pair in (own, *rivals)]
                for dataset, measure, own, rivals in self._cases(claim, reading, datasets)
            ]
        ).reshape(-1, 1 + len(claim.rivals))
        means = means[np.isfinite(means[:, 0]) & np.isfinite(means[:, 1:]).any(axis=1)]
        if not len(means):
            return None
        own, *others = (means == means.max(axis=1, keepdims=True)).mean(axis=0)
        if claim.figure == "first_places":
            return own, f"{own:.1%}"
        return own - max(others), f"{own:.1%} against {max(others):.1%}"

    def _influence(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> tuple[float, str] | None:
        keys = [
            (dataset, *reading.labels(dataset, own), claim.parameter)
            for dataset, (own, *_) in product(datasets, claim.groups())
        ]
        if not (tests := [found for key in keys if (found := self._varies(key))]):
            return None
        count, widest = sum(varies for varies, _ in tests), max(span for _, span in tests)
        return count / len(tests), f"{count} of {len(tests)} curves, by up to {widest:.3f}"

    def _test(self, dataset: str, measure: str, own: Pair, rival: Pair) -> int | None:
        ours, theirs = (self.scores.gains(dataset, pair, measure) for pair in (own, rival))
        return outcome(differences) if len(differences := defined(ours - theirs)) > 1 else None

    def _rounded_mean(self, dataset: str, measure: str, pair: Pair) -> float:
        """As printed, so that equals share a place."""
        gains = defined(self.scores.gains(dataset, pair, measure))
        return round(float(gains.mean()), 3) if len(gains) else -np.inf

    def _test_curve(self, key: tuple[str, ...]) -> tuple[bool, float] | None:
        """Whether Friedman's test over the folds tells the settings apart, and the range of their means."""
        if key not in self.curves:
            return None
        by_fold = self.curves[key].pivot_table("average_precision", "fold", "setting").dropna().to_numpy()
        if min(by_fold.shape) < 2:
            return None
        return friedman(by_fold).p_value < LEVEL, float(np.ptp(by_fold.mean(axis=0)))
