"""Our estimators within a stored scikit-learn Pipeline, which names each class by its module."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

RECOMMENDED = "classifiers.recommended"
REGRESSION = {"LabelRegression": f"{RECOMMENDED}._kernel_ridge.LabelRegression"}
SCALER = {"View": "features._scaling.Scaler"}
FOREST = {"PlainForest": "trees.forest.PlainForest"}
# By a module that is gone, today's place of each class of it that a fitted estimator held.
MOVED_CLASSES = {
    # Format 1
    "beyond": {},
    "beyond.baselines": {
        name: f"classifiers.baselines.{name}" for name in ("TunedExtraTrees", "TunedLogistic")
    },
    "beyond.kernel_ridge": REGRESSION,
    "beyond.model": {"KernelNeighbors": f"{RECOMMENDED}.model.KernelNeighbors"},
    "beyond.views": SCALER,
    "learners.bir_network": {"Weights": "learners._bir_network.Weights"},
    "models.forest": FOREST,
    # Up to format 3
    "classifiers._committee": {"Committee": f"{RECOMMENDED}._committee.Committee"},
    "classifiers._forest": {"LabelForest": f"{RECOMMENDED}._forest.LabelForest"},
    "classifiers._kernel_ridge": REGRESSION,
    "classifiers._linear": {"WideRegression": "migrations.models.WideRegression"},
    "classifiers._machines": {"LabelMachines": f"{RECOMMENDED}._linear_svms.LinearSVMs"},
    "classifiers._views": SCALER,
    "learners._nje_forest": FOREST,
    "preprocessing": {"Preprocessor": "features.preprocessing.Preprocessor"},
    # Format 4
    "datasets.schema.earlier": {"Roles": "migrations.models.Roles"},
}
# By class, what an estimator of an earlier format has for the attributes that it lacks.
ADDED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "KernelNeighbors": {"optimize": "micro_f1", "without": None, "n_leading_": None, "slopes_": None},
    "LinearSVMs": {"may_reweight": False},
}


class FormerModules:
    """An import hook, by which skops and pickle find those classes. The modules hold nothing else."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, module = name.partition(".")
        is_former = package == "labelmetric" and module in MOVED_CLASSES
        return ModuleSpec(name, self, is_package=True) if is_former else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, place in MOVED_CLASSES[module.__name__.partition(".")[2]].items():
            home, _, present_name = place.rpartition(".")
            setattr(module, name, getattr(import_module(f"labelmetric.{home}"), present_name))
