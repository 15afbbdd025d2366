"""Testing claims on a table of scores. Each claim states one figure, and where that must lie."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from labelmetric.evaluation.readings import Reading
from labelmetric.evaluation.scores import Pair, ScoreTable, defined
from labelmetric.evaluation.significance import LEVEL, friedman, outcome

OUR_OWN = "our own claim"
NEEDS_FOLDS = 5  # with fewer, the tests can hardly tell two methods apart


class Claim(BaseModel):
    """A statement, the figure that tests it, and the rule for "holds". See docs/results.md."""

    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="constants")

    text: str
    published: str = OUR_OWN
    figure: Literal[
        "wins", "losses", "wins_of_decided", "first_places", "lead_in_first_places", "influence", "extra_wins"
    ]
    at_least: float = float("-inf")
    at_most: float = float("inf")
    learner: str
    classifiers: list[str]
    rivals: list[str | tuple[str, str]] = []  # a learner with the same classifier, or a pair
    parameter: str = ""
    measures: list[str] = []  # by default the paper's, or else the study's
    datasets: list[str] = []  # by default all of the study's
    favoured: list[str] = []  # for extra_wins: the data sets on which the learner should win more often
    needs_datasets: int = 3  # with fewer, too little ran to judge

    def holds_at(self, figure: float) -> bool:
        return bool(self.at_least <= figure <= self.at_most)

    def groups(self) -> list[list[tuple[str, str]]]:
        """For each classifier, the claim's own pair and then its rivals."""
        return [
            [(name, classifier) if isinstance(name, str) else name for name in (self.learner, *self.rivals)]
            for classifier in self.classifiers
        ]


class Case(NamedTuple):
    dataset: str
    measure: str
    own: Pair
    rivals: list[Pair]


class Tally(NamedTuple):
    figure: float
    text: str
    datasets: list[str]  # that of each case that counted


class Finding(NamedTuple):
    figure: float
    text: str
    holds: bool
    cases: int
    enough: bool  # whether enough ran for `holds` to be a verdict


class Evidence:
    """A study's scores and sweeps. `measures` are those of a claim that names none."""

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
        datasets = [name for name in datasets if not claim.datasets or name in claim.datasets]
        tally_of = {
            "influence": self._influence,
            "first_places": self._first_places,
            "lead_in_first_places": self._first_places,
            "extra_wins": self._extra_wins,
        }
        tally = tally_of.get(claim.figure, self._contest)(claim, reading, datasets)
        if tally is None:
            return None
        well_tested = {name for name in tally.datasets if self.scores.n_folds[name] >= NEEDS_FOLDS}
        enough = len(well_tested) >= claim.needs_datasets
        if claim.favoured:  # one data set is no group
            enough &= min(len(well_tested & set(claim.favoured)), len(well_tested - set(claim.favoured))) > 1
        return Finding(tally.figure, tally.text, claim.holds_at(tally.figure), len(tally.datasets), enough)

    def _cases(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Iterator[Case]:
        for dataset, group in product(datasets, claim.groups()):
            own, *rivals = (reading.labels(dataset, pair) for pair in group)
            for measure in claim.measures or self.measures:
                yield Case(dataset, measure, own, rivals)

    def _contest(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        outcomes, counted = [], []
        for dataset, measure, own, rivals in self._cases(claim, reading, datasets):
            for rival in rivals:
                if (found := self._outcome(dataset, measure, own, rival)) is not None:
                    outcomes.append(found)
                    counted.append(dataset)
        if not outcomes:
            return None
        wins, ties, losses = (outcomes.count(sign) for sign in (1, 0, -1))
        figures = {
            "wins": wins / len(outcomes),
            "losses": losses / len(outcomes),
            "wins_of_decided": wins / (wins + losses) if wins + losses else 0.5,
        }
        return Tally(figures[claim.figure], f"{wins}/{ties}/{losses}", counted)

    def _extra_wins(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        wins = claim.model_copy(update={"figure": "wins"})
        favoured = self._contest(wins, reading, [name for name in datasets if name in claim.favoured])
        others = self._contest(wins, reading, [name for name in datasets if name not in claim.favoured])
        if favoured is None or others is None:
            return None
        text = f"{favoured.text} against {others.text}"
        return Tally(favoured.figure - others.figure, text, favoured.datasets + others.datasets)

    def _first_places(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        rows, counted = [], []
        for dataset, measure, own, rivals in self._cases(claim, reading, datasets):
            row = [self._mean(dataset, measure, pair) for pair in (own, *rivals)]
            if row[0] > -np.inf and max(row[1:]) > -np.inf:
                rows.append(row)
                counted.append(dataset)
        if not rows:
            return None
        means = np.array(rows)
        share, *others = (means == means.max(axis=1, keepdims=True)).mean(axis=0)
        if claim.figure == "first_places":
            return Tally(share, f"{share:.1%}", counted)
        return Tally(share - max(others), f"{share:.1%} against {max(others):.1%}", counted)

    def _influence(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        tests, counted = [], []
        for dataset, (own, *_) in product(datasets, claim.groups()):
            if found := self._varies((dataset, *reading.labels(dataset, own), claim.parameter)):
                tests.append(found)
                counted.append(dataset)
        if not tests:
            return None
        count, widest = sum(varies for varies, _ in tests), max(span for _, span in tests)
        return Tally(count / len(tests), f"{count} of {len(tests)} curves, by up to {widest:.3f}", counted)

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
