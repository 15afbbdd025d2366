"""Keeping users' text from acting as a formula when a CSV file is opened in a spreadsheet."""

import re
from pathlib import Path
from typing import Any

from labelmetric._utils.files import write_text

FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")  # also one that looks guarded, so that each reads back
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def as_csv_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def from_csv_text(text: str) -> str:
    return text[1:] if as_csv_text(text[1:]) == text and text else text


def as_csv(frame: Any) -> str:
    return frame.map(as_csv_text).to_csv(index=False, lineterminator="\n")


def write_csv(frame: Any, path: Path) -> None:
    write_text(path, as_csv(frame))
