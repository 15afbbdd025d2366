"""Metric learning for multi-label classification."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names are imported on first use, so that planning a run loads no scikit-learn.
EXPORTS = {
    "BiR": "labelmetric.learners.bir",
    "COMMU": "labelmetric.learners.commu",
    "LM": "labelmetric.learners.lm",
    "NJE": "labelmetric.learners.nje",
    "Original": "labelmetric.learners.original",
    "KNN": "labelmetric.classifiers.knn",
    "KNNRegressor": "labelmetric.classifiers.knn",
    "MLkNN": "labelmetric.classifiers.mlknn",
    "MMOC": "labelmetric.classifiers.mmoc",
    "PLST": "labelmetric.classifiers.plst",
    "Dataset": "labelmetric.datasets.dataset",
    "InputError": "labelmetric.errors",
    "evaluate": "labelmetric.measures",
    "generalization_bound": "labelmetric.learners.commu_bound",
    "load": "labelmetric.datasets.loading",
    "nearest": "labelmetric.neighbors.search",
}
__all__ = list(EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in EXPORTS:
        raise AttributeError(f"module 'labelmetric' has no attribute {name!r}")
    return getattr(import_module(EXPORTS[name]), name)


def __dir__() -> list[str]:
    return [*EXPORTS, "__version__"]
