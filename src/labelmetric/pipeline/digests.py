"""Digests of settings, of files and of code."""

import ast
import hashlib
import json
from pathlib import Path
from typing import Any

from labelmetric._utils.files import sha256

LENGTH = 12
MAY_HAVE_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:LENGTH]


def content_digest(path: Path) -> str:
    """Of a file's bytes, or of the names in a folder; empty if there is neither."""
    try:
        if path.is_dir():
            return digest(sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__"))
        return sha256(path)[:LENGTH] if path.is_file() else ""
    except OSError:
        return ""


def code_digest(path: Path) -> str:
    """Of a Python file, whatever its comments, docstrings and layout; empty for any other file."""
    if path.suffix != ".py":
        return ""
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ""
    for node in ast.walk(tree):
        if isinstance(node, MAY_HAVE_DOCSTRING) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return digest(ast.dump(tree))
