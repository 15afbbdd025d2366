"""From a method's `class` to its module, its parameters and an instance.

Our own classes are checked from their source, so that planning imports no scikit-learn.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import labelmetric
from labelmetric.errors import InputError, nearest_name
from labelmetric.pipeline.digests import module_file, syntax_tree
from labelmetric.pipeline.schema import Method


def locate(class_path: str) -> tuple[str, str]:
    """The module and the name in `package.module.Name`, `module:Name` or `folder/file.py:Name`."""
    module, _, name = class_path.rpartition(":" if ":" in class_path else ".")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    if module == "labelmetric":
        if name not in labelmetric.EXPORTS:
            raise InputError(f"labelmetric has no class '{name}'; {nearest_name(name, labelmetric.EXPORTS)}")
        module = labelmetric.EXPORTS[name]
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"'{class_path}' is not of the form module.Class or file.py:Class.")
    return module, name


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

    estimator = import_class(class_path)(
        **{key: built(value) for key, value in params.items() if "__" not in key}
    )
    if not hasattr(estimator, "get_params"):
        return estimator
    nested = {key: built(value) for key, value in params.items() if "__" in key}
    unset = [
        key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
    ]
    estimator.set_params(**(dict.fromkeys(unset, seed) | nested))
    return estimator


def class_paths(value: Any) -> Iterator[str]:
    """Every `class` in a method's description, nested ones included."""
    if isinstance(value, dict) and "class" in value:
        yield value["class"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from class_paths(item)


def check_method(place: str, method: Method, ability: str) -> None:
    """Refuse a class that cannot be found, lacks `ability`, or lacks one of the given parameters."""
    try:
        accepted = _own_parameters(method.class_path, ability)
        if accepted is None:
            accepted = _imported_parameters(method.class_path, ability)
        for key in (*method.params, *method.tune):
            if accepted is not None and key.split("__")[0] not in accepted:
                raise InputError(
                    f"{method.class_path} has no parameter '{key}'; {nearest_name(key, accepted)}"
                )
        for nested in class_paths(method.params):
            import_class(nested)
    except InputError as error:
        raise InputError(f"config, {place}: {error}") from error


def _own_parameters(class_path: str, ability: str) -> list[str] | None:
    module, name = locate(class_path)
    is_classifier = not module.startswith("labelmetric.learners.")
    if not module.startswith(("labelmetric.learners.", "labelmetric.classifiers.")) or is_classifier != (
        ability == "predict"
    ):
        return None
    file = module_file(module)
    for node in syntax_tree(file).body if file else ():
        if isinstance(node, ast.ClassDef) and node.name == name:
            for method in node.body:
                if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                    return [argument.arg for argument in (*method.args.args, *method.args.kwonlyargs)][1:]
            return []
    return None


def _imported_parameters(class_path: str, ability: str) -> list[str] | None:
    """None if it takes any keyword."""
    kind = import_class(class_path)
    for needed in ("fit", ability):
        if not any(needed in vars(base) for base in getattr(kind, "__mro__", ())):
            role = "classifier" if ability == "predict" else "learner"
            raise InputError(f"{class_path} has no `{needed}` method, so it cannot be a {role}.")
    parameters = inspect.signature(kind).parameters
    return None if any(item.kind is item.VAR_KEYWORD for item in parameters.values()) else list(parameters)
