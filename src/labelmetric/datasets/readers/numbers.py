"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from labelmetric.datasets.readers.cells import Number, is_missing

PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.I | re.A)  # -1.5e3
SPACE_GROUPED = re.compile(r"[+-]?\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?", re.A)  # 1 234,5
FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
TO_ASCII = {ord("−"): ord("-")} | FULL_WIDTH_TO_ASCII
AMOUNT = r"[+-]?\d(?:[\d., \u00a0\u202f]{0,30}\d)?"
UNIT_BEFORE = re.compile(rf"(-?)([$€£¥₹])\s?({AMOUNT})")  # -$5
UNIT_AFTER = re.compile(rf"({AMOUNT})\s?([$€£¥₹]|°?[^\W\d_]{{1,4}}(?:/[a-z]+)?)")  # 5 €, 20°C or 50 km/h
GROUPED = {  # by the decimal mark: 1,234.5 and 1.234,5
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?", re.A),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?", re.A),
}


def parse_number(text: str, mark: str) -> float | None:
    """The value of a cell with this decimal mark: NaN if missing, None if it is no number."""
    if is_missing(text):
        return math.nan
    if isinstance(text, Number):
        return parse_number(str(text), ".")
    if not text.isascii():
        text = text.translate(TO_ASCII)
    if text.endswith("%"):
        value = parse_number(text[:-1].rstrip(" \u00a0%"), mark)
        return None if value is None or math.isnan(value) else value / 100
    if SPACE_GROUPED.fullmatch(text):
        text = re.sub(r"[^\d.,+-]", "", text)
    grouping = "," if mark == "." else "."
    if grouping in text:
        if not GROUPED[mark].fullmatch(text):
            return None
        text = text.replace(grouping, "")
    text = text.replace(mark, ".")
    return float(text) if PLAIN.fullmatch(text) else None


def any_number(text: str) -> float | None:
    """Its value under whichever decimal mark makes it a number."""
    value = parse_number(text, ".")
    return parse_number(text, ",") if value is None else value


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks for which some cell is a number only under that mark."""
    marks = set()
    for text in cells:
        if "." in text or "," in text:
            fits = [mark for mark in ".," if parse_number(text, mark) is not None]
            if len(fits) == 1:
                marks.add(fits[0])
    return marks


def split_unit(text: str) -> tuple[str, str] | None:
    """The number and the unit of a cell such as -$5 or 1,5 kg."""
    if match := UNIT_BEFORE.fullmatch(text):
        return match[1] + match[3], match[2]
    if match := UNIT_AFTER.fullmatch(text):
        return match[1], match[2]
    return None
