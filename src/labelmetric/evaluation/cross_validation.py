"""The workflow's folds, seeds and measures, for estimators in a Python session."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from labelmetric._utils.arrays import with_storage
from labelmetric._utils.seeds import derive_seed
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.grouping import Grouping
from labelmetric.errors import InputError
from labelmetric.evaluation.exchange import fold_files, read_folds
from labelmetric.evaluation.fitting import Recipe, fit_fold
from labelmetric.evaluation.folds import Folds, drawn_folds, require_respected, tested_rows
from labelmetric.evaluation.measures import Convention, named_convention
from labelmetric.evaluation.protocols import named_protocol
from labelmetric.evaluation.registry import LABEL_MEASURES, describe
from labelmetric.evaluation.scores import SCORE_COLUMNS, Pair
from labelmetric.evaluation.scoring import Scorer
from labelmetric.evaluation.trials import Rows
from labelmetric.features.mixed import Mixed, fitted_preprocessor
from labelmetric.learners.original import Original

NameOrFunction: TypeAlias = str | Callable[..., float]


def cross_validate(
    methods: Mapping[str, Any],
    data: Dataset,
    folds: Any = 10,
    *,
    repeats: int = 1,
    measures: Sequence[NameOrFunction] | Mapping[str, NameOrFunction] = tuple(LABEL_MEASURES),
    name: str | None = None,
    seed: int = 0,
    stratify: bool = False,
    scale: str | None = None,
    convention: str | None = None,
    protocol: str = "careful",
    groups: ArrayLike | None = None,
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
        the XC repository's files of training and of test rows; or a scikit-learn splitter.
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
    scale : {"auto", "none", "standard", "minmax", "unit"}, optional
        How to scale the features; by default as the protocol does. It is fitted on each fold's training rows.
    convention : {"neutral", "paper", "strict", "mulan", "meka", "sklearn"}, optional
        How the measures count tied scores, rows with no label or with all, and 0/0; by default as the
        protocol does.
    protocol : {"careful", "paper"}, default="careful"
        "careful" keeps duplicates and the rows of one id in one fold, scales numbers of different units,
        and measures by the convention "neutral". "paper" does none of that, as COMMU's and BiR's papers.
    groups : array-like of shape (n_rows,), optional
        Rows of one group stay in one fold. A splitter is given them. By default those of `data` are used.
    times : array-like of shape (n_rows,), optional
        A fold then trains on earlier rows only. By default those of `data` are used.

    Returns
    -------
    scores : pandas.DataFrame
        A row for each fold, method and measure. It has the columns of scores.csv, and `method` with the
        keys of `methods`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import labelmetric as lm
    >>> _ = Path("a.csv").write_text("x,tags\\n" + "".join(f"{x},low\\n{x + 99},high\\n" for x in range(20)))
    >>> scores = cross_validate({"knn": lm.KNN(3)}, lm.load("a.csv", "tags"), folds=4)
    >>> scores.query("measure == 'micro_f1'").value.tolist()
    [1.0, 1.0, 1.0, 1.0]
    """
    name, rules = name or data.name, named_protocol(protocol)
    functions, measured_by = _functions_by_name(measures), named_convention(convention or rules.convention)
    preprocessing = {"scale": scale or rules.scale, "mark_empty": rules.marks_empty_rows}
    data = _with_stated(data, groups, times)
    grouping = Grouping.of(data, rules.links_rows)
    rows = Rows(Mixed.of(with_storage(data.X), list(data.text.values())), data.targets, grouping)
    if isinstance(folds, Integral):
        if int(folds) < 2 or repeats < 1:
            raise InputError(f"There must be at least 2 folds and 1 repeat, not {folds} and {repeats}.")
        splits = drawn_folds(
            rows.Y, grouping, int(folds), repeats=repeats, seed=seed, name=name, stratify=stratify
        )
    elif repeats != 1 or stratify:
        raise InputError(
            "`repeats` and `stratify` need a number of folds; given folds are taken as they are."
        )
    else:
        splits = _given_folds(data, folds)
        require_respected(splits, Grouping.of(data, links_rows=False))

    table = []
    for fold, (is_test, is_train) in enumerate(zip(splits.tested, splits.trained, strict=True)):
        train, test = rows.take(is_train), rows.take(is_test)
        fold_seed = derive_seed(seed, name, fold)
        for key, method in methods.items():
            steps = _steps(key, method)
            scorer = _fitted_scorer(steps, train, test, preprocessing, fold_seed, measured_by)
            for measure, value in scorer.measures(functions).items():
                status = "skipped" if np.isnan(value) else "ok"
                table.append((key, name, *steps.names, fold, measure, value, status))
    return pd.DataFrame(table, columns=["method", *SCORE_COLUMNS])


class _Steps(NamedTuple):
    """A method as the workflow has it: a learner, and then a classifier."""

    names: Pair
    learner: BaseEstimator
    classifier: BaseEstimator


def _steps(key: str, method: Any) -> _Steps:
    if not isinstance(method, Pipeline) or len(method) == 1:
        return _Steps(("original", key), Original(), method)
    classifier_name, classifier = method.steps[-1]
    learner = method[0] if len(method) == 2 else method[:-1]
    return _Steps((key, classifier_name), learner, classifier)


def _fitted_scorer(
    steps: _Steps, train: Rows, test: Rows, preprocessing: dict[str, Any], seed: int, convention: Convention
) -> Scorer:
    preprocessor = fitted_preprocessor(train.X, [steps.learner, steps.classifier], **preprocessing)
    (record,) = fit_fold(
        train.through(preprocessor),
        test.through(preprocessor),
        learner=Recipe.of(steps.learner, seed),
        classifiers=[Recipe.of(steps.classifier, seed)],
        kept=None,
        inner_folds=0,
        seed=seed,
    )
    return Scorer(record, voter=None, train=train.Y, test=test.Y, convention=convention)


def _functions_by_name(
    measures: Sequence[NameOrFunction] | Mapping[str, NameOrFunction],
) -> dict[str, NameOrFunction]:
    """A built-in measure's function is given by its path."""
    named = measures if isinstance(measures, Mapping) else _named(measures)
    functions: dict[str, NameOrFunction] = {}
    for name, measure in named.items():
        if isinstance(measure, str) and measure != name:
            raise InputError(f"The built-in measure '{measure}' cannot be named '{name}'.")
        functions[name] = describe(measure).function if isinstance(measure, str) else measure
    return functions


def _named(measures: Sequence[NameOrFunction]) -> dict[str, NameOrFunction]:
    """Functions of one name, as lambdas are, get numbers."""
    named: dict[str, NameOrFunction] = {}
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


def _with_stated(data: Dataset, groups: Any, times: Any) -> Dataset:
    n_rows = data.X.shape[0]
    given = {"groups": groups, "times": times}
    columns: dict[str, Any] = {name: np.asarray(one) for name, one in given.items() if one is not None}
    for name, column in columns.items():
        if column.shape != (n_rows,) or pd.isna(column).any():
            raise InputError(f"`{name}` must have a value for each of the {n_rows} rows.")
    if times is not None and pd.api.types.is_string_dtype(pd.Series(columns["times"])):
        raise InputError(
            "`times` holds text, which may sort otherwise than it dates; use pandas.to_datetime."
        )
    return replace(data, **columns)


def _given_folds(data: Dataset, folds: Any) -> Folds:
    n_rows = data.X.shape[0]
    if isinstance(folds[0] if isinstance(folds, list | tuple) and folds else folds, str | os.PathLike):
        return read_folds(
            fold_files(folds), 1 + np.arange(n_rows) if data.row_numbers is None else data.row_numbers
        )
    if hasattr(folds, "split"):
        options = {} if data.groups is None else {"groups": data.groups}
        tested, trained = [], []
        for training_rows, test_rows in folds.split(data.X, data.Y, **options):
            trained.append(np.isin(np.arange(n_rows), training_rows))
            tested.append(np.isin(np.arange(n_rows), test_rows))
        return Folds(np.array(tested), np.array(trained))
    is_tested = tested_rows([np.asarray(folds)])
    if is_tested.shape[1:] != (n_rows,) or not is_tested.any(axis=1).all():
        raise InputError(f"`folds` must give each of the {n_rows} rows a fold, counting from 0.")
    return Folds.testing(is_tested)
