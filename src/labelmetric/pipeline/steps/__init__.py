"""One module for each rule. Its `run` reads, calls the library, and writes.

A step that only fetches or copies returns the files by which it counts. Any other counts by all that it read.
"""

import inspect
import json
from importlib import import_module
from pathlib import Path
from typing import Any


def call(step: str, arguments: dict[str, Any]) -> list[Path] | None:
    """Give the step's `run` those arguments that it takes, as the types that it declares."""
    run = import_module(f"labelmetric.pipeline.steps.{step}").run
    kinds = {name: parameter.annotation for name, parameter in inspect.signature(run).parameters.items()}
    return run(**{name: _converted(arguments[name], kind) for name, kind in kinds.items()})


def _converted(value: Any, kind: Any) -> Any:
    if kind is Path:
        return Path(value).absolute()  # a method may change the working folder
    if kind == list[Path]:
        return [_converted(path, Path) for path in value]
    return kind.model_validate_json(json.dumps(value))  # a spec
