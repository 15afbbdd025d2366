"""From a method's `class` to the class and an instance."""

import inspect
import sys
from collections.abc import Iterator
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator

import labelmetric
from labelmetric.errors import InputError, nearest_name

_user_folders: list[Path] = []  # those that methods were imported from, the current one last


def locate(class_path: str) -> tuple[str, str]:
    """The module and the name in `package.module.Name`, `module:Name` or `folder/file.py:Name`."""
    module, _, name = class_path.rpartition(":" if ":" in class_path else ".")
    folder = Path.cwd()
    if module.endswith(".py"):
        if not Path(module).is_file():
            raise InputError(f"{module} does not exist.")
        folder, module = Path(module).resolve().parent, Path(module).stem
    if module == "labelmetric":
        if name not in labelmetric.EXPORTS:
            raise InputError(f"labelmetric has no class '{name}'; {nearest_name(name, labelmetric.EXPORTS)}")
        module = labelmetric.EXPORTS[name]
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"'{class_path}' is not of the form module.Class or file.py:Class.")
    if not module.startswith("labelmetric.") and _user_folders[-1:] != [folder]:
        _import_from(folder)
    return module, name


def _import_from(folder: Path) -> None:
    """Let this folder's modules win over those of the same name in the user's other folders."""
    others = [other for other in _user_folders if other != folder]
    own_packages = {path.stem for path in folder.glob("*") if path.suffix == ".py" or path.is_dir()}
    for name in list(sys.modules):
        package = name.partition(".")[0]
        if package not in own_packages:
            continue
        # Not by `getattr`, which a lazy module would answer with an import.
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        if any(file == other / f"{package}.py" or other / package in file.parents for other in others):
            del sys.modules[name]
    _user_folders[:] = [*others, folder]
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    invalidate_caches()


def import_class(class_path: str) -> Any:
    module_name, name = locate(class_path)
    try:
        module = import_module(module_name)
    except InputError:
        raise
    except Exception as error:  # importing runs the user's code
        raise InputError(f"cannot import {module_name} ({type(error).__name__}: {error}).") from error
    if not hasattr(module, name):
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        raise InputError(f"{module_name} has no class '{name}'; {nearest_name(name, classes)}")
    return getattr(module, name)


def instantiate(class_path: str, params: dict[str, Any], seed: int) -> Any:
    """An estimator. A parameter may itself be `{class, params}`; an unset `random_state` becomes `seed`."""

    def built(value: Any) -> Any:
        if isinstance(value, dict) and "class" in value:
            return instantiate(value["class"], value.get("params", {}), seed)
        return [built(item) for item in value] if isinstance(value, list) else value

    kind = import_class(class_path)
    estimator = kind(**{key: built(value) for key, value in params.items() if "__" not in key})
    nested = {key: built(value) for key, value in params.items() if "__" in key}
    if nested and hasattr(estimator, "set_params"):
        estimator.set_params(**nested)
    return seeded(estimator, seed)


def seeded(estimator: BaseEstimator, seed: int) -> Any:
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    unset = [key for key, value in params.items() if key.endswith("random_state") and value is None]
    if unset:
        estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator


def class_paths(value: Any) -> Iterator[str]:
    """Every `class` in a method's description, nested ones included."""
    if isinstance(value, dict):
        if "class" in value:
            yield value["class"]
        yield from class_paths(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from class_paths(item)
