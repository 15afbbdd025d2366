"""The files and libraries behind a user's method, by which a study's folder names the version that ran."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from labelmetric._utils.classes import locate
from labelmetric.pipeline.digests import code_digest, content_digest, digest
from labelmetric.pipeline.reads import LIBRARY_FOLDERS

DISTRIBUTIONS = {"sklearn": "scikit-learn"}


def own_code(class_paths: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
    """A checksum for each of the user's modules, and the version of each library that those import."""
    files, libraries = {}, {}
    for name, file in _modules(class_paths).items():
        package = name.partition(".")[0]
        if _is_installed(file):
            libraries[DISTRIBUTIONS.get(package, package)] = _installed_version(package)
        else:
            files[name] = content_digest(file)
    return files, libraries


def own_code_digest(class_paths: Iterable[str]) -> str:
    """Of the user's own files, less their comments; empty if there are none."""
    files = sorted(code_digest(file) for file in _modules(class_paths).values() if not _is_installed(file))
    return digest(files) if files else ""


def _is_installed(file: Path) -> bool:
    return bool(LIBRARY_FOLDERS & set(file.parts)) or file.suffix != ".py"


def _modules(class_paths: Iterable[str]) -> dict[str, Path]:
    """Those of these classes and functions, with their packages and with all that the user's own import."""
    found: dict[str, Path] = {}
    for class_path in filter(None, class_paths):
        pending = [locate(class_path)[0]]
        while pending:
            name = pending.pop()
            if name and name not in found and name.partition(".")[0] != "labelmetric":
                pending.append(name.rpartition(".")[0])
                if file := _module_file(name):
                    found[name] = file
                    pending += [] if _is_installed(file) else _imported_by(name, file)
    return dict(sorted(found.items()))


def _imported_by(module: str, file: Path) -> Iterator[str]:
    """A name that is taken from a package may be a module too."""
    package = module.split(".") if file.name == "__init__.py" else module.split(".")[:-1]
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # importing it will report the line
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) - node.level + 1] if node.level else []
            yield from (".".join(filter(None, [*parent, node.module, alias.name])) for alias in node.names)


def _module_file(module: str) -> Path | None:
    """A module's source, found without importing anything."""
    top, *parts = module.split(".")
    if top in sys.stdlib_module_names:
        return None
    spec = PathFinder.find_spec(top)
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
def _installed_version(package: str) -> str:
    try:
        return metadata.version(DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:  # the slow way, for a distribution of another name
        return " ".join(map(metadata.version, metadata.packages_distributions().get(package, ())))
