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
    "MIMLSVM": "labelmetric.classifiers.mimlsvm",
    "MLkNN": "labelmetric.classifiers.mlknn",
    "MMOC": "labelmetric.classifiers.mmoc",
    "PLST": "labelmetric.classifiers.plst",
    "KernelNeighbors": "labelmetric.beyond.model",
    "TunedExtraTrees": "labelmetric.beyond.baselines",
    "TunedLogistic": "labelmetric.beyond.baselines",
    "Preprocessor": "labelmetric.preprocessing",
    "Dataset": "labelmetric.datasets.dataset",
    "InputError": "labelmetric.errors",
    "evaluate": "labelmetric.measures",
    "generalization_bound": "labelmetric.learners.commu_bound",
    "load": "labelmetric.datasets.loading",
    "load_model": "labelmetric.models.file",
    "nearest": "labelmetric.neighbors.search",
    "recommended": "labelmetric.beyond.model",
}
__all__ = list(EXPORTS)
# These need PyTorch, so `import *` leaves them out.
EXPORTS |= dict.fromkeys(["AttCNN", "BiRDNN"], "labelmetric.deep.estimators")


def __getattr__(name: str) -> Any:
    if name not in EXPORTS:
        raise AttributeError(f"module 'labelmetric' has no attribute {name!r}")
    return getattr(import_module(EXPORTS[name]), name)


def __dir__() -> list[str]:
    return [*EXPORTS, "__version__"]
