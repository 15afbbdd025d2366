"""Tune and fit a learner on some folds. Store the neighbours, or the output of a classifier that has none."""

import logging
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric import estimators, storage
from labelmetric.arrays import Matrix, distinct_label_sets, label_matrix
from labelmetric.errors import InputError
from labelmetric.neighbors.approximate import ApproximateIndex
from labelmetric.neighbors.search import search as exact_search
from labelmetric.pipeline.classes import instantiate
from labelmetric.pipeline.experiment import Experiment
from labelmetric.seeds import derive_seed
from labelmetric.tuning import Rows, tune

log = logging.getLogger(__name__)

Spec = dict[str, Any]
DIAGNOSTICS = ("n_iter", "best_epoch", "fell_back", "collapsed", "objective_path", "nonzero_path")
RETRIEVED = 10


def run(
    output: Path,
    dataset: str,
    prepared: str,
    folds: str,
    fold_numbers: list[int],
    preprocessing: dict[str, Any] | None,
    seed: int,
    learner: Spec,
    classifier: Spec | None,
    inner_folds: int | None,
    search: Spec | None,
) -> None:
    experiment = Experiment(prepared, folds)
    n_rows, n_labels = experiment.rows.Y.shape
    is_skipped = any(
        n_rows >= (method["skip_from_rows"] or np.inf) or n_labels >= (method["skip_from_labels"] or np.inf)
        for method in filter(None, (learner, classifier))
    )
    records = []
    for fold in fold_numbers:
        if is_skipped:
            records.append({"fold": fold, "status": "skipped"})
            continue
        log.info("fold %d", fold)
        train, test = experiment.split(fold, preprocessing)
        _require_rows(dataset, train, search, inner_folds)
        fold_seed, checkpoint = derive_seed(seed, dataset, fold), output.with_name(f"fold-{fold}.checkpoint")
        with warnings.catch_warnings(record=True, action="always") as caught:
            record = fit_fold(train, test, learner, classifier, inner_folds, search, fold_seed, checkpoint)
        for message in dict.fromkeys(str(warning.message) for warning in caught):
            log.warning("warning: %s", message)
        if fold or not learner["input"]:  # it is kept only to draw the first fold's images
            record.pop("test_embedding", None)
        records.append({"fold": fold, "status": "ok"} | record)
    storage.write(output, "fits", records)
    for fold in fold_numbers:
        output.with_name(f"fold-{fold}.checkpoint").unlink(missing_ok=True)


def fit_fold(
    train: Rows,
    test: Rows,
    learner: Spec,
    classifier: Spec | None,
    inner_folds: int | None,
    search: Spec | None,
    seed: int,
    checkpoint: Path,
) -> dict[str, Any]:
    np.random.seed(seed)  # for users' estimators that draw from the global generator

    def build(method: Spec, chosen: Spec) -> Any:
        return instantiate(method["class"], method["params"] | chosen, seed)

    def final(method: Spec, chosen: Spec) -> Any:
        resumes = method["class"] in ("labelmetric.BiRDNN", "labelmetric.AttCNN")
        return build(method, chosen | ({"checkpoint": str(checkpoint)} if resumes else {}))

    build(learner, {})  # imports it before the clock starts
    started = time.perf_counter()
    for_learner: Spec = {}
    for_classifier: Spec = {}
    if classifier and inner_folds:
        grids = learner["tune"], classifier["tune"]
        for_learner, for_classifier, _ = tune(
            build(learner, {}), build(classifier, {}), *grids, train, inner_folds, seed
        )
    tuned = time.perf_counter()
    fitted = final(learner, for_learner)
    embedded = estimators.fit_transform(fitted, train.X, train.Y)
    query = estimators.transform(fitted, test.X)
    learned = time.perf_counter()
    diagnostics = _diagnostics(fitted)
    if search:
        result = _neighbors(embedded, query, search, diagnostics)
    else:
        assert classifier is not None
        model = estimators.fit(final(classifier, for_classifier), embedded, train.Y)
        diagnostics |= _diagnostics(model)
        result = _predictions(model, query, test.Y)
    seconds = {"tune": tuned - started, "learn": learned - tuned, "classify": time.perf_counter() - learned}
    if hasattr(fitted, "retrieve") and sparse.issparse(test.Y) and len(query) >= RETRIEVED:
        # The test label sets are only the queries here; the learner is already fitted.
        retrieved = fitted.retrieve(distinct_label_sets(test.Y)[0], test.X, RETRIEVED)
        result["retrieved"] = retrieved.astype(np.int32)
    return result | {"params": for_learner | for_classifier, "seconds": seconds, "diagnostics": diagnostics}


def _require_rows(dataset: str, train: Rows, search: Spec | None, inner_folds: int | None) -> None:
    n_rows = train.Y.shape[0]
    if inner_folds:
        n_rows = n_rows * (inner_folds - 1) // inner_folds
    if search and n_rows <= search["k"]:
        when = " while tuning" if inner_folds else ""
        raise InputError(
            f"{dataset} leaves {n_rows} training rows{when}, too few for k = {search['k']} neighbours."
        )


def _diagnostics(fitted: Any) -> dict[str, Any]:
    found = {name: getattr(fitted, f"{name}_", None) for name in DIAGNOSTICS}
    return {name: np.asarray(value).tolist() for name, value in found.items() if value is not None}


def _neighbors(embedded: Matrix, query: Matrix, search: Spec, diagnostics: dict[str, Any]) -> dict[str, Any]:
    if search["method"] == "exact":
        among_train, found = (exact_search(embedded, rows, search["k"]) for rows in (None, query))
    else:
        index = ApproximateIndex(embedded)
        among_train, found = (index.search(rows, search["k"]) for rows in (None, query))
        diagnostics["recall"] = index.recall(query, found)
    return {
        "train_neighbors": among_train.rows.astype(np.int32),
        "test_neighbors": found.rows.astype(np.int32),
        "test_distances": found.distances,
        "test_embedding": query,
    }


def _predictions(model: Any, query: Matrix, truth: Matrix) -> dict[str, Any]:
    predicted = estimators.predict(model, query)
    scores = (
        estimators.label_scores(model, query)
        if sparse.issparse(truth)
        else predicted.reshape(len(predicted), -1)
    )
    if scores.shape != truth.shape or not np.isfinite(scores).all():
        raise InputError(
            f"{type(model).__name__} must give finite scores of shape {truth.shape}, and did not."
        )
    return {"scores": scores} | ({"predicted": label_matrix(predicted)} if sparse.issparse(truth) else {})
