"""COMMU: a distance composed of one rank-1 term per label."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Labels, Matrix, MatrixLike, dense, unit_rows, with_storage
from labelmetric._utils.cost import Cost, Shape
from labelmetric.learners._commu_objective import TripletObjective, in_working_precision
from labelmetric.learners._commu_triplets import TripletMiner
from labelmetric.learners._fista import fista
from labelmetric.learners.base import Learner, ZeroWeightsWarning
from labelmetric.neighbors.projected import Projected


def label_bases(X: Matrix, Y: Labels) -> Floats:
    """Per label, the mean positive minus the mean negative example (Eq. 2)."""
    n_positive = Y.sum(axis=0)[:, None]
    n_negative = Y.shape[0] - n_positive
    positive_sums = dense(Y.T @ X)
    negative_sums = X.sum(axis=0) - positive_sums
    bases = positive_sums / np.maximum(n_positive, 1) - negative_sums / np.maximum(n_negative, 1)
    # A fold can leave a rare label one-sided. The paper is silent; we use a zero base.
    return bases * ((n_positive > 0) & (n_negative > 0))


def principal_bases(X: Matrix, count: int) -> Floats:
    """The leading principal axes (§4.3.1), with zero rows where there are fewer than `count`."""
    found = min(count, *X.shape)
    with np.errstate(invalid="ignore"):  # constant features have no variance to share out
        axes = PCA(found, svd_solver="covariance_eigh").fit(X).components_
    return np.pad(axes, ((0, count - found), (0, 0)))


class _Problem:
    """All that does not depend on α, θ or C."""

    def __init__(self, X: Matrix, Y: Labels, bases: str, unit_bases: bool) -> None:
        self.bases = label_bases(X, Y) if bases == "labels" else principal_bases(X, Y.shape[1])
        directions = unit_rows(self.bases)
        if unit_bases:
            self.bases = directions
        self.projections = in_working_precision(X @ self.bases.T)
        self.cosines = directions @ directions.T
        self.cooccurrence = dense(Y.T @ Y) / np.maximum(Y.sum(axis=0), 1)[:, None]
        self.miner = TripletMiner(Y)
        self.last_mined: dict[tuple[float, ...], TripletObjective] = {}

    def objective(self, alpha: float, theta: float, n_similar: int, n_dissimilar: int) -> TripletObjective:
        key = (alpha, theta, n_similar, n_dissimilar)
        if key not in self.last_mined:
            G = alpha * self.cooccurrence + (1 - alpha) * self.cosines  # Eq. 3
            triplets = self.miner.mine(G, theta, n_similar, n_dissimilar)
            self.last_mined = {key: TripletObjective(self.projections, triplets, C=1)}
        return self.last_mined[key]


class COMMU(Learner):
    """Compositional metric learning: M = Σ w_l b_l b_lᵀ, with weights learned from triplets.

    Sun and Zhang, "Compositional Metric Learning for Multi-Label Classification".

    Parameters
    ----------
    alpha : float
        The share of label co-occurrence, against the cosine of the bases, in the similarity (Eq. 3).
    C : float
        The cost of violated triplets (Eq. 6).
    theta : float
        The similarity from which two rows count as similar (Eq. 4).
    n_similar, n_dissimilar : int
        k and k̃ of Eq. 5, which the paper leaves open.
    bases : {"labels", "pca"}
        One base for each label (Eq. 2), or as many principal axes, for COMMU-PCA.
    unit_bases : bool
        Scale each base to length 1, as the paper's appendix assumes.
    add_identity : bool
        Use I + M.
    tol : float
        The solver stops when its objective falls by at most this share.
    max_iter : int
        The most steps of the solver. With 0 the weights stay uniform.
    stop_on_increase : bool
        Also stop when the objective rises, as the paper's rule does.

    Attributes
    ----------
    bases_ : ndarray of shape (labels, features)
        The b_l.
    weights_ : ndarray of shape (labels,)
        The w_l.
    components_ : ndarray of shape (labels, features)
        √w_l b_l; the embedding is `X @ components_.T`.
    fell_back_ : bool
        Whether all weights were zero, so that `transform` returns the features unchanged.
    n_iter_ : int
        The steps taken.
    objective_path_, nonzero_path_ : ndarray
        The objective and the number of non-zero weights, from step 0 on.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> COMMU().fit(X, Y).transform(X[:5]).shape  # a column for each label
    (5, 3)
    """

    array_axes: ClassVar = {"bases_": "bases features", "weights_": "bases"}

    def __init__(
        self,
        alpha: float = 0.5,
        C: float = 10.0,
        theta: float = 0.5,
        *,
        n_similar: int = 10,
        n_dissimilar: int = 10,
        bases: str = "labels",
        unit_bases: bool = False,
        add_identity: bool = False,
        tol: float = 1e-3,
        max_iter: int = 100,
        stop_on_increase: bool = True,
    ) -> None:
        self.alpha = alpha
        self.C = C
        self.theta = theta
        self.n_similar = n_similar
        self.n_dissimilar = n_dissimilar
        self.bases = bases
        self.unit_bases = unit_bases
        self.add_identity = add_identity
        self.tol = tol
        self.max_iter = max_iter
        self.stop_on_increase = stop_on_increase

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        self.__dict__.update(vars(next(self.fit_each(X, y, [{}]))))
        if self.fell_back_:
            warnings.warn(
                "COMMU set every weight to zero, and falls back to the original distance.",
                ZeroWeightsWarning,
                stacklevel=2,
            )
        return self

    def fit_each(self, X: MatrixLike, y: MatrixLike, candidates: Iterable[dict[str, Any]]) -> Iterator[Self]:
        """Yield a fitted copy per set of parameters, sharing bases and, between neighbours, triplets."""
        return map(self._fitter(X, y), candidates)

    def embedder(
        self, X: Matrix, Y: Labels, query: Matrix
    ) -> Callable[[dict[str, Any]], tuple[Matrix, Matrix] | None]:
        """Gives, for a candidate, X and `query` with the distances of `transform`; None where it falls back.

        The rows may be `Projected`.
        """
        X = with_storage(X)
        query, fitted = with_storage(query, sparse.issparse(X)), self._fitter(X, Y)
        features = [sparse.csr_array(rows) for rows in (X, query)]
        projections: dict[tuple[str, bool], list[Floats]] = {}

        def embed(candidate: dict[str, Any]) -> tuple[Matrix, Matrix] | None:
            model = fitted(candidate)
            if model.fell_back_:
                return None
            if model.add_identity:
                return model.transform(X), model.transform(query)
            if (key := (model.bases, model.unit_bases)) not in projections:
                projections[key] = [rows @ model.bases_.T for rows in (X, query)]
            used = np.flatnonzero(model.weights_)
            roots, matrix = np.sqrt(model.weights_[used]), model.components_[used].T
            first, second = (
                Projected(Z.take(used, axis=1) * roots, rows, matrix)
                for Z, rows in zip(projections[key], features, strict=True)
            )
            return first, second

        return embed

    def _fitter(self, X: MatrixLike, y: MatrixLike) -> Callable[[dict[str, Any]], Self]:
        template = copy(self)
        X = validation.training_features(template, X)
        Y, _ = validation.training_labels(X, y)
        problem = lru_cache(maxsize=1)(lambda bases, unit_bases: _Problem(X, Y, bases, unit_bases))

        def fitted(candidate: dict[str, Any]) -> Any:
            model = copy(template).set_params(**candidate)
            model._check_parameters()
            model._solve(problem(model.bases, model.unit_bases))
            return model

        return fitted

    def transform(self, X: MatrixLike) -> Matrix:
        features = validation.query_features(self, X)
        if self.fell_back_:
            return features if sparse.issparse(X) else dense(features)
        embedded = (features @ self.bases_.T) * np.sqrt(self.weights_)  # rounds as in `embedder`
        if not self.add_identity:
            return embedded
        if sparse.issparse(X):
            return sparse.hstack([sparse.csr_array(features), sparse.csr_array(embedded)], format="csr")
        return np.hstack([dense(features), embedded])

    @property
    def projection_(self) -> Floats | None:
        """The matrix by which `transform` multiplies the features, if that is all it does."""
        return None if self.fell_back_ or self.add_identity else self.components_.T

    @property
    def _n_features_out(self) -> int:
        if self.fell_back_:
            return self.n_features_in_
        return len(self.weights_) + (self.n_features_in_ if self.add_identity else 0)

    def _check_parameters(self) -> None:
        validation.require_between(self, "alpha", 0, 1)
        validation.require_between(self, "theta", -1e6, 1e6)
        validation.require_between(self, "tol", 0, np.inf)
        validation.require_between(self, "max_iter", 0, np.inf)
        validation.require_positive(self, "C")
        validation.require_counts(self, "n_similar", "n_dissimilar")
        validation.require_choice(self, "bases", "labels", "pca")

    def _solve(self, problem: _Problem) -> None:
        n_rows, n_bases = problem.projections.shape
        objective = problem.objective(float(self.alpha), float(self.theta), self.n_similar, self.n_dissimilar)
        objective.C = self.C
        start, curvature = np.full(n_bases, 1 / n_bases), 0.01 * n_rows * self.C  # Table 1, line 6
        path = list(fista(objective, start, curvature, self.tol, self.max_iter, self.stop_on_increase))
        self.bases_ = problem.bases
        self.weights_ = path[-1].point
        self.components_ = np.sqrt(self.weights_)[:, None] * self.bases_
        self.fell_back_ = not self.components_.any()
        self.n_iter_ = len(path) - 1
        self.objective_path_ = np.array([step.objective for step in path])
        self.nonzero_path_ = np.array([np.count_nonzero(step.point) for step in path])

    def estimate_cost(self, shape: Shape) -> Cost:
        rows, features, labels = shape
        steps = 1 if self.stop_on_increase else 40
        candidate = 5e-8 * rows * labels * steps + 3e-9 * rows**2
        return Cost(2 * candidate, 8e-6 * labels * (3 * labels + 8 * features + 6 * rows), candidate)
