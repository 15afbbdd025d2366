"""Tuning and fitting on one fold. What is kept is enough to score it under any measure."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numba.core import event
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from labelmetric._utils import estimators, validation
from labelmetric._utils.arrays import Matrix, dense, distinct_label_sets, label_matrix
from labelmetric._utils.classes import seeded
from labelmetric._utils.seeds import global_seed
from labelmetric.classifiers._decision import Rule, decide, learn_rule
from labelmetric.errors import InputError
from labelmetric.evaluation.measures import CONVENTIONS
from labelmetric.evaluation.trials import ClassifierGrid, Params, Rows, ScoreFunction
from labelmetric.evaluation.tuning import (
    Grid,
    InnerFolds,
    Search,
    average_precision,
    candidates,
    tune_together,
)
from labelmetric.neighbors.approximate import ApproximateIndex
from labelmetric.neighbors.projected import Projected, points_of
from labelmetric.neighbors.search import search_both

Record = dict[str, Any]  # a fold of a stored "fits" file; docs/results.md lists its keys
DIAGNOSTICS = ("n_iter", "best_epoch", "fell_back", "collapsed", "objective_path", "nonzero_path")
RETRIEVED = 10  # test rows for each label set, by a learner that can retrieve
_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


@dataclass(frozen=True)
class Recipe:
    """How to make a method from chosen parameters, and how to choose them."""

    build: Callable[[Params], BaseEstimator]
    grid: Grid = field(default_factory=dict)
    search: Search = "grid"
    fallback_may_win: bool = True
    final_params: Params = field(default_factory=dict)  # for the fit on all training rows only
    learns_threshold: bool = False  # for a classifier: on the inner folds, in place of its own decisions
    tuning_params: Params = field(default_factory=dict)  # for the inner folds only, such as fewer trees

    @classmethod
    def of(cls, estimator: BaseEstimator, seed: int) -> Self:
        """For an estimator that is fitted as it is."""

        def build(chosen: Params) -> BaseEstimator:
            own = seeded(clone(estimator), seed)
            return own.set_params(**chosen) if chosen else own

        return cls(build)


class KeptNeighbors(NamedTuple):
    """The neighbours to store in place of a classifier's output, from which any vote can be taken later."""

    k: int
    method: str = "exact"


class Chosen(NamedTuple):
    """The parameters that tuning chose, and the decision rule if one was learned."""

    learner: Params
    classifier: Params
    rule: Rule | None = None


def choose(
    learner: Recipe,
    classifiers: Sequence[Recipe],
    train: Rows,
    folds: InnerFolds,
    score: ScoreFunction | None = None,
) -> list[Chosen]:
    """The parameters for each classifier, or one empty choice if there is no classifier."""
    if not any(recipe.grid or recipe.learns_threshold for recipe in (learner, *classifiers)):
        return [Chosen({}, {})] * max(len(classifiers), 1)
    score = score or average_precision(CONVENTIONS["neutral"])
    grids = [
        ClassifierGrid(
            recipe.build(recipe.tuning_params), candidates(recipe.grid), score, recipe.learns_threshold
        )
        for recipe in classifiers
    ]
    tuned = tune_together(
        learner.build(learner.tuning_params),
        learner.grid,
        grids,
        train,
        folds,
        learner.search,
        learner.fallback_may_win,
    )
    found = []
    for recipe, (choice, rows, scores) in zip(classifiers, tuned, strict=True):
        rule = learn_rule(scores, dense(train.Y[rows]) > 0) if recipe.learns_threshold else None
        found.append(Chosen(choice.learner, choice.classifier, rule))
    return found


def fit_fold(
    train: Rows,
    test: Rows,
    learner: Recipe,
    classifiers: Sequence[Recipe],
    kept: KeptNeighbors | None,
    inner_folds: int,
    seed: int,
    score: ScoreFunction | None = None,
    enough_held_out: int | None = None,
) -> list[Record]:
    """A record for each classifier: with `kept` the neighbours, and else that classifier's own output.

    An untuned learner needs no classifier to keep its neighbours, and then gives one record.
    """
    _require_rows(train, kept, inner_folds if learner.grid else None)
    with global_seed(seed):
        learner.build({})  # imports it before the clock starts
        started = _now()
        choices = choose(learner, classifiers, train, InnerFolds(inner_folds, seed, enough_held_out), score)
        tuning_seconds = (_now() - started) / len(choices)
        learner_params = [choice.learner for choice in choices]
        records: list[Record] = []
        for at, choice in enumerate(choices):
            first_alike = learner_params.index(choice.learner)
            if kept and first_alike < at:  # the same distance gives the same neighbours
                records.append(records[first_alike])
            else:
                last_step = kept or classifiers[at]
                records.append(_final_fit(train, test, learner, last_step, choice, tuning_seconds))
        return records


def _final_fit(
    train: Rows,
    test: Rows,
    learner: Recipe,
    last_step: KeptNeighbors | Recipe,
    choice: Chosen,
    tuning_seconds: float,
) -> Record:
    """The learner on all training rows, and then the neighbour search or the classifier."""
    started = _now()
    fitted = learner.build(choice.learner | learner.final_params)
    train_points = estimators.fit_transform(fitted, train.X, train.Y, train.groups)
    test_points = estimators.transform(fitted, test.X)
    learned = _now()

    diagnostics = _diagnostics(fitted)
    if isinstance(last_step, KeptNeighbors):
        train_points = _with_projection(fitted, train.X, train_points)
        test_points = _with_projection(fitted, test.X, test_points)
        record = _neighbors(train_points, test_points, last_step, diagnostics)
    else:
        model = last_step.build(choice.classifier | last_step.final_params)
        diagnostics |= _diagnostics(estimators.fit(model, train_points, train.Y, train.groups))
        if choice.rule:
            diagnostics["threshold"] = choice.rule.threshold
        record = _predictions(model, test_points, test.Y, choice.rule)
    seconds = {"tune": tuning_seconds, "learn": learned - started, "classify": _now() - learned}

    if hasattr(fitted, "retrieve") and sparse.issparse(test.Y) and test.Y.shape[0] >= RETRIEVED:
        # The test label sets are only the queries here; the learner is already fitted.
        queries = distinct_label_sets(test.Y)[0]
        record["retrieved"] = fitted.retrieve(queries, test.X, RETRIEVED).astype(np.int32)
    params = choice.learner | choice.classifier
    return record | {"params": params, "seconds": seconds, "diagnostics": diagnostics}


def _require_rows(train: Rows, kept: KeptNeighbors | None, inner_folds: int | None) -> None:
    n_rows = train.Y.shape[0]
    if inner_folds:
        n_rows = n_rows * (inner_folds - 1) // inner_folds
    if kept and n_rows <= kept.k:
        when = " while tuning" if inner_folds else ""
        raise InputError(f"{n_rows} training rows are left{when}, too few for k = {kept.k} neighbours.")


def _diagnostics(fitted: BaseEstimator) -> dict[str, Any]:
    found = {name: getattr(fitted, f"{name}_", None) for name in DIAGNOSTICS}
    return {name: np.asarray(value).tolist() for name, value in found.items() if value is not None}


def _with_projection(learner: BaseEstimator, X: Matrix, embedded: Matrix) -> Matrix | Projected:
    """With the features and the matrix that gave them, if the learner is linear."""
    matrix = getattr(learner, "projection_", None) if estimators.is_ours(learner) else None
    if matrix is None:
        return embedded
    return Projected(embedded, sparse.csr_array(validation.query_features(learner, X)), matrix)


def _neighbors(train: Matrix, query: Matrix, kept: KeptNeighbors, diagnostics: dict[str, Any]) -> Record:
    """An approximate search adds its recall to `diagnostics`."""
    if kept.method == "exact":
        among_train, found = search_both(train, query, kept.k)
    else:
        index = ApproximateIndex(points_of(train))
        among_train = index.search(None, kept.k)
        found = index.search(points_of(query), kept.k)
        diagnostics["recall"] = index.recall(points_of(query), found)
    assert among_train
    return {
        "train_neighbors": among_train.rows.astype(np.int32),
        "test_neighbors": found.rows.astype(np.int32),
        "test_distances": found.distances,
        "test_embedding": points_of(query),
    }


def _predictions(model: BaseEstimator, query: Matrix, truth: Matrix, rule: Rule | None) -> Record:
    if not sparse.issparse(truth):  # real-valued targets, whose predictions are kept as the scores
        predicted = estimators.predict(model, query)
        scores = predicted.reshape(len(predicted), -1)
        _require_valid(model, "scores", scores, truth.shape)
        return {"scores": scores}
    scores = estimators.label_scores(model, query)
    chosen = decide(scores, *rule) if rule else estimators.predict(model, query)
    _require_valid(model, "scores", scores, truth.shape)
    _require_valid(model, "predictions", chosen, truth.shape)
    return {"scores": scores, "predicted": label_matrix(chosen)}


def _require_valid(model: BaseEstimator, what: str, values: Matrix, shape: tuple[int, ...]) -> None:
    if values.shape != shape:
        raise InputError(f"{type(model).__name__} gave {what} of shape {values.shape}, not {shape}.")
    if not np.isfinite(values).all():
        raise InputError(f"{type(model).__name__} gave {what} with NaN or infinity.")


def _now() -> float:
    """It stands still while numba compiles or loads code, which is no part of a method's time."""
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0)
