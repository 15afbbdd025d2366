"""The baseline that looks at no feature."""

from typing import ClassVar, Self

import numpy as np

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, MatrixLike
from labelmetric._utils.cost import Cost, Shape
from labelmetric.classifiers.base import LabelClassifier


class LabelFrequencies(LabelClassifier):
    """Scores each label by its frequency, and gives every row the label set of the best micro-F1.

    Examples
    --------
    >>> LabelFrequencies().fit([[0], [1], [2]], [[1, 1, 0], [1, 0, 0], [1, 1, 0]]).predict([[9]]).tolist()
    [[1, 1, 0]]
    """

    most_terms = 200_000
    needs_scaling = False
    array_axes: ClassVar = {"frequencies_": "labels"}

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        self.frequencies_ = self._fit_labels(validation.training_features(self, X), y).mean(axis=0)
        falling = np.sort(self.frequencies_)[::-1]
        f1_of_commonest = 2 * falling.cumsum() / (falling.sum() + np.arange(1, len(falling) + 1))
        self.threshold_ = float(falling[f1_of_commonest.argmax()])
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        return np.tile(self.frequencies_, (validation.query_features(self, X).shape[0], 1))

    def predict(self, X: MatrixLike) -> np.ndarray:
        scores = self.predict_proba(X)
        return self._predictions(scores, (scores >= self.threshold_) & (scores > 0))

    def estimate_cost(self, shape: Shape) -> Cost:
        return Cost(0)
