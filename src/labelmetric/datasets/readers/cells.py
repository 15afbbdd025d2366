"""Cells as text, whatever format held them. A column of numbers may stay an array."""

import json
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Cells: TypeAlias = Sequence[str] | np.ndarray
NUMBER_AS_TEXT = re.compile(r"""="([-+\d.,eE]+)"|'([-+\d.,eE]+)'?""")


class Number(str):
    """A cell that its format held as a number, so that its point is a decimal point."""


def cleaned(text: str) -> str:
    """Without padding, and ="007", '007 or '007' as 007: those keep a spreadsheet from reformatting it."""
    text = text.strip().strip("\ufeff\u200b")
    match = NUMBER_AS_TEXT.fullmatch(text) if text[:1] in ("=", "'") else None
    return match[1] or match[2] if match else text


def as_cell(value: Any) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return cleaned(unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", value)))
    if isinstance(value, list | tuple | set | frozenset | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Real | Decimal):
        return Number(int(value) if isinstance(value, Integral) else str(float(value)).removesuffix(".0"))
    return str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)


def as_words(cells: Cells) -> Sequence[str]:
    return list(map(as_cell, cells.tolist())) if isinstance(cells, np.ndarray) else cells
