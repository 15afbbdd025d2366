"""One module per rule. Each has a `run` that reads, calls the library, and writes."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Any

Arguments = dict[str, list[str]]  # as on a command line


def call(step: str, arguments: Arguments) -> None:
    """Give the step's `run` those arguments that it takes, as the types that it declares."""
    run = import_module(f"labelmetric.pipeline.steps.{step}").run
    kinds = {name: parameter.annotation for name, parameter in inspect.signature(run).parameters.items()}
    run(**{name: _converted(words, kinds[name]) for name, words in arguments.items() if name in kinds})


def _converted(words: list[str], kind: Any) -> Any:
    if kind == list[Path]:
        return list(map(Path, words))
    if hasattr(kind, "model_validate_json"):  # a spec
        return kind.model_validate_json(*words)
    return kind(*words)
