"""LIFT: features of its own for each label (Zhang and Wu, IEEE TPAMI 2015)."""

import math
import warnings
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import LinearSVC

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, MatrixLike
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers.rivals._base import Rival, label_columns


class LIFT(Rival):
    """For each label, clusters the rows with it and those without, and learns from the distances to both.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        The base estimator; by default a linear SVM.
    ratio : float
        Each side gets this share of the smaller side's rows as its number of centres, rounded up.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds k-means and the base estimators.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> LIFT(random_state=0).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    most_terms = 5000
    models_per_label = 20

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        ratio: float = 0.1,
        C: float | None = None,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.ratio = ratio
        self.C = C
        self.threshold = threshold
        self.random_state = random_state

    def fit_each(self, X: MatrixLike, y: MatrixLike, candidates: Iterable[dict[str, Any]]) -> Iterator[Self]:
        """Yield a fitted copy per set of parameters. Those with the same `ratio` share their centres."""
        by_ratio: dict[float, list[Floats]] = {}
        for candidate in candidates:
            model = copy(self).set_params(**candidate)
            features = validation.training_features(model, X)
            labels, rng = model._fit_labels(features, y), validation.generator(model.random_state)
            model._fit(features, labels, rng, by_ratio.get(model.ratio))
            by_ratio[model.ratio] = model.centres_
            yield model

    def _default_estimator(self) -> BaseEstimator:
        return LinearSVC(dual=False, tol=1e-3)

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator, known: list[Floats] | None = None) -> None:
        validation.require_between(self, "ratio", 1e-9, 1)
        seed, columns = int(rng.integers(2**31)), label_columns(Y)
        self.centres_ = known or [self._centres(X, column, seed) for column in columns]
        self.models_, self.means_ = [], []
        for centres, column in zip(self.centres_, columns, strict=True):
            distances = euclidean_distances(X, centres)
            # Centring spares the SVM a large bias, which liblinear would penalise.
            self.means_.append(distances.mean(axis=0))
            self.models_ += self._class_models(distances - self.means_[-1], [column], rng)

    def _centres(self, X: Matrix, column: Integers, seed: int) -> Floats:
        sides = X[column == 1], X[column == 0]
        n_centres = math.ceil(self.ratio * min(side.shape[0] for side in sides))
        if not n_centres:
            return np.zeros((1, X.shape[1]))
        with warnings.catch_warnings():  # duplicate rows may leave fewer distinct centres
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = [
                KMeans(n_centres, init="random", n_init=1, random_state=seed).fit(side) for side in sides
            ]
        return np.vstack([clustering.cluster_centers_ for clustering in fitted])

    def _scores(self, X: Matrix) -> Floats:
        columns = []
        for centres, mean, model in zip(self.centres_, self.means_, self.models_, strict=True):
            distances = euclidean_distances(X, centres)
            columns.append(model.probabilities(distances - mean)[:, 1])
        return np.column_stack(columns)
