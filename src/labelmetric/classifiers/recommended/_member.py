"""What the members of the recommended model's committee have in common."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix


class TrainingOutput(NamedTuple):
    """Training rows' predictions, with and without the row's own group.

    A member that fits its own rows almost perfectly gives the second for both, as no new row is like that.
    """

    fitted: Floats
    left_out: Floats


OutputOfRows: TypeAlias = Callable[[Integers], TrainingOutput]


class Member(BaseEstimator):
    """A regression from the features onto the labels. Its attribute `view_` is its fitted `Scaler`."""

    def fit_rows(self, X: Matrix, Y: Labels, groups: Integers, rng: np.random.Generator) -> OutputOfRows:
        """Fit, and return a function from training rows to their output: all at once may be too large."""
        raise NotImplementedError

    def predict(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def log_odds(self, values: Floats, prior: Floats) -> Floats:
        """Its output, on a scale on which the true log odds are about linear."""
        raise NotImplementedError
