"""One module per rule. Each has a `run` that reads, calls the library, and writes."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Any

Arguments = dict[str, list[str]]  # as on a command line


def call(step: str, arguments: Arguments) -> None:
    run = import_module(f"labelmetric.pipeline.steps.{step}").run

    def typed(kind: Any, words: list[str]) -> Any:
        if kind == list[Path]:
            return list(map(Path, words))
        return getattr(kind, "model_validate_json", kind)(*words)

    kinds = {name: parameter.annotation for name, parameter in inspect.signature(run).parameters.items()}
    run(**{name: typed(kinds[name], words) for name, words in arguments.items() if name in kinds})
