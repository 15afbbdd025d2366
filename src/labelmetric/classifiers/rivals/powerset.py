"""Label powerset and RAkEL (Tsoumakas, Katakis and Vlahavas, IEEE TKDE 2011)."""

import math

import numpy as np
from sklearn.base import BaseEstimator

from labelmetric._utils import validation
from labelmetric._utils.arrays import (
    Floats,
    Integers,
    Labels,
    Matrix,
    MatrixLike,
    dense,
    distinct_label_sets,
    label_columns,
)
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers.rivals._base import Rival


class LabelPowerset(Rival):
    """Takes each label set for a class. A label's score is the probability of the sets that have it.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        It must take many classes; by default a multinomial logistic regression.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    threshold : float, optional
        The score from which a label is predicted. By default the most probable label set is.
    random_state : int, optional
        Seeds the base estimator.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[1, 1]] * 3
    >>> LabelPowerset().fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [1, 1]]
    """

    most_terms = 5000

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        C: float | None = None,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.C = C
        self.threshold = threshold
        self.random_state = random_state

    @property
    def predicts_sets(self) -> bool:
        """Whether it predicts whole label sets, which its labels' scores do not tell."""
        return self.threshold is None

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The most probable label set, or with a `threshold` the labels whose scores reach it."""
        features = validation.query_features(self, X)
        if not self.predicts_sets or self.single_label_:
            return super().predict(X)
        return dense(self.sets_[self.model_.probabilities(features).argmax(axis=1)]).astype(np.int64)

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        self.sets_, classes = distinct_label_sets(Y)
        (self.model_,) = self._class_models(X, [classes], rng, fewest_classes=1)

    def _scores(self, X: Matrix) -> Floats:
        return self.model_.probabilities(X) @ self.sets_

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        rows, features, labels = shape
        n_sets = min(2 ** min(labels, 30), rows, 30 * math.sqrt(rows))
        return Cost(2e-7 * rows * n_sets, 1e-6 * n_sets * (8 * rows + 100 * features))


class RAkEL(Rival):
    """The mean of powerset models on small random subsets of the labels.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        It must take many classes; by default a multinomial logistic regression.
    subset_size : int
        How many labels each model has.
    models_per_label : float
        There are this many models for each label, or one for each possible subset if that is fewer.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds the subsets and the base estimators.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> RAkEL(random_state=0).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        subset_size: int = 3,
        models_per_label: float = 2.0,
        C: float | None = None,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.subset_size = subset_size
        self.models_per_label = models_per_label
        self.C = C
        self.threshold = threshold
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        validation.require_counts(self, "subset_size")
        validation.require_positive(self, "models_per_label")
        n_labels = Y.shape[1]
        size = min(self.subset_size, n_labels)
        n_models = min(math.ceil(self.models_per_label * n_labels), math.comb(n_labels, size))
        self.subsets_ = np.array(_covering_subsets(n_labels, size, n_models, rng))
        columns = label_columns(Y)
        powersets = [_label_sets(columns[subset]) for subset in self.subsets_]
        self.sets_ = [sets for sets, _ in powersets]
        self.models_ = self._class_models(X, [classes for _, classes in powersets], rng, fewest_classes=1)

    def _scores(self, X: Matrix) -> Floats:
        counts = np.bincount(self.subsets_.ravel())
        total = np.zeros((X.shape[0], len(counts)))
        for subset, sets, model in zip(self.subsets_, self.sets_, self.models_, strict=True):
            total[:, subset] += model.probabilities(X) @ sets
        return total / counts


def _label_sets(columns: Integers) -> tuple[Floats, Integers]:
    """The distinct sets of these labels, in order, and each row's."""
    classes = np.zeros(columns.shape[1], np.intp)
    for column in columns:
        classes = 2 * classes + column
        classes = (np.cumsum(np.bincount(classes) > 0) - 1)[classes]  # without the sets that no row has
    return columns.T[np.unique(classes, return_index=True)[1]].astype(np.float64), classes


def _covering_subsets(
    n_labels: int, size: int, count: int, rng: np.random.Generator
) -> list[tuple[int, ...]]:
    """Distinct random subsets. The first go through all labels, so that each has a model."""
    order = rng.permutation(n_labels)
    starts = [min(start, n_labels - size) for start in range(0, n_labels, size)]
    subsets = {tuple(sorted(order[start : start + size])) for start in starts}
    while len(subsets) < count:
        subsets.add(tuple(sorted(rng.choice(n_labels, size, replace=False))))
    return sorted(subsets)
