"""Digests of settings and code. A stored result has its digest in its name, so a stale one is never found."""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from labelmetric.files import sha256

PACKAGE = Path(__file__).resolve().parents[1]
NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
# What these do is in a job's settings already, and no number depends on how they do it.
BOOKKEEPING = {
    "labelmetric.errors",
    "labelmetric.files",
    "labelmetric.pipeline.schema",
    "labelmetric.pipeline.digests",
}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def slug(name: str) -> str:
    """A name as part of a path; the digest beside it tells look-alikes apart."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:60]


@cache
def library_versions(*names: str) -> dict[str, str]:
    return {name: metadata.version(name) for name in names or NUMERICAL_LIBRARIES}


@cache
def code_digest(module: str) -> str:
    """Of a module's source and of what it imports from our package or the user's files, transitively."""
    found: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name in found or name in BOOKKEEPING or not (file := module_file(name)):
            continue
        if _is_followed(file):
            found[name] = "" if name == "labelmetric" else sha256(file)
            pending += _imports(file, name)
        elif not module.startswith("labelmetric."):
            found[name] = _installed_version(name.partition(".")[0]) + (
                sha256(file) if name == module else ""
            )
    return digest(sorted(found.items()))


def module_file(module: str) -> Path | None:
    """A module's source, found without importing anything."""
    top, *parts = module.split(".")
    if top in sys.stdlib_module_names:
        return None
    spec = PathFinder.find_spec(top, [str(PACKAGE.parent)] if top == "labelmetric" else None)
    if spec is None and (loaded := sys.modules.get(top)):  # an editable install with its own finder
        spec = loaded.__spec__
    if spec is None:
        return None
    if not parts:
        return Path(spec.origin) if spec.has_location and spec.origin else None
    bases = [Path(folder, *parts) for folder in spec.submodule_search_locations or ()]
    files = (file for base in bases for file in (base / "__init__.py", base.with_suffix(".py")))
    # The listing guards against a file system that takes the class COMMU for the module commu.
    return next((file for file in files if file.is_file() and file in file.parent.iterdir()), None)


@cache
def syntax_tree(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError:  # importing it will report the line
        return ast.Module([], [])


def _is_followed(file: Path) -> bool:
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return file.suffix == ".py" and (file.is_relative_to(PACKAGE) or not installed)


@cache
def _imports(file: Path, module: str) -> list[str]:
    from labelmetric import EXPORTS

    def names(tree: ast.Module) -> Iterator[str]:
        package = module.split(".")[: None if file.name == "__init__.py" else -1]
        aliases = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
                aliases |= {alias.asname or alias.name for alias in node.names if alias.name == "labelmetric"}
            elif isinstance(node, ast.ImportFrom):
                parent = package[: len(package) - node.level + 1] if node.level else []
                origin = ".".join([*parent, *filter(None, [node.module])])
                yield origin
                for alias in node.names:
                    yield (
                        EXPORTS.get(alias.name, f"{origin}.{alias.name}")
                        if origin == "labelmetric"
                        else f"{origin}.{alias.name}"
                    )
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in aliases:
                yield EXPORTS.get(node.attr, "")

    found = filter(None, names(syntax_tree(file)))
    return [name for name in found if name.startswith("labelmetric") or not file.is_relative_to(PACKAGE)]


@cache
def _installed_version(package: str) -> str:
    return " ".join(metadata.version(name) for name in _distributions().get(package, ()))


@cache
def _distributions() -> Any:
    return metadata.packages_distributions()
