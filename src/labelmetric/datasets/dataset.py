"""A data set in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Matrix


class Feature(NamedTuple):
    """A column of the file. Two categories become one 0/1 column; more become one column each."""

    name: str
    categories: tuple[str, ...] | None = None

    @property
    def column_names(self) -> list[str]:
        if self.categories is None or len(self.categories) <= 2:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories]


@dataclass
class Dataset:
    """Features `X` (sparse if the file is; NaN where missing) and labels `Y`, with their names.

    Examples
    --------
    >>> data = Dataset(np.array([[4.0]]), sparse.csr_array([[1, 0]]), [Feature("weight")], ["cat", "dog"])
    >>> data.feature_names, data.Y.tolist()
    (['weight'], [[1, 0]])
    """

    X: Matrix
    targets: Matrix  # Y as stored: sparse for labels, dense for real-valued targets
    features: list[Feature]
    label_names: list[str]
    notices: list[str] = field(default_factory=list)
    name: str = ""  # its file's, without suffixes

    @cached_property
    def Y(self) -> Any:
        """Rows × labels, as a 0/1 array."""
        return self.targets.astype(np.int64).toarray() if sparse.issparse(self.targets) else self.targets

    @property
    def feature_names(self) -> list[str]:
        return [name for feature in self.features for name in feature.column_names]
