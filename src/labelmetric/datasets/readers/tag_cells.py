"""A cell that holds a printed collection of tags: JSON, Python, NumPy, R, PostgreSQL or <a><b>."""

import ast
import json
import re
import warnings
from typing import Any

STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
WRAPPER = re.compile(
    r"(?:(?:np\.|numpy\.)?array|frozenset|set|list|tensor|c|character)\((.*?)(?:,\s*dtype=.*)?\)", re.S
)
NUMPY_SCALAR = re.compile(rf"np\.\w+\(({STRING}|[-\d.]+)\)")
ONLY_STRINGS = re.compile(rf"\[\s*(?:{STRING}\s*)++(?:\.\.\.\s*(?:{STRING}\s*)++)?\]", re.S)
ANGLED = re.compile(r"(?:<[^<>]+>\s*)++")
BARE_ITEM = re.compile(rf"\s*(?:({STRING})\s*|([^,]*))(?:,|$)")
BARE_LIST = re.compile(r"\[([^\[\]]*)\]|\{([^{}]*)\}")
NAME_KEYS = ("name", "label", "tag", "tag_name", "title", "display_name", "term", "value", "text", "id")


def collection(cell: str) -> list[str] | None:
    """The items, or None if the cell is plain text. A ValueError says what is wrong with it."""
    if ANGLED.fullmatch(cell):
        return [tag.strip() for tag in re.findall("<([^<>]+)>", cell)]
    if wrapped := WRAPPER.fullmatch(cell):
        inner = "" if cell == "character(0)" else wrapped[1].strip()
        cell = inner if inner[:1] in ("[", "{", "(") else f"[{inner}]"
    if cell[:1] not in ("[", "{", "("):
        return None
    cell = NUMPY_SCALAR.sub(r"\1", cell)
    if re.search(r"[\s,]\.\.\.[\s,\]]", re.sub(STRING, "", cell)):
        raise ValueError("was shortened by ... when it was printed")
    if ONLY_STRINGS.fullmatch(cell):  # Python would join NumPy's ['a' 'b'] into one word
        cell = f"[{', '.join(re.findall(STRING, cell, re.S))}]"
    if (value := _literal(cell)) is not None:
        return _items(value)
    if bare := BARE_LIST.fullmatch(cell):
        inner = bare[1] or bare[2] or ""
        if re.fullmatch(r"(?:[-\d.\s]|True|False)+", inner):
            return [word.removesuffix(".0").removesuffix(".").lower() for word in inner.split()]
        return [
            quoted[1:-1] or plain.strip()
            for quoted, plain in BARE_ITEM.findall(inner)
            if quoted or plain.strip()
        ]
    if re.match(r"""[\[{(]+\s*['"]""", cell):
        raise ValueError("starts as a list but does not end as one")
    return None


def _literal(cell: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return (
            value
            if isinstance(value, list | tuple | set | dict)
            else [value]
            if isinstance(value, str)
            else None
        )
    return None


def _items(value: Any) -> list[str]:
    if not isinstance(value, dict):
        return [name for item in value if (name := _name(item))]
    if all(mark in (0, 1, None) for mark in value.values()):  # {"bug": true, "ui": false}
        return [str(name) for name, mark in value.items() if mark]
    return [_name(value)]


def _name(item: Any) -> str:
    if isinstance(item, dict):
        by_key = {str(key).lower(): value for key, value in item.items()}
        if (key := next((key for key in NAME_KEYS if key in by_key), None)) is None:
            raise ValueError("holds a record with no `name`")
        item = by_key[key]
    if isinstance(item, list | tuple | set | dict):
        raise ValueError("holds a list within a list")
    if isinstance(item, bool | float):
        return str(item).lower().removesuffix(".0")
    return "" if item is None else str(item).strip()
