"""Metric learning for multi-label classification."""

import ast
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from labelmetric.migrations.estimators import FormerModules

__version__ = "0.1.0"

sys.meta_path.append(FormerModules())

# The stub lists the public names once, for type checkers and for this lazy import.
EXPORTS = {
    name.name: str(line.module)
    for line in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom)
    for name in line.names
}
__all__ = [name for name, module in EXPORTS.items() if ".deep." not in module]  # those need PyTorch


def __getattr__(name: str) -> Any:
    if name not in EXPORTS:
        raise AttributeError(f"module 'labelmetric' has no attribute {name!r}")
    return getattr(import_module(EXPORTS[name]), name)


def __dir__() -> list[str]:
    return [*EXPORTS, "__version__"]
