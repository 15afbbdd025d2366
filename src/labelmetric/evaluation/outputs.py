"""A classifier's output on some rows, and its value under any measure."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from labelmetric._utils.arrays import Floats, Labels
from labelmetric._utils.classes import import_class
from labelmetric.errors import InputError


class Output:
    """`decide` gives the predicted labels, or None if there are only scores. It is called only if needed."""

    def __init__(self, truth: Labels, scores: Floats, decide: Callable[[], Labels | None]) -> None:
        self.truth, self.scores, self.decide = truth, scores, decide

    @cached_property
    def predicted(self) -> Labels | None:
        return self.decide()

    def measured(self, functions: Mapping[str, Any], convention: Any) -> dict[str, float]:
        """By name, from each measure's function or its path. A measure that is not defined here is NaN."""
        found: dict[Any, dict[str, float]] = {}
        for name, function in functions.items():
            if not str(function).startswith("labelmetric.evaluation."):
                found.setdefault(function, {})[name] = self._own(name, function)
            elif function not in found:
                basis = self.predicted if function.endswith(".set_measures") else self.scores
                found[function] = (
                    {} if basis is None else import_class(function)(self.truth, basis, convention)
                )
        return {name: found[function].get(name, math.nan) for name, function in functions.items()}

    def _own(self, name: str, function: Any) -> float:
        Y, predicted = (
            None if one is None else one.astype(np.int64).toarray() for one in (self.truth, self.predicted)
        )
        value = (function if callable(function) else import_class(function))(Y, self.scores.copy(), predicted)
        if np.ndim(value) or value is None or np.isinf(value):
            raise InputError(f"The measure {name} must give one finite number or NaN, not {value!r:.40}.")
        return float(value)
