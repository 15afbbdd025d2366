"""Binary relevance: one classifier for each label."""

import numpy as np
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Labels, Matrix, label_columns
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers.rivals._base import Rival
from labelmetric.classifiers.rivals.forest import RandomForest
from labelmetric.trees.growing import SortedColumns


class BinaryRelevance(Rival):
    """Fits one binary classifier for each label. A label that training lacks gets the score 0.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        The base estimator; by default a logistic regression.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds the base estimators.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> BinaryRelevance(C=10).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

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

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        self.models_ = self._class_models(X, list(label_columns(Y)), rng)

    def _scores(self, X: Matrix) -> Floats:
        return np.column_stack([model.probabilities(X)[:, 1] for model in self.models_])


class ForestPerLabel(BinaryRelevance):
    """Binary relevance over random forests.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        Replaces the forest.
    n_estimators : int
        The number of trees in each forest.
    split_factor : float
        Each split of the forest tries this multiple of the square root of the number of features.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds the forests.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> ForestPerLabel(random_state=0).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    C = None
    most_terms = 5000
    models_per_label = 50

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_estimators: int = 100,
        split_factor: float = 1.0,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.split_factor = split_factor
        self.threshold = threshold
        self.random_state = random_state

    def _default_estimator(self) -> BaseEstimator:
        return RandomForest(self.n_estimators, self.split_factor)

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        super()._fit(SortedColumns(X) if self.estimator is None else X, Y, rng)  # sorted once for all labels

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        seconds, megabytes, _ = super().estimate_cost(shape)
        n_nodes = 0.1 * self.n_estimators * shape.rows * shape.labels
        return Cost(seconds, megabytes + 28e-6 * n_nodes)
