"""Calling any scikit-learn estimator the same way, whoever wrote it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from labelmetric._utils.arrays import Floats, Integers, Matrix, dense
from labelmetric.errors import InputError


def with_plain_output() -> Any:
    """A context or a decorator, within which transformers give arrays whatever the user has set."""
    return config_context(transform_output="default", enable_metadata_routing=False)


def is_ours(estimator: BaseEstimator) -> bool:
    return type(estimator).__module__.startswith("labelmetric.")


def votes(classifier: BaseEstimator) -> bool:
    """Whether a classifier, or its class, scores rows from lists of their neighbours alone.

    A user's subclass may have a `fit` of its own, which voting from the lists would pass by. So it does not
    count here, and its entry in the config says `votes: true` if it may.
    """
    kind = classifier if isinstance(classifier, type) else type(classifier)
    return kind.__module__.startswith("labelmetric.") and hasattr(kind, "fit_neighbors")


def targets_for(estimator: BaseEstimator, Y: Matrix) -> Matrix:
    """Our estimators take sparse labels; others get the 0/1 array that scikit-learn expects."""
    if not sparse.issparse(Y) or is_ours(estimator):
        return Y
    return Y.astype(np.int64).toarray()


def features_for(estimator: BaseEstimator, X: Matrix) -> Matrix:
    """Sparse rows stay sparse only for an estimator whose tags say that it takes them."""
    try:
        takes_sparse = get_tags(estimator).input_tags.sparse
    except AttributeError:
        takes_sparse = False
    return X if takes_sparse or not sparse.issparse(X) else X.toarray()


def _group_arguments(estimator: BaseEstimator, groups: Integers | None) -> dict[str, Integers]:
    """An estimator that holds rows out by itself takes `groups` in its `fit`, also within a pipeline."""
    if groups is None or not hasattr(estimator, "fit"):
        return {}
    if isinstance(estimator, Pipeline):
        by_step = ((name, _group_arguments(step, groups)) for name, step in estimator.steps)
        return {f"{name}__{key}": groups for name, arguments in by_step for key in arguments}
    return {"groups": groups} if has_fit_parameter(estimator, "groups") else {}


@with_plain_output()
def fit(estimator: BaseEstimator, X: Matrix, Y: Matrix, groups: Integers | None = None) -> BaseEstimator:
    estimator.fit(
        features_for(estimator, X), targets_for(estimator, Y), **_group_arguments(estimator, groups)
    )
    return estimator


@with_plain_output()
def transform(learner: BaseEstimator, X: Matrix) -> Matrix:
    return _embedding(learner, learner.transform(features_for(learner, X)), X)


@with_plain_output()
def fit_transform(learner: BaseEstimator, X: Matrix, Y: Matrix, groups: Integers | None = None) -> Matrix:
    """Fit in place, and embed the training rows as a scikit-learn pipeline would."""
    if not hasattr(learner, "fit_transform"):
        return transform(fit(learner, X, Y, groups), X)
    arguments = _group_arguments(learner, groups)
    embedded = learner.fit_transform(features_for(learner, X), targets_for(learner, Y), **arguments)
    # PLS also returns Y's scores.
    return _embedding(learner, embedded[0] if isinstance(embedded, tuple) else embedded, X)


@with_plain_output()
def predict(classifier: BaseEstimator, X: Matrix) -> Floats:
    return dense(classifier.predict(features_for(classifier, X)))


@with_plain_output()
def label_scores(classifier: BaseEstimator, X: Matrix) -> Floats:
    """Rows × labels scores, from probabilities, else decision values, else predictions."""
    method = next(
        name for name in ("predict_proba", "decision_function", "predict") if hasattr(classifier, name)
    )
    scores = getattr(classifier, method)(features_for(classifier, X))
    if isinstance(scores, list):  # one array a label, with a column for each class that was seen
        pairs = zip(scores, classifier.classes_, strict=True)
        scores = np.column_stack(
            [columns[:, np.asarray(classes) == 1].sum(axis=1) for columns, classes in pairs]
        )
    return np.asarray(dense(scores), dtype=np.float64)


def scores_and_predictions(classifier: BaseEstimator, X: Matrix) -> tuple[Floats, Floats]:
    """In one pass, for a classifier that can `decide` from its scores."""
    scores = label_scores(classifier, X)
    decides = is_ours(classifier) and hasattr(classifier, "decide")
    if decides and not classifier.single_label_ and not getattr(classifier, "predicts_sets", False):
        return scores, classifier.decide(scores).astype(np.int64)
    return scores, predict(classifier, X)


def _embedding(learner: BaseEstimator, embedded: Any, X: Matrix) -> Matrix:
    embedded = embedded if sparse.issparse(embedded) else np.asarray(embedded)
    if embedded.ndim != 2 or embedded.shape[0] != X.shape[0]:
        raise InputError(
            f"{type(learner).__name__}.transform gave shape {embedded.shape} for {X.shape[0]} rows."
        )
    values = embedded.tocsr().data if sparse.issparse(embedded) else embedded
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError(f"{type(learner).__name__}.transform gave NaN or infinity.")
    return embedded
