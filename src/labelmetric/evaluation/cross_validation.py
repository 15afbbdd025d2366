"""The workflow's folds, seeds and measures, for estimators in a Python session."""

import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from labelmetric._utils.arrays import with_storage
from labelmetric._utils.classes import seeded
from labelmetric._utils.seeds import derive_seed
from labelmetric.datasets.dataset import Dataset
from labelmetric.errors import InputError
from labelmetric.evaluation.exchange import read_folds
from labelmetric.evaluation.fitting import Recipe, fit_fold
from labelmetric.evaluation.folds import Folds, repeated_folds, tested_rows, time_folds
from labelmetric.evaluation.measures import Convention, named_convention
from labelmetric.evaluation.registry import LABEL_MEASURES, describe
from labelmetric.evaluation.scores import SCORE_COLUMNS, Pair
from labelmetric.evaluation.scoring import Scorer
from labelmetric.evaluation.tuning import Rows
from labelmetric.features.mixed import Mixed, fitted_preprocessor
from labelmetric.learners.original import Original

Measure: TypeAlias = str | Callable[..., float]


def cross_validate(
    methods: Mapping[str, Any],
    data: Dataset,
    folds: Any = 10,
    *,
    repeats: int = 1,
    measures: Sequence[Measure] | Mapping[str, Measure] = tuple(LABEL_MEASURES),
    name: str | None = None,
    seed: int = 0,
    stratify: bool = False,
    scale: str = "none",
    convention: str = "paper",
    groups: Any = None,
    times: Any = None,
) -> pd.DataFrame:
    """Score classifiers, or pipelines that end in one, as the workflow would with the same settings.

    Parameters
    ----------
    methods : mapping of str to estimator
        Unfitted estimators by name. An unset `random_state` gets each fold's seed.
    data : Dataset
        The rows, as `load` gives them.
    folds : int, array-like of shape (n_rows,), path or splitter, default=10
        How many folds to draw; each row's fold, counting from 0; a file with the columns `row` and `fold`;
        or a scikit-learn splitter.
    repeats : int, default=1
        How often to draw the folds. More than one needs a number for `folds`.
    measures : sequence or mapping of str or callable, default=every built-in measure for labels
        Names of built-in measures, and functions of (Y, scores, predicted). A mapping also names the
        functions.
    name : str, optional
        The data set's name in the config, from which folds and seeds derive; by default its file's.
    seed : int, default=0
        The config's `seed`.
    stratify : bool, default=False
        Whether to draw the folds by iterative stratification of the labels.
    scale : {"none", "standard", "minmax", "unit"}, default="none"
        How to scale the features. The scaler is fitted on each fold's training rows.
    convention : {"paper", "strict", "mulan", "meka", "sklearn"}, default="paper"
        How the measures count tied scores, rows with no label or with all, and 0/0.
    groups : array-like of shape (n_rows,), optional
        Rows of one group stay in one fold. A splitter is given them.
    times : array-like of shape (n_rows,), optional
        A fold then trains on earlier rows only. Give `groups` or `times`, but not both; with neither,
        those of `data` are used.

    Returns
    -------
    scores : pandas.DataFrame
        A row for each fold, method and measure. It has the columns of scores.csv, and `method` with the
        keys of `methods`.

    Examples
    --------
    >>> import labelmetric as lm
    >>> _ = Path("a.csv").write_text("x,tags\\n" + "".join(f"{x},low\\n{x + 99},high\\n" for x in range(20)))
    >>> scores = cross_validate({"knn": lm.KNN(3)}, lm.load("a.csv", "tags"), folds=4)
    >>> scores.query("measure == 'micro_f1'").value.tolist()
    [1.0, 1.0, 1.0, 1.0]
    """
    name = name or data.name
    rows = Rows(Mixed.of(with_storage(data.X), list(data.text.values())), data.targets)
    functions = _functions_by_name(measures)
    if groups is None and times is None:
        groups, times = data.groups, data.times
    _require_one_for_each_row(rows.Y.shape[0], groups=groups, times=times)
    if isinstance(folds, Integral):
        splits = _drawn_folds(rows, int(folds), repeats, name, seed, stratify, groups, times)
    else:
        splits = _given_folds(data, folds, repeats, groups)

    table = []
    for fold, (is_test, is_train) in enumerate(zip(splits.tested, splits.trained, strict=True)):
        train, test = rows.take(is_train), rows.take(is_test)
        fold_seed = derive_seed(seed, name, fold)
        for key, method in methods.items():
            steps = _steps(key, method)
            scorer = _fitted_scorer(steps, train, test, scale, fold_seed, named_convention(convention))
            for measure, value in scorer.measures(functions).items():
                status = "skipped" if np.isnan(value) else "ok"
                table.append((key, name, *steps.names, fold, measure, value, status))
    return pd.DataFrame(table, columns=["method", *SCORE_COLUMNS])


class _Steps(NamedTuple):
    """A method as the workflow has it: a learner, and then a classifier."""

    names: Pair
    learner: Any
    classifier: Any


def _steps(key: str, method: Any) -> _Steps:
    if not isinstance(method, Pipeline) or len(method) == 1:
        return _Steps(("original", key), Original(), method)
    classifier_name, classifier = method.steps[-1]
    learner = method[0] if len(method) == 2 else method[:-1]
    return _Steps((key, classifier_name), learner, classifier)


def _fitted_scorer(
    steps: _Steps, train: Rows, test: Rows, scale: str, seed: int, convention: Convention
) -> Scorer:
    preprocessor = fitted_preprocessor(train.X, [steps.learner, steps.classifier], scale=scale)
    (record,) = fit_fold(
        Rows(preprocessor.transform(train.X), train.Y),
        Rows(preprocessor.transform(test.X), test.Y),
        learner=_untuned(steps.learner, seed),
        classifiers=[_untuned(steps.classifier, seed)],
        kept=None,
        inner_folds=0,
        seed=seed,
    )
    return Scorer(record, voter=None, train=train.Y, test=test.Y, convention=convention)


def _untuned(estimator: Any, seed: int) -> Recipe:
    return Recipe(build=lambda _: seeded(clone(estimator), seed))


def _functions_by_name(measures: Sequence[Measure] | Mapping[str, Measure]) -> dict[str, Measure]:
    """A built-in measure's function is given by its path."""
    named = measures if isinstance(measures, Mapping) else _named(measures)
    functions: dict[str, Measure] = {}
    for name, measure in named.items():
        if isinstance(measure, str) and measure != name:
            raise InputError(f"The built-in measure '{measure}' cannot be named '{name}'.")
        functions[name] = describe(measure).function if isinstance(measure, str) else measure
    return functions


def _named(measures: Sequence[Measure]) -> dict[str, Measure]:
    """Functions of one name, as lambdas are, get numbers."""
    named: dict[str, Measure] = {}
    built_in = {measure for measure in measures if isinstance(measure, str)}
    for measure in dict.fromkeys(measures):
        if isinstance(measure, str):
            named[measure] = measure
            continue
        stem = getattr(measure, "__name__", type(measure).__name__)
        name, number = stem, 1
        while name in named or name in built_in:
            number += 1
            name = f"{stem}_{number}"
        named[name] = measure
    return named


def _require_one_for_each_row(n_rows: int, **columns: Any) -> None:
    given = {name: column for name, column in columns.items() if column is not None}
    if len(given) > 1:
        raise InputError("Give `groups` or `times`, but not both.")
    for name, column in given.items():
        if np.shape(column) != (n_rows,) or pd.isna(np.asarray(column)).any():
            raise InputError(f"`{name}` must have a value for each of the {n_rows} rows.")


def _drawn_folds(
    rows: Rows, n_folds: int, repeats: int, name: str, seed: int, stratify: bool, groups: Any, times: Any
) -> Folds:
    if n_folds < 2 or repeats < 1:
        raise InputError(f"There must be at least 2 folds and 1 repeat, not {n_folds} and {repeats}.")
    if times is None:
        return Folds.testing(repeated_folds(rows.Y, n_folds, repeats, seed, name, stratify, groups))
    if pd.api.types.is_string_dtype(pd.Series(times)):
        raise InputError(
            "`times` holds text, which may sort otherwise than it dates; use pandas.to_datetime."
        )
    return time_folds(np.asarray(times), n_folds, repeats)


def _given_folds(data: Dataset, folds: Any, repeats: int, groups: Any) -> Folds:
    n_rows = data.X.shape[0]
    if repeats != 1:
        raise InputError("`repeats` needs a number of folds; a file of folds holds its own repeats.")
    if isinstance(folds, str | os.PathLike):
        return Folds.testing(read_folds(Path(folds), n_rows))
    if hasattr(folds, "split"):
        options = {} if groups is None else {"groups": groups}
        tested, trained = [], []
        for training_rows, test_rows in folds.split(data.X, data.Y, **options):
            trained.append(np.isin(np.arange(n_rows), training_rows))
            tested.append(np.isin(np.arange(n_rows), test_rows))
        return Folds(np.array(tested), np.array(trained))
    is_tested = tested_rows([np.asarray(folds)])
    if is_tested.shape[1:] != (n_rows,) or not is_tested.any(axis=1).all():
        raise InputError(f"`folds` must give each of the {n_rows} rows a fold, counting from 0.")
    return Folds.testing(is_tested)
