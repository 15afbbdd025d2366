"""Testing claims on a table of scores. Each claim states one figure, and where that must lie."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from labelmetric.evaluation.readings import Reading
from labelmetric.evaluation.scores import Pair, ScoreTable
from labelmetric.evaluation.significance import (
    LEVEL,
    Overlap,
    WinTieLoss,
    friedman,
    outcome,
    paired_p_value,
    places,
)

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

    @property
    def is_own(self) -> bool:
        """Whether it is a study's claim, and no paper's."""
        return self.published == OUR_OWN

    @property
    def counts_wins(self) -> bool:
        """Whether its finding is given as wins/ties/losses."""
        return self.figure in ("wins", "losses", "wins_of_decided", "extra_wins")

    def groups(self) -> list[list[Pair]]:
        """For each classifier, the claim's own pair and then its rivals."""
        groups = []
        for classifier in self.classifiers:
            rivals = [(rival, classifier) if isinstance(rival, str) else rival for rival in self.rivals]
            groups.append([(self.learner, classifier), *rivals])
        return groups


class Case(NamedTuple):
    dataset: str
    measure: str
    own: Pair
    rivals: list[Pair]


class CurveTest(NamedTuple):
    """Of the scores as one parameter varies."""

    varies: bool  # Friedman's test over the folds tells the settings apart
    span: float  # the range of the settings' means


class Tally(NamedTuple):
    """A claim's figure, with the counts behind it as text."""

    figure: float
    text: str
    datasets: list[str]  # that of each case that counted


class Finding(NamedTuple):
    """A claim under one reading."""

    figure: float
    text: str
    holds: bool
    cases: int
    enough: bool  # whether enough ran for `holds` to be a verdict


class Evidence:
    """A study's scores and sweeps. `measures` are those of a claim that names none.

    `overlap` gives the correction of the tests for a data set, as `paired_p_value` takes it.
    """

    def __init__(
        self,
        scores: ScoreTable,
        sweep: pd.DataFrame,
        measures: Sequence[str],
        overlap: Callable[[str], Overlap],
    ) -> None:
        self.scores, self.measures, self.overlap = scores, measures, overlap
        self.curves: dict[tuple[str, ...], pd.DataFrame] = {}
        if len(sweep):
            self.curves = dict(list(sweep.groupby(["dataset", "learner", "classifier", "parameter"])))
        # Readings share most of their cells.
        self._cached_outcome = cache(self._outcome)
        self._cached_gain = cache(scores.rounded_gain)
        self._cached_curve_test = cache(self._curve_test)

    def finding(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Finding | None:
        """None if nothing that the claim is about has run."""
        datasets = [name for name in datasets if not claim.datasets or name in claim.datasets]
        tally_of = {
            "wins": self._wins_and_losses,
            "losses": self._wins_and_losses,
            "wins_of_decided": self._wins_and_losses,
            "extra_wins": self._extra_wins,
            "first_places": self._first_places,
            "lead_in_first_places": self._first_places,
            "influence": self._influence,
        }
        tally = tally_of[claim.figure](claim, reading, datasets)
        if tally is None:
            return None
        well_tested = {name for name in tally.datasets if self.scores.n_folds[name] >= NEEDS_FOLDS}
        enough = len(well_tested) >= claim.needs_datasets
        if claim.favoured:  # one data set is no group
            favoured, others = well_tested & set(claim.favoured), well_tested - set(claim.favoured)
            enough = enough and len(favoured) > 1 and len(others) > 1
        return Finding(tally.figure, tally.text, claim.holds_at(tally.figure), len(tally.datasets), enough)

    def _cases(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Iterator[Case]:
        for dataset, group in product(datasets, claim.groups()):
            own, *rivals = (reading.labels(dataset, pair) for pair in group)
            for measure in claim.measures or self.measures:
                yield Case(dataset, measure, own, rivals)

    def _wins_and_losses(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        outcomes, counted = [], []
        for dataset, measure, own, rivals in self._cases(claim, reading, datasets):
            for rival in rivals:
                found = self._cached_outcome(dataset, own, rival, measure)
                if found is not None:
                    outcomes.append(found)
                    counted.append(dataset)
        if not outcomes:
            return None
        counts = WinTieLoss.of(outcomes)
        n_decided = counts.wins + counts.losses
        figures = {
            "wins": counts.wins / counts.n_cases,
            "losses": counts.losses / counts.n_cases,
            "wins_of_decided": counts.wins / n_decided if n_decided else 0.5,
        }
        return Tally(figures[claim.figure], str(counts), counted)

    def _extra_wins(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        wins = claim.model_copy(update={"figure": "wins"})
        favoured = self._wins_and_losses(wins, reading, [name for name in datasets if name in claim.favoured])
        others = self._wins_and_losses(
            wins, reading, [name for name in datasets if name not in claim.favoured]
        )
        if favoured is None or others is None:
            return None
        text = f"{favoured.text} against {others.text}"
        return Tally(favoured.figure - others.figure, text, favoured.datasets + others.datasets)

    def _first_places(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        gains, counted = [], []
        for dataset, measure, own, rivals in self._cases(claim, reading, datasets):
            own_gain = self._cached_gain(dataset, own, measure)
            rival_gains = [self._cached_gain(dataset, rival, measure) for rival in rivals]
            if own_gain > -np.inf and max(rival_gains) > -np.inf:
                gains.append([own_gain, *rival_gains])
                counted.append(dataset)
        if not gains:
            return None
        share, *rival_shares = (places(gains) == 1).mean(axis=0)
        if claim.figure == "first_places":
            return Tally(share, f"{share:.1%}", counted)
        return Tally(share - max(rival_shares), f"{share:.1%} against {max(rival_shares):.1%}", counted)

    def _influence(self, claim: Claim, reading: Reading, datasets: Sequence[str]) -> Tally | None:
        tests, counted = [], []
        for dataset, group in product(datasets, claim.groups()):
            own = reading.labels(dataset, group[0])
            test = self._cached_curve_test(dataset, own, claim.parameter)
            if test is not None:
                tests.append(test)
                counted.append(dataset)
        if not tests:
            return None
        n_varying = sum(test.varies for test in tests)
        widest = max(test.span for test in tests)
        text = f"{n_varying} of {len(tests)} curves, by up to {widest:.3f}"
        return Tally(n_varying / len(tests), text, counted)

    def _outcome(self, dataset: str, own: Pair, rival: Pair, measure: str) -> int | None:
        differences = self.scores.differences(dataset, own, rival, measure)
        if len(differences) < 2:
            return None
        return outcome(differences, paired_p_value(differences, self.overlap(dataset)))

    def _curve_test(self, dataset: str, pair: Pair, parameter: str) -> CurveTest | None:
        curve = self.curves.get((dataset, *pair, parameter))
        if curve is None:
            return None
        by_fold = curve.pivot_table("average_precision", index="fold", columns="setting").dropna().to_numpy()
        if min(by_fold.shape) < 2:
            return None
        varies = friedman(by_fold, self.overlap(dataset)).p_value < LEVEL
        return CurveTest(varies, float(np.ptp(by_fold.mean(axis=0))))
