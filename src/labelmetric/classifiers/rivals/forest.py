"""A random forest for one label."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric._utils.seeds import Seed
from labelmetric.trees.forest import PlainForest
from labelmetric.trees.growing import SortedColumns


class RandomForest(ClassifierMixin, BaseEstimator):
    """Breiman's forest for the classes 0 and 1, on which the squared error is Gini's impurity."""

    def __init__(self, n_estimators: int = 100, split_factor: float = 1.0, random_state: Seed = None) -> None:
        self.n_estimators = n_estimators
        self.split_factor = split_factor
        self.random_state = random_state

    def fit(self, X: Matrix | SortedColumns, y: Integers) -> Self:
        validation.require_positive(self, "split_factor")
        per_split = max(int(self.split_factor * np.sqrt(X.shape[1])), 1)
        rng = validation.generator(self.random_state)
        columns = X if isinstance(X, SortedColumns) else SortedColumns(X)
        self.forest_ = PlainForest.bagged(columns, y.astype(np.float64), self.n_estimators, per_split, rng)
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        share = self.forest_.predict(X)
        return np.hstack([1 - share, share])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
