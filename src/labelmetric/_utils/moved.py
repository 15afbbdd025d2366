"""Import paths of earlier releases, which give the modules that took their place."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "arrays": "_utils.arrays",
    "beyond.baselines": "classifiers.baselines",
    "beyond.calibration": "classifiers.recommended._calibration",
    "beyond.decision": "classifiers._decision",
    "beyond.kernel_ridge": "classifiers.recommended._kernel_ridge",
    "beyond.model": "classifiers.recommended",
    "beyond.views": "features._scaling",
    "datasets.archives": "datasets.sources.archives",
    "datasets.encoding": "datasets.schema.apply",
    "datasets.folds": "evaluation.folds",
    "datasets.formats": "datasets.readers.formats",
    "datasets.labels": "datasets.schema.labels",
    "datasets.mixed": "features.mixed",
    "datasets.readers.csv": "datasets.readers.delimited",
    "datasets.readers.tags": "datasets.schema._tags",
    "datasets.roles": "datasets.schema.earlier",
    "datasets.sentences": "features.sentences",
    "datasets.sidecars": "datasets.sources.sidecars",
    "datasets.terms": "features.terms",
    "escaping": "_utils.escaping",
    "estimators": "_utils.estimators",
    "files": "_utils.files",
    "jit": "_utils.jit",
    "learners.bir_network": "learners._bir_network",
    "learners.commu_triplets": "learners._commu_triplets",
    "learners.fista": "learners._fista",
    "measure_names": "evaluation.registry",
    "measures": "evaluation.measures",
    "models.forest": "trees.forest",
    "pipeline.classes": "_utils.classes",
    "pipeline.config": "settings.config",
    "pipeline.experiment": "evaluation.experiment",
    "pipeline.schema": "settings.schema",
    "pipeline.stamps": "report.folders",
    "preprocessing": "features.preprocessing",
    "report.gallery": "pipeline.gallery",
    "report.statistics": "evaluation.significance",
    "ridge": "_utils.ridge",
    "seeds": "_utils.seeds",
    "tuning": "evaluation.tuning",
    "validation": "_utils.validation",
}


def present_name(module: str) -> str:
    old = module.removeprefix("labelmetric.")
    return f"labelmetric.{MOVED[old]}" if old != module and old in MOVED else module


class MovedModules:
    """An import hook. Both names give one module, so `isinstance` and patching work across them."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        is_package = name == "labelmetric.beyond"
        is_moved = is_package or present_name(name) != name
        return ModuleSpec(name, self, is_package=is_package) if is_moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if (name := present_name(module.__name__)) != module.__name__:
            sys.modules[module.__name__] = import_module(name)
