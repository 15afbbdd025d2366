"""Choosing parameters by cross-validation. Nothing here is ever given a test row."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import chain, product
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Matrix, label_matrix
from labelmetric._utils.estimators import fit, fit_transform, is_ours, label_scores, predict, transform
from labelmetric.evaluation.measures import CONVENTIONS, Convention, mean_average_precision
from labelmetric.evaluation.outputs import Output
from labelmetric.neighbors.projected import points_of
from labelmetric.neighbors.search import search_both

log = logging.getLogger(__name__)

Params = dict[str, Any]
Grid = Mapping[str, Sequence[Any]]
Search = Literal["grid", "coordinate"]
Merit = Callable[[Output], Any]  # in tuning a number, and higher is better


class Rows(NamedTuple):
    X: Matrix
    Y: Matrix

    def take(self, rows: Any) -> "Rows":
        return Rows(self.X[rows], self.Y[rows])


class Choice(NamedTuple):
    learner: Params
    classifier: Params
    average_precision: float


class Judge(NamedTuple):
    """A classifier, with the settings to try, by which a learner's candidates are scored."""

    classifier: Any
    settings: Sequence[Params]
    merit: Merit


def average_precision(convention: Convention = CONVENTIONS["paper"]) -> Merit:
    return lambda output: mean_average_precision(output.truth, output.scores, convention)


def merit_of(name: str, function: str, higher_is_better: bool) -> Merit:
    sign = 1 if higher_is_better else -1
    return lambda output: sign * output.measured({name: function}, CONVENTIONS["paper"])[name]


def candidates(grid: Grid) -> list[Params]:
    """Every combination, with the last parameter changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def tune(
    learner: Any,
    classifier: Any,
    learner_grid: Grid,
    classifier_grid: Grid,
    train: Rows,
    n_folds: int = 3,
    seed: int = 0,
    convention: Convention = CONVENTIONS["paper"],
    *,
    search: Search = "grid",
    fallback_may_win: bool = True,
) -> Choice:
    """The parameters with the best mean average precision, for one classifier. See `tune_together`."""
    judge = Judge(classifier, candidates(classifier_grid), average_precision(convention))
    return tune_together(learner, learner_grid, [judge], train, n_folds, seed, search, fallback_may_win)[0]


def tune_together(
    learner: Any,
    grid: Grid,
    judges: Sequence[Judge],
    train: Rows,
    n_folds: int,
    seed: int,
    search: Search = "grid",
    fallback_may_win: bool = True,
) -> list[Choice]:
    """Each judge's choice, as if it were alone. A candidate that several want is fitted and searched once.

    A coordinate search starts at the learner's own values, and takes the best value of each parameter in
    turn, from the last to the first. The first of equals wins. Without `fallback_may_win`, a candidate that
    falls back to the original distance on any fold wins only if all do.
    """
    splits = KFold(n_folds, shuffle=True, random_state=seed).split(train.X)
    trials = [Trials(learner, train.take(inner), train.take(held_out)) for inner, held_out in splits]
    names, own = list(grid), learner.get_params() if search == "coordinate" else {}
    # A point is the position of each parameter's value in its list.
    start = tuple(
        list(grid[name]).index(own[name]) if own.get(name, ...) in grid[name] else 0 for name in names
    )
    points, choices = [start] * len(judges), []
    known: list[dict[tuple[int, ...], tuple[Floats, bool]]] = [{} for _ in judges]

    def params(point: tuple[int, ...]) -> Params:
        return {name: grid[name][at] for name, at in zip(names, point, strict=True)}

    for free in [[name] for name in reversed(names)] if search == "coordinate" and names else [names]:
        options = [
            list(
                product(
                    *(
                        range(len(grid[name])) if name in free else [at]
                        for name, at in zip(names, point, strict=True)
                    )
                )
            )
            for point in points
        ]
        wanted: dict[tuple[int, ...], list[int]] = {}
        for judge, own_options in enumerate(options):
            for point in own_options:
                if point not in known[judge]:
                    wanted.setdefault(point, []).append(judge)
        log.info("tuning %s: %d candidates on %d inner folds", ", ".join(free), len(wanted), n_folds)
        for point, asking in wanted.items():
            merits, fell_back = zip(
                *(trial.run(params(point), [judges[at] for at in asking]) for trial in trials), strict=True
            )
            for judge, by_fold in zip(asking, zip(*merits, strict=True), strict=True):
                # A fold with no row to rank favours nobody.
                known[judge][point] = np.nan_to_num(by_fold).mean(axis=0), any(fell_back)
        points = [
            max(
                own_options,
                key=lambda point: (fallback_may_win or not found[point][1], found[point][0].max()),
            )
            for own_options, found in zip(options, known, strict=True)
        ]
    for judge_, point, found in zip(judges, points, known, strict=True):
        merit = found[point][0]
        choices.append(Choice(params(point), judge_.settings[int(merit.argmax())], float(merit.max())))
    return choices


class Trials:
    """Scores a learner's candidates on one split."""

    def __init__(self, learner: Any, train: Rows, held_out: Rows) -> None:
        self.learner, self.train, self.held_out = learner, train, held_out
        # Our estimators share work between candidates. A subclass may have its own `fit`, so it does not.
        shares = is_ours(learner) and hasattr(learner, "embedder")
        self.embed = learner.embedder(*train, held_out.X) if shares else None
        self.with_original_distance: dict[int, list[float]] = {}

    def run(self, params: Params, judges: Sequence[Judge]) -> tuple[list[list[Any]], bool]:
        """Each judge's merit under each of its settings, and whether the learner fell back."""
        if self.embed is None:
            fitted = clone(self.learner).set_params(**params)
            X, query = fit_transform(fitted, *self.train), transform(fitted, self.held_out.X)
            return self._merits(X, query, judges), bool(getattr(fitted, "fell_back_", False))
        if embedded := self.embed(params):
            return self._merits(embedded[0], embedded[1], judges), False
        new = [judge for judge in judges if id(judge) not in self.with_original_distance]
        merits = self._merits(self.train.X, self.held_out.X, new)
        self.with_original_distance |= zip(map(id, new), merits, strict=True)
        return [self.with_original_distance[id(judge)] for judge in judges], True

    def _merits(self, X: Matrix, query: Matrix, judges: Sequence[Judge]) -> list[list[float]]:
        outputs = _outputs(judges, Rows(X, self.train.Y), Rows(query, self.held_out.Y))
        return [[judge.merit(next(outputs)) for _ in judge.settings] for judge in judges]


def score_candidates(
    learner: Any,
    classifier: Any,
    learners: list[Params],
    classifiers: list[Params],
    train: Rows,
    held_out: Rows,
    convention: Convention,
) -> tuple[Floats, list[bool]]:
    """Average precision on `held_out`, learners × classifiers, and which learners fell back."""
    trials, judges = (
        Trials(learner, train, held_out),
        [Judge(classifier, classifiers, average_precision(convention))],
    )
    found = [trials.run(params, judges) for params in learners]
    return np.array([merits[0] for merits, _ in found]), [fell_back for _, fell_back in found]


def _votes(classifier: Any) -> bool:
    return is_ours(classifier) and hasattr(classifier, "fit_neighbors")


def _outputs(judges: Sequence[Judge], train: Rows, held_out: Rows) -> Iterator[Output]:
    """For each setting of each judge. One search serves every k and every vote."""
    voters = {
        at: [copy(judge.classifier).set_params(**settings) for settings in judge.settings]
        for at, judge in enumerate(judges)
        if _votes(judge.classifier)
    }
    if all_voters := list(chain.from_iterable(voters.values())):
        for model in all_voters:
            validation.require_counts(model, "n_neighbors")
        k = max(model.n_neighbors for model in all_voters)
        needs_train = any(model.needs_training_neighbors for model in all_voters)
        among_train, found = search_both(train.X, held_out.X, k, needs_train)
    train, query = Rows(points_of(train.X), train.Y), points_of(held_out.X)
    for at, judge in enumerate(judges):
        for model in voters.get(at) or _fitted(judge, train):
            if at in voters:
                scores = model.fit_neighbors(train.Y, among_train).vote(found)
                decide = partial(model.decide, scores)
            else:
                scores, decide = label_scores(model, query), partial(predict, model, query)
            yield Output(held_out.Y, scores, lambda decide=decide: label_matrix(decide()))  # type: ignore[misc]


def _fitted(judge: Judge, train: Rows) -> Iterator[Any]:
    if is_ours(judge.classifier) and hasattr(judge.classifier, "fit_each"):
        return judge.classifier.fit_each(*train, judge.settings)
    return (fit(_variant(judge.classifier, settings), *train) for settings in judge.settings)


def _variant(classifier: Any, settings: Params) -> Any:
    return clone(classifier).set_params(**settings) if settings else clone(classifier)
