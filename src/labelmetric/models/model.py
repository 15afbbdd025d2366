"""Everything needed to go from a file of features to labels."""

from dataclasses import dataclass
from typing import Any

from labelmetric._utils import estimators
from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric.datasets.dataset import Feature
from labelmetric.errors import InputError


@dataclass
class Model:
    features: list[Feature]
    label_names: list[str]
    preprocessor: Any
    learner: Any
    classifier: Any

    def predict(self, X: Matrix) -> Floats:
        return estimators.predict(self.classifier, self._embedded(X))

    def scores(self, X: Matrix) -> Floats:
        return estimators.label_scores(self.classifier, self._embedded(X))

    def kneighbors(self, X: Matrix) -> tuple[Floats, Integers]:
        """Distances to, and indices of, the training rows that voted."""
        if not hasattr(self.classifier, "kneighbors") or not getattr(self.classifier, "n_neighbors", 1):
            raise InputError(
                f"This model's classifier, {type(self.classifier).__name__}, uses no neighbours."
            )
        return self.classifier.kneighbors(self._embedded(X))

    def _embedded(self, X: Matrix) -> Matrix:
        return estimators.transform(self.learner, self.preprocessor.transform(X))
