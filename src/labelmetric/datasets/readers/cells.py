"""The cells of one column, whatever format held them.

A million strings cost far more than their characters, so a column is kept in parts: each is either the texts
of many cells joined into one string, or an array of numbers.
"""

import io
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from itertools import chain, count, islice
from math import isnan
from numbers import Integral, Real
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from labelmetric._utils.arrays import Floats, Integers

Part: TypeAlias = str | np.ndarray  # an array has a row for each cell, and is 2-D if the cells are vectors
BETWEEN = "\0"  # stands between the cells of a part
AS_NUMBER = "\ufdd0"  # starts a `Number` in a part; Unicode keeps this code for such inner use
NUMBER_AS_TEXT = re.compile(r"""="([-+\d.,eE]+)"|'([-+\d.,eE]+)'?""")  # ="007", '007 or '007'
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n"})
LONG_COLUMN = 20_000  # characters
LARGEST_EXACT = 2**53  # whole number in a float
MOST_EXACT_DIGITS = 15  # that pandas parses as Python does
_as_json = json.JSONEncoder(ensure_ascii=False, default=lambda value: _serializable(value)).encode


class Number(str):
    """A cell that its format held as a number, so that its point is a decimal point."""


class Kind(Enum):
    """What the format says of a column."""

    UNDECLARED = auto()
    CATEGORIES = auto()
    STRINGS = auto()
    DATES = auto()


class Distinct(NamedTuple):
    """A column factorized, as by `pandas.factorize`."""

    words: list[str]  # in the order of their first rows
    codes: Integers  # each row's position in `words`

    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.words))


class Cells:
    """`categories` are those that the format lists, in its order."""

    def __init__(
        self, parts: list[Part], kind: Kind = Kind.UNDECLARED, categories: Sequence[str] = ()
    ) -> None:
        self.parts, self.kind, self.categories = parts, kind, tuple(categories)
        self._numbers: dict[str, Floats | None] = {}

    def texts(self) -> list[str]:
        return list(chain.from_iterable(map(_texts, self.parts)))

    def head(self, most: int = 1000) -> list[str]:
        """The first cells that hold a value."""
        texts = chain.from_iterable(_texts_lazily(part, step=most) for part in self.parts)
        return list(islice((text for text in texts if not is_missing(text)), most))

    def first(self) -> str:
        part = self.parts[0]
        return _texts(part.partition(BETWEEN)[0] if isinstance(part, str) else part[:1])[0]

    def last(self) -> str:
        part = self.parts[-1]
        return _texts(part.rpartition(BETWEEN)[2] if isinstance(part, str) else part[-1:])[0]

    @cached_property
    def distinct(self) -> Distinct:
        code_of: dict[str, int] = defaultdict(count().__next__)  # a new cell gets the next code
        codes = [np.fromiter(map(code_of.__getitem__, _stored(part)), np.int32) for part in self.parts]
        words = list(code_of)
        if not all(map(_is_all_text, self.parts)):
            words = list(map(_restored, words))
        return Distinct(words, np.concatenate(codes))

    @property
    def is_numeric(self) -> bool:
        """Whether the format held every cell as a number."""
        return all(_is_blank(part) or (not isinstance(part, str) and part.ndim == 1) for part in self.parts)

    def plain_numbers(self, mark: str) -> Floats | None:
        """The values, if each cell is missing or a bare number with this decimal mark ("" for no mark)."""
        if mark not in self._numbers:
            quick = _numbers_by_pandas(self.parts, mark)
            self._numbers[mark] = _numbers_by_python(self.parts, mark) if quick is None else quick
        return self._numbers[mark]

    def vectors(self) -> Floats | None:
        """A row for each cell, if the format held every cell as a list of numbers of one length."""
        matrices = [part for part in self.parts if not isinstance(part, str) and part.ndim > 1]
        if len(matrices) < len(self.parts) or len({matrix.shape[1] for matrix in matrices}) != 1:
            return None
        return np.concatenate(matrices, dtype=np.float64)

    def take(self, rows: Integers) -> Self:
        if (numbers := self.vectors()) is not None:
            return type(self)([numbers[rows]])
        if all(not isinstance(part, str) and part.ndim == 1 for part in self.parts):
            return type(self)([np.concatenate(self.parts)[rows]], self.kind, self.categories)
        stored = np.array([text for part in self.parts for text in _stored(part)], dtype=object)
        return type(self)([BETWEEN.join(stored[rows])], self.kind, self.categories)


def is_missing(text: str) -> bool:
    return len(text) < 5 and text.casefold() in MISSING


def blank_part(n_rows: int) -> Part:
    return BETWEEN * (n_rows - 1)


def text_part(cells: Sequence[str]) -> Part:
    """From cells that are all plain text."""
    part = BETWEEN.join(map(str.strip, cells))
    needs_cleaning = any(mark in part for mark in "='\ufeff\u200b")
    return BETWEEN.join(map(cleaned, cells)) if needs_cleaning else part


def value_part(values: Sequence[Any]) -> Part:
    """From Python's values, as JSON, pandas and openpyxl give them."""
    types = set(map(type, values))
    if types == {str} and _needs_no_normalizing("".join(values)):
        return text_part(values)
    numbers = _exact_array(values, types)
    if numbers is not None:
        return numbers
    cells = map(as_cell, values)
    return BETWEEN.join(AS_NUMBER + cell if isinstance(cell, Number) else cell for cell in cells)


def _needs_no_normalizing(text: str) -> bool:
    return text.isascii() and "\r" not in text and BETWEEN not in text


def _exact_array(values: Sequence[Any], types: set[type]) -> np.ndarray | None:
    """The values as an array, if they are numbers or equally long lists of numbers, and lose no digit."""
    are_numbers = types <= {int, float, type(None)}
    if not (are_numbers or (types <= {list, np.ndarray} and _starts_with_number(values[0]))):
        return None
    try:
        numbers = np.array(values, dtype=float if type(None) in types else None)
    except (ValueError, OverflowError):  # lists of several lengths, or a huge number
        return None
    if numbers.dtype.kind not in "if" or numbers.ndim > 2 or (np.abs(numbers) > LARGEST_EXACT).any():
        return None
    return numbers


def cleaned(text: str) -> str:
    """Without padding, and ="007", '007 or '007' as 007: those keep a spreadsheet from reformatting it."""
    if isinstance(text, Number):
        return text
    text = text.strip().strip("\ufeff\u200b")
    match = NUMBER_AS_TEXT.fullmatch(text) if text[:1] in ("=", "'") else None
    return (match[1] or match[2]) if match else text


def as_cell(value: Any) -> str:
    if isinstance(value, Number):
        return value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        lines = value.replace("\r\n", "\n").replace("\r", "\n").replace(BETWEEN, "\ufffd")
        return cleaned(unicodedata.normalize("NFC", lines))
    if isinstance(value, list | tuple | set | frozenset | dict | np.ndarray):
        return unicodedata.normalize("NFC", _as_json(value))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Integral):
        return Number(int(value))
    if isinstance(value, Real | Decimal):
        return Number(str(float(value)).removesuffix(".0"))
    return str(value)


def _serializable(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)


def _starts_with_number(items: Any) -> bool:
    return len(items) > 0 and isinstance(items[0], Real) and not isinstance(items[0], bool)


def _is_blank(part: Part) -> bool:
    return isinstance(part, str) and not part.strip(BETWEEN)


def _is_all_text(part: Part) -> bool:
    return isinstance(part, str) and AS_NUMBER not in part


def _stored(part: Part) -> list[str]:
    """Its cells as a joined part stores them: a number starts with `AS_NUMBER`, and NaN is a blank."""
    if isinstance(part, str):
        return part.split(BETWEEN)
    if part.ndim > 1:
        return list(map(_as_json, part.tolist()))
    return ["" if isnan(value) else f"{AS_NUMBER}{value}".removesuffix(".0") for value in part.tolist()]


def _restored(stored: str) -> str:
    return Number(stored[1:]) if stored[:1] == AS_NUMBER else stored


def _texts(part: Part) -> list[str]:
    return _stored(part) if _is_all_text(part) else list(map(_restored, _stored(part)))


def _texts_lazily(part: Part, step: int) -> Iterator[str]:
    """A long array is turned into text only as far as it is read."""
    if isinstance(part, str):
        yield from _texts(part)
    else:
        for start in range(0, len(part), step):
            yield from _texts(part[start : start + step])


def _numbers_by_pandas(parts: list[Part], mark: str) -> Floats | None:
    """The quick way for a long column. None wherever pandas might round otherwise than Python does."""
    if sum(map(len, parts)) < LONG_COLUMN:
        return None
    text = _one_number_a_line(parts, mark)
    if text is None:
        return None
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    longest_cell = np.diff(ends, prepend=-1).max() - 1
    if longest_cell > MOST_EXACT_DIGITS:
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(text),
            sep=";",
            decimal=mark or ".",
            names=[0],
            dtype=np.float64,
            skip_blank_lines=False,
        )
    except ValueError:
        return None
    numbers = frame[0].to_numpy(copy=True)
    sizes = np.abs(numbers[numbers != 0])
    has_large_exponent = b"e" in text and ((sizes < 1e-7) | (sizes > 1e15)).any()
    return None if has_large_exponent else numbers


def _one_number_a_line(parts: list[Part], mark: str) -> bytes | None:
    """None if some cell has a character that no bare number has."""
    allowed = f"0123456789-e\n{mark}".encode()
    pieces = []
    for part in parts:
        if not isinstance(part, str) or "\n" in part:
            return None
        piece = f"{part}\n".replace(BETWEEN, "\n").encode(errors="replace")
        if piece.translate(None, delete=allowed):
            return None
        pieces.append(piece)
    return b"".join(pieces)


def _numbers_by_python(parts: list[Part], mark: str) -> Floats | None:
    found = []
    for part in parts:
        numbers = _numbers_of_part(part, mark)
        if numbers is None:
            return None
        found.append(numbers)
    return np.concatenate(found)


def _numbers_of_part(part: Part, mark: str) -> Floats | None:
    if not isinstance(part, str):
        return part.astype(np.float64) if part.ndim == 1 else None
    # Python alone reads 1_0 as a number, and the digits of other scripts.
    if not part.isascii() or any(other in part for other in "_.," if other != mark):
        return None
    words = (part.replace(",", ".") if mark == "," else part).split(BETWEEN)
    with suppress(ValueError):  # most columns have no missing value, and looking for one is slow
        return np.fromiter(map(float, words), np.float64, len(words))
    with suppress(ValueError):
        with_nan = ("nan" if is_missing(word) else word for word in words)
        return np.fromiter(map(float, with_nan), np.float64, len(words))
    return None
