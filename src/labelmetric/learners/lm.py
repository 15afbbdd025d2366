"""LM: a large-margin distance on regressed labels."""

import logging
import warnings
from typing import Self

import numpy as np
from scipy import sparse

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Matrix, MatrixLike, dense
from labelmetric._utils.cost import Cost, Shape, search_seconds
from labelmetric._utils.products import times
from labelmetric._utils.ridge import ridge_coefficients
from labelmetric.learners._fista import fista
from labelmetric.learners._lm_objective import MarginObjective
from labelmetric.learners._semidefinite import cholesky_factor
from labelmetric.learners.base import Learner, ZeroWeightsWarning
from labelmetric.neighbors.search import nearest

log = logging.getLogger(__name__)


class LM(Learner):
    """Large-margin metric learning on ridge predictions of the labels; also known as LMMO.

    Liu and Tsang, "Large Margin Metric Learning for Multi-Label Prediction", AAAI 2015. The constants
    could not be checked against that paper: see docs/methods.md.

    Parameters
    ----------
    C : float
        The cost of margin violations.
    ridge : float
        The penalty of the regression from features to labels.
    n_neighbors : int
        How many of a row's neighbours in feature space must keep a margin.
    tol : float
        The solver stops when its objective changes by at most this share.
    max_iter : int
        The most steps of the solver.

    Attributes
    ----------
    components_ : ndarray of shape (rank, features)
        The embedding is `X @ components_.T`. Its Gram matrix is PQPᵀ.
    fell_back_ : bool
        Whether Q was zero, so that `transform` returns the features unchanged.
    n_iter_ : int
        The steps taken.
    objective_path_ : ndarray
        The objective, from step 0 on.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> from sklearn.pipeline import make_pipeline
    >>> from labelmetric import MLkNN
    >>> make_pipeline(LM(ridge=0.1), MLkNN()).fit(X, Y).predict(X[:5]).shape
    (5, 3)
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        ridge: float = 1.0,
        n_neighbors: int = 10,
        tol: float = 1e-3,
        max_iter: int = 50,
    ) -> None:
        self.C = C
        self.ridge = ridge
        self.n_neighbors = n_neighbors
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        validation.require_positive(self, "C", "ridge")
        validation.require_counts(self, "n_neighbors", "max_iter")
        X = validation.training_features(self, X)
        Y, _ = validation.training_labels(X, y)
        n_rows, n_labels = Y.shape
        P = ridge_coefficients(X, Y, self.ridge)
        objective = MarginObjective(X, P, Y, nearest(X, k=min(self.n_neighbors, n_rows - 1)), self.C)
        path: list[float] = []
        start, curvature = np.eye(n_labels, dtype=objective.dtype), 0.01 * n_rows * float(self.C)
        for step in fista(objective, start, curvature, self.tol, self.max_iter, stop_on_increase=False):
            log.info("LM step %d: objective %.6g", len(path), step.objective)
            path.append(step.objective)
        self.fell_back_ = not step.point.any()
        if self.fell_back_:
            warnings.warn(
                "LM learned a zero distance, and falls back to the original one.",
                ZeroWeightsWarning,
                stacklevel=2,
            )
        factor = cholesky_factor(step.point)
        self.components_ = (P.astype(factor.dtype, copy=False) @ factor).astype(np.float64).T
        self.n_iter_ = len(path) - 1
        self.objective_path_ = np.array(path)
        self._n_features_out = X.shape[1] if self.fell_back_ else len(self.components_)
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        features = validation.query_features(self, X)
        if self.fell_back_:
            return features if sparse.issparse(X) else dense(features)
        return times(features, self.components_.T)

    @property
    def projection_(self) -> Floats | None:
        """The matrix by which `transform` multiplies the features, if that is all it does."""
        return None if self.fell_back_ else self.components_.T

    def estimate_cost(self, shape: Shape) -> Cost:
        rows, features, labels = shape
        steps, gram = min(20 + labels // 30, self.max_iter), min(rows, features)
        projection = 1.3e-10 * min(labels, 1600) ** 3  # beyond that size, warm starts take over
        seconds = steps * (projection + 8e-9 * rows * (labels + 200)) + 2e-10 * gram**3
        megabytes = 1e-6 * (40 * labels**2 + 24 * gram**2 + 16 * features * labels)
        return Cost(seconds + search_seconds(rows, min(labels, 300)), megabytes)
