"""Digests of settings and code. A stored result has its digest in its name, so a stale one is never found.

Our own code counts by definition: a function or class, and all that it names. A user's code counts by file.
Neither counts with its comments, docstrings or layout.
"""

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

import labelmetric
from labelmetric._utils.files import sha256
from labelmetric._utils.moved import present_name

PACKAGE = Path(__file__).resolve().parents[1]
NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
DISTRIBUTIONS = {"sklearn": "scikit-learn"}
# This module chooses among the readers. The planner names those that a file may need, in place of all.
CHOOSER = "labelmetric.datasets.readers.formats"
Name = tuple[str, str]  # a module, and a name in it


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def slug(name: str) -> str:
    """A name as part of a path; the digest beside it tells look-alikes apart."""
    return re.sub(r"[^A-Za-z0-9_+-]+", "_", name)[:60]


@cache
def library_versions(*names: str) -> dict[str, str]:
    return {name: metadata.version(name) for name in names or NUMERICAL_LIBRARIES}


def code_digest(module: str, name: str) -> str:
    return _own_digest(module, name) if module.startswith("labelmetric.") else _user_digest(module)


class _WithoutNoise(ast.NodeTransformer):
    """Drops docstrings and cost estimates; from our own code, also types, messages and logging."""

    def __init__(self, is_ours: bool) -> None:
        self.is_ours = is_ours

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Constant():
                return None
            case ast.Call(func=ast.Attribute(value=ast.Name(id="log"))) if self.is_ours:
                return None
        return node

    def visit_Raise(self, node: ast.Raise) -> Any:
        return ast.Raise() if self.is_ours else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if node.name == "estimate_cost":
            return None
        if self.is_ours:
            for part in ast.walk(node):
                for field in ("annotation", "returns"):
                    if field in part._fields:
                        setattr(part, field, None)
        return self.generic_visit(node)


def _dotted(*parts: str | None) -> str:
    return ".".join(part for part in parts if part)


def _imports(tree: ast.AST, package: list[str]) -> Iterator[tuple[str, Name]]:
    """Each name that an import binds, and what it stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, (alias.name, "")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) - node.level + 1] if node.level else []
            origin = _dotted(*parent, node.module)
            yield from ((alias.asname or alias.name, (origin, alias.name)) for alias in node.names)


def _mentions(tree: ast.AST, imports: dict[str, Name], module: str) -> Iterator[Name]:
    """Each name that the code uses, and each attribute that it takes from something imported."""
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name):
                yield imports.get(name, (module, name))
            case ast.Attribute(value=ast.Name(id=owner), attr=attribute) if owner in imports:
                yield _dotted(*imports[owner]), attribute


def _bound_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import() | ast.ImportFrom():
            return []
        case ast.Assign() | ast.Delete():
            binding: list[ast.AST] = list(statement.targets)
        case ast.AnnAssign() | ast.AugAssign() | ast.For():
            binding = [statement.target]
        case _:  # such as an `if`, which is taken to bind every name in it
            binding = [statement]
    parts = [part for node in binding for part in ast.walk(node)]
    return [getattr(part, "name", None) or getattr(part, "id", "") for part in parts]


@cache
def _definitions(module: str) -> tuple[dict[str, ast.AST], dict[str, Name]]:
    """What one of our modules defines and imports, by name."""
    file = module_file(module)
    if not file:
        return {}, {}
    tree = _WithoutNoise(is_ours=True).visit(ast.parse(file.read_bytes()))
    defined = {name: statement for statement in tree.body for name in _bound_names(statement)}
    return defined, dict(_imports(tree, []))


@cache
def _definition(module: str, name: str) -> tuple[str, frozenset[Name]]:
    """A digest of its own code, and the names that it needs."""
    if module == "labelmetric":
        return "", frozenset([(labelmetric.EXPORTS[name], name)] if name in labelmetric.EXPORTS else [])
    if not module.startswith("labelmetric."):
        return "", frozenset()
    defined, imports = _definitions(present_name(module))
    if not name or name not in defined:
        return "", frozenset([imports[name]] if name in imports else [])
    mentions = frozenset(_mentions(defined[name], imports, module))
    if module == CHOOSER:
        readers = {
            (origin, used) for origin, used in mentions if origin != CHOOSER and used.startswith("read_")
        }
        mentions -= readers
    outside = sorted(mention for mention in mentions if not mention[0].startswith("labelmetric"))
    return digest(ast.dump(defined[name]), outside), mentions


def reachable(module: str, name: str) -> set[Name]:
    """The definitions that a digest of this one takes in."""
    seen, pending = set(), {(module, name)}
    while pending:
        seen |= pending
        pending = {needed for own in pending for needed in _definition(*own)[1]} - seen
    return seen


@cache
def _own_digest(module: str, name: str) -> str:
    return digest(sorted({_definition(*own)[0] for own in reachable(module, name)}))


def user_code(module: str) -> tuple[dict[str, str], dict[str, str]]:
    """What a user's module is made of: a digest of each file of theirs, and each library's version."""
    files, libraries = {}, {}
    for name in sorted(_user_modules(module)):
        file, package = module_file(name), name.partition(".")[0]
        if file and _is_installed(file):
            libraries[DISTRIBUTIONS.get(package, package)] = _installed_version(package)
        elif file:
            files[name] = sha256(file)[:12]
    return files, libraries


def user_statements(module: str) -> list[str]:
    """A digest of each of those files' code, which no comment or layout changes."""
    files = filter(None, map(module_file, user_code(module)[0]))
    trees = (_WithoutNoise(is_ours=False).visit(ast.parse(file.read_bytes())) for file in files)
    return [digest(ast.unparse(tree)) for tree in trees]


def _is_installed(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts)) or file.suffix != ".py"


def _user_digest(module: str) -> str:
    return digest(sorted(_user_modules(module).items()))


def _user_modules(module: str) -> dict[str, Any]:
    """A module, its packages, and what they import, each with its code; an installed one with its version."""
    found: dict[str, Any] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if not name or name in found or name.startswith("labelmetric.") or name == "labelmetric":
            continue
        pending.append(name.rpartition(".")[0])
        file = module_file(name)
        if not file:
            continue
        is_installed = _is_installed(file)
        found[name] = [_installed_version(name.partition(".")[0])] if is_installed else []
        if file.suffix == ".py" and (name == module or not is_installed):
            parts = name.split(".")
            package = parts if file.name == "__init__.py" else parts[:-1]
            text, modules, mentions = _user_file(file.read_bytes(), tuple(package))
            found[name] += [text, sorted({_own_digest(*own) for own in mentions})]
            if not is_installed:
                pending += modules
    return found


@cache
def _user_file(source: bytes, package: tuple[str, ...]) -> tuple[str, list[str], list[Name]]:
    """Its code, the modules that it may import, and the names of ours that it uses."""
    try:
        tree = _WithoutNoise(is_ours=False).visit(ast.parse(source))
    except SyntaxError:  # importing it will report the line
        return "", [], []
    imports = list(_imports(tree, list(package)))
    mentions = [name for name in _mentions(tree, dict(imports), "") if name[0].startswith("labelmetric")]
    return ast.dump(tree), [_dotted(*name) for _, name in imports], mentions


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
def _installed_version(package: str) -> str:
    try:
        return metadata.version(DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:  # the slow way, for a distribution of another name
        return " ".join(map(metadata.version, metadata.packages_distributions().get(package, ())))
