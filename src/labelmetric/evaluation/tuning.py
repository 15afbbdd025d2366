"""Choosing parameters by cross-validation. Nothing here is ever given a test row."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

from labelmetric._utils.arrays import Floats, Integers
from labelmetric.datasets.grouping import Grouping, group_folds
from labelmetric.errors import InputError
from labelmetric.evaluation.folds import Folds, tested_rows, time_folds
from labelmetric.evaluation.measures import CONVENTIONS, Convention, mean_average_precision
from labelmetric.evaluation.trials import ClassifierGrid, Outcome, Params, Rows, ScoreFunction, Trials

log = logging.getLogger(__name__)

Grid = Mapping[str, Sequence[Any]]
Search = Literal["grid", "coordinate"]
Point = tuple[int, ...]  # the position of each parameter's value in its list


class Choice(NamedTuple):
    learner: Params
    classifier: Params
    average_precision: float


class Tuned(NamedTuple):
    """A choice, with the scores that it gave the held-out rows if its grid keeps them."""

    choice: Choice
    held_out_rows: Integers
    held_out_scores: Floats


class InnerFolds(NamedTuple):
    n_folds: int = 3
    seed: int = 0
    enough_rows: int | None = None  # once so many have been held out, the other folds are left out

    def splits(self, train: Rows) -> list[tuple[Integers, Integers]]:
        """The rows to fit on and the held-out ones, for each fold."""
        found, n_held_out = [], 0
        for inner, held_out in self._every_split(train.grouping or Grouping(train.groups)):
            if self.enough_rows is None or n_held_out < self.enough_rows:
                found.append((inner, held_out))
                n_held_out += len(held_out)
        return found

    def _every_split(self, grouping: Grouping) -> Iterable[tuple[Integers, Integers]]:
        n_times = 1 if grouping.times is None else len(np.unique(grouping.times))
        if n_times > 1:  # only the last period, as the earlier ones leave little to fit on
            return time_folds(grouping, min(self.n_folds, n_times) - 1).indices()[-1:]
        if not grouping.has_shared_groups:
            return KFold(self.n_folds, shuffle=True, random_state=self.seed).split(grouping.groups)
        if grouping.n_groups == 1:
            raise InputError("The training rows are all of one group, so none can be left out for tuning.")
        fold_of_row = group_folds(grouping.groups, self.n_folds, np.random.default_rng(self.seed))
        return Folds.testing(tested_rows([fold_of_row])).indices()


def average_precision(convention: Convention) -> ScoreFunction:
    return lambda output: mean_average_precision(output.truth, output.scores, convention)


def score_function(name: str, function: str, higher_is_better: bool, convention: Convention) -> ScoreFunction:
    sign = 1 if higher_is_better else -1
    return lambda output: sign * output.measured({name: function}, convention)[name]


def candidates(grid: Grid) -> list[Params]:
    """Every combination, with the last parameter changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def tune(
    learner: BaseEstimator,
    classifier: BaseEstimator,
    learner_grid: Grid,
    classifier_grid: Grid,
    train: Rows,
    n_folds: int = 3,
    seed: int = 0,
    convention: Convention = CONVENTIONS["neutral"],
    *,
    search: Search = "grid",
    fallback_may_win: bool = True,
) -> Choice:
    """The parameters with the best mean average precision, for one classifier. See `tune_together`."""
    classifiers = [ClassifierGrid(classifier, candidates(classifier_grid), average_precision(convention))]
    folds = InnerFolds(n_folds, seed)
    return tune_together(learner, learner_grid, classifiers, train, folds, search, fallback_may_win)[0].choice


@dataclass
class _Result:
    """Of one of the learner's candidates, with the classifier's best setting for it."""

    is_eligible: bool
    score: float
    setting: int
    held_out_scores: list[Floats]  # for each fold; emptied once a better candidate is known

    @property
    def standing(self) -> tuple[bool, float]:
        return self.is_eligible, self.score


@dataclass
class _Progress:
    """The search for one classifier: the best point so far, and the result of each point tried."""

    classifier: ClassifierGrid
    point: Point
    results: dict[Point, _Result] = field(default_factory=dict)

    def add(self, point: Point, result: _Result) -> None:
        self.results[point] = result
        best = max(one.standing for one in self.results.values())
        for one in self.results.values():
            if one.standing < best:
                one.held_out_scores = []

    def move_to_best_of(self, points: list[Point]) -> None:
        self.point = max(points, key=lambda point: self.results[point].standing)


def tune_together(
    learner: BaseEstimator,
    grid: Grid,
    classifiers: Sequence[ClassifierGrid],
    train: Rows,
    folds: InnerFolds,
    search: Search = "grid",
    fallback_may_win: bool = True,
) -> list[Tuned]:
    """Each classifier's choice, as if it were alone. A candidate that several want is fitted once.

    A coordinate search starts at the learner's own values, and takes the best value of each parameter in
    turn, from the last to the first. The first of equals wins. Without `fallback_may_win`, a candidate that
    falls back to the original distance on any fold wins only if all do.
    """
    splits = folds.splits(train)
    trials = [Trials(learner, train.take(inner), train.take(held_out)) for inner, held_out in splits]
    if search == "coordinate" and grid:
        start = _start(grid, learner.get_params())
        stages = [[name] for name in reversed(list(grid))]
    else:
        start = _start(grid, {})
        stages = [list(grid)]
    searches = [_Progress(classifier, start) for classifier in classifiers]

    for free_parameters in stages:
        log.info("tuning %s on %d inner folds", ", ".join(free_parameters) or "the classifier", len(trials))
        wanted = [_points_through(grid, one.point, free_parameters) for one in searches]
        for point in dict.fromkeys(chain(*wanted)):
            waiting = [
                one
                for one, points in zip(searches, wanted, strict=True)
                if point in points and point not in one.results
            ]
            if not waiting:
                continue
            grids = [one.classifier for one in waiting]
            by_fold = [trial.run(_params(grid, point), grids) for trial in trials]
            for at, one in enumerate(waiting):
                one.add(point, _result(by_fold, at, fallback_may_win))
        for one, points in zip(searches, wanted, strict=True):
            one.move_to_best_of(points)

    held_out_rows = np.concatenate([held_out for _, held_out in splits])
    found = []
    for one in searches:
        result = one.results[one.point]
        choice = Choice(_params(grid, one.point), one.classifier.settings[result.setting], result.score)
        found.append(Tuned(choice, held_out_rows, np.vstack(result.held_out_scores)))
    return found


def _result(by_fold: list[Outcome], classifier: int, fallback_may_win: bool) -> _Result:
    """For the classifier at this position in the outcomes."""
    is_eligible = fallback_may_win or not any(outcome.fell_back for outcome in by_fold)
    # A fold with no row to rank favours nobody.
    by_setting = np.nan_to_num([outcome.values[classifier] for outcome in by_fold]).mean(axis=0)
    best = int(by_setting.argmax())
    scores = [outcome.scores[classifier][best] for outcome in by_fold]
    return _Result(is_eligible, float(by_setting[best]), best, scores)


def _params(grid: Grid, point: Point) -> Params:
    return {name: grid[name][at] for name, at in zip(grid, point, strict=True)}


def _start(grid: Grid, own: Params) -> Point:
    """At the learner's own values where the grid has them, and else at the first."""
    return tuple(
        list(values).index(own[name]) if name in own and own[name] in values else 0
        for name, values in grid.items()
    )


def _points_through(grid: Grid, point: Point, free: list[str]) -> list[Point]:
    """All that differ from `point` only in the free parameters."""
    positions = [
        range(len(grid[name])) if name in free else [at] for name, at in zip(grid, point, strict=True)
    ]
    return list(product(*positions))


def score_candidates(
    learner: BaseEstimator,
    classifier: BaseEstimator,
    learners: list[Params],
    classifiers: list[Params],
    train: Rows,
    held_out: Rows,
    convention: Convention,
) -> tuple[Floats, list[bool]]:
    """Average precision on `held_out`, learners × classifiers, and which learners fell back."""
    trials = Trials(learner, train, held_out)
    grid = ClassifierGrid(classifier, classifiers, average_precision(convention))
    values, fell_back = [], []
    for params in learners:
        outcome = trials.run(params, [grid])
        values.append(outcome.values[0])
        fell_back.append(outcome.fell_back)
    return np.array(values), fell_back
