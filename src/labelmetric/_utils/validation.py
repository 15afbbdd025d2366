"""Input checks that all estimators share."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from labelmetric._utils.arrays import (
    Labels,
    Matrix,
    MatrixLike,
    far_origin,
    label_matrix,
    shifted,
    with_storage,
)
from labelmetric._utils.seeds import Seed


def training_features(estimator: BaseEstimator, X: MatrixLike, min_rows: int = 2) -> Matrix:
    X = with_storage(
        validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=min_rows)
    )
    estimator.sparse_features_, estimator.origin_ = sparse.issparse(X), far_origin(X)
    return shifted(X, estimator.origin_)


def query_features(estimator: BaseEstimator, X: MatrixLike) -> Matrix:
    """New rows, stored and shifted as the training rows were."""
    check_is_fitted(estimator)
    X = validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, reset=False)
    return shifted(with_storage(X, estimator.sparse_features_), getattr(estimator, "origin_", None))


def training_labels(X: Matrix, y: MatrixLike) -> tuple[Labels, Any]:
    """The label matrix, and the class names if y is a vector of classes (else None)."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if not sparse.issparse(y):
        y = np.asarray(y)
    check_consistent_length(X, y)
    if not sparse.issparse(y) and y.shape[1:] == (1,) and not np.isin(y, (-1, 0, 1)).all():
        y = y.ravel()  # a column of classes
    if y.ndim == 2:
        return label_matrix(y), None
    check_classification_targets(column_or_1d(y))
    classes, codes = np.unique(y, return_inverse=True)
    return label_matrix(sparse.eye_array(len(classes), format="csr")[codes]), classes


def generator(random_state: Seed) -> np.random.Generator:
    """A NumPy generator from any of scikit-learn's forms of `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def require_counts(estimator: BaseEstimator, *names: str) -> None:
    for name in names:
        value = getattr(estimator, name)
        if not isinstance(value, Integral) or int(value) < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def require_positive(estimator: BaseEstimator, *names: str) -> None:
    for name in names:
        value = getattr(estimator, name)
        if not isinstance(value, Real) or not 0 < float(value) < np.inf:
            raise ValueError(f"{name} must be a positive number, not {value!r}.")


def require_between(estimator: BaseEstimator, name: str, low: float, high: float) -> None:
    value = getattr(estimator, name)
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def require_choice(estimator: BaseEstimator, name: str, *choices: str) -> None:
    if (value := getattr(estimator, name)) not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
