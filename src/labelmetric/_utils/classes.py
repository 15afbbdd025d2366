"""From a method's `class` to the class and an instance."""

import inspect
import sys
from collections.abc import Iterator
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any, Protocol

import labelmetric
from labelmetric._utils.moved import present_name
from labelmetric.errors import InputError, nearest_name

_user_folders: list[Path] = []  # those that methods were imported from, the current one last


class Method(Protocol):
    class_path: str
    params: dict[str, Any]
    tune: dict[str, list[Any]]
    while_tuning: dict[str, Any]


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
    return present_name(module), name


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


def seeded(estimator: Any, seed: int) -> Any:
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


def check_method(place: str, method: Method, ability: str) -> None:
    """Refuse a class that cannot be found, lacks `ability`, or lacks one of the given parameters."""
    try:
        kind = import_class(method.class_path)
        for needed in ("fit", ability):
            if not any(needed in vars(base) for base in getattr(kind, "__mro__", ())):
                role = "classifier" if ability == "predict" else "learner"
                raise InputError(f"{method.class_path} has no `{needed}` method, so it cannot be a {role}.")
        accepted = inspect.signature(kind).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
        for key in (*method.params, *method.tune, *method.while_tuning):
            if not takes_any and key.split("__")[0] not in accepted:
                raise InputError(
                    f"{method.class_path} has no parameter '{key}'; {nearest_name(key, accepted)}"
                )
        for nested in class_paths(method.params):
            import_class(nested)
    except InputError as error:
        raise InputError(f"config, {place}: {error}") from error


def effective_params(method: Method, for_tuning: bool = False) -> dict[str, Any]:
    """The parameters that can change a number, in one order.

    Those that equal their defaults are left out, and `for_tuning` also those that only turn scores into
    labels.
    """
    kind = import_class(method.class_path)
    defaults = {name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()}
    ignored = getattr(kind, "decision_params", ()) if for_tuning else ()

    def is_default(name: str, value: Any) -> bool:
        return name in defaults and repr(value) == repr(defaults[name])  # 1 is not 1.0, nor True

    return {
        name: value
        for name, value in _with_sorted_keys(method.params).items()
        if name not in ignored and not is_default(name, value)
    }


def _with_sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_sorted_keys(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list):
        return [_with_sorted_keys(item) for item in value]
    return value
