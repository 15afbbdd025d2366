"""The cells of one column, whatever format held them, as Arrow arrays."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from math import isnan
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labelmetric._utils.arrays import Booleans, Floats, Integers

AS_NUMBER = "\ufdd0"  # starts a `Number` among texts; Unicode keeps this code for such inner use
NUMBER_AS_TEXT = re.compile(r"""^(?:="([-+0-9.,eE]+)"|'([-+0-9.,eE]+)'?)$""")  # ="007", '007 or '007'
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"
NO_CHARACTER = re.compile("[\0\ud800-\udfff]")
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n"})
LARGEST_EXACT = 2**53  # whole number in a float
SHORT_PIECE = 2000  # cells; a call to Arrow costs as much as its work on so many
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
    """The pieces hold texts, numbers or vectors. `categories` are the format's own, in its order."""

    def __init__(
        self, pieces: Sequence[pa.Array], kind: Kind = Kind.UNDECLARED, categories: Sequence[str] = ()
    ) -> None:
        self.array, self.kind, self.categories = _of_one_type(pieces), kind, tuple(categories)
        self._numbers: dict[str, Floats | None] = {}

    def texts(self, start: int = 0) -> list[str]:
        """A negative `start` counts from the end."""
        return _as_words(self.array[start:])

    def head(self, most: int = 1000) -> list[str]:
        """The first cells that hold a value."""
        found: list[str] = []
        start, step = 0, most
        while len(found) < most and start < len(self.array):
            found += [text for text in _as_words(self.array.slice(start, step)) if not is_missing(text)]
            start, step = start + step, 2 * step
        return found[:most]

    def first(self) -> str:
        return _as_words(self.array[:1])[0]

    @cached_property
    def strings(self) -> np.ndarray:
        """Each cell as a plain `str`."""
        texts = _as_texts(self.array)
        return np.asarray(pc.utf8_ltrim(texts, AS_NUMBER) if _has_marked_numbers(texts) else texts)

    @cached_property
    def distinct(self) -> Distinct:
        encoded = _as_texts(self.array).dictionary_encode().combine_chunks()
        return Distinct(_as_words(encoded.dictionary), encoded.indices.to_numpy())

    @cached_property
    def filled_words(self) -> list[str]:
        """The distinct cells that hold a value."""
        return [word for word in self.distinct.words if not is_missing(word)]

    def has_more_words_than(self, most: int) -> bool:
        """The first rows settle it for a column of texts, which is slow to factorize."""
        return len(_as_texts(self.array[: 2 * most]).unique()) > most or len(self.distinct.words) > most

    def are_missing(self) -> Booleans:
        return _are_missing(_as_texts(self.array))

    @property
    def is_numeric(self) -> bool:
        """Whether the format held every cell as a number."""
        return _are_numbers(self.array) or _is_blank(self.array)

    def plain_numbers(self, mark: str) -> Floats | None:
        """The values, if each cell is missing or a bare number with this decimal mark ("" for no mark)."""
        if mark not in self._numbers:
            self._numbers[mark] = _plain_numbers(self.array, mark)
        return self._numbers[mark]

    def vectors(self) -> Floats | None:
        """A row for each cell, if the format held every cell as a list of numbers of one length."""
        if not pa.types.is_fixed_size_list(self.array.type):
            return None
        return np.array(pc.list_flatten(self.array), np.float64).reshape(len(self.array), -1)

    def replaced(self, change: Callable[[str], str], categories: Sequence[str] = ()) -> Self:
        words, codes = self.distinct
        return type(self)([_marked(map(change, words)).take(codes)], self.kind, categories)

    def take(self, rows: Integers) -> Self:
        return type(self)(self.array.take(rows).chunks, self.kind, self.categories)


def is_missing(text: str) -> bool:
    return len(text) < 5 and text.lower() in MISSING


def text_array(cells: Sequence[str]) -> pa.Array:
    return pa.array(cells, pa.large_string())


def cleaned(text: str) -> str:
    """Without padding, and ="007", '007 or '007' as 007: those keep a spreadsheet from reformatting it."""
    if isinstance(text, Number):
        return text
    text = text.strip(PADDING)
    return NUMBER_AS_TEXT.sub(r"\1\2", text) if text[:1] in ("=", "'") else text


def cleaned_array(texts: pa.Array) -> pa.Array:
    """As `cleaned`, for each."""
    texts = pc.utf8_trim(texts, PADDING)
    if pc.any(pc.or_(pc.starts_with(texts, "="), pc.starts_with(texts, "'"))).as_py():
        return pc.replace_substring_regex(texts, NUMBER_AS_TEXT.pattern, r"\1\2")
    return texts


def value_array(values: Sequence[object]) -> pa.Array:
    """From Python's values, as JSON, pandas and openpyxl give them."""
    types = set(map(type, values))
    if types == {str} and _needs_no_normalizing("".join(values)):  # type: ignore[arg-type]
        return cleaned_array(pa.array(values, pa.large_string()))
    numbers = _exact_numbers(values, types)
    if numbers is None:
        return _marked(map(as_cell, values))
    return number_array(numbers)


def number_array(numbers: np.ndarray) -> pa.Array:
    """From a number or a vector for each row."""
    widest = {"i": np.int64, "u": np.uint64}.get(numbers.dtype.kind, np.float64)
    flat = pa.array(numbers.astype(widest, copy=False).ravel())
    return flat if numbers.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, numbers.shape[1])


def as_cell(value: object) -> str:
    if isinstance(value, Number):
        return value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return cleaned(_normalized(value.replace("\r\n", "\n").replace("\r", "\n")))
    if isinstance(value, list | tuple | set | frozenset | dict | np.ndarray):
        return _normalized(_as_json(value))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Integral):
        return Number(int(value))
    if isinstance(value, Real | Decimal):
        return Number(str(float(value)).removesuffix(".0"))
    return str(value)


def _marked(cells: Iterable[str]) -> pa.Array:
    return text_array([AS_NUMBER + cell if isinstance(cell, Number) else cell for cell in cells])


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", NO_CHARACTER.sub("\ufffd", text))


def _needs_no_normalizing(text: str) -> bool:
    return text.isascii() and "\r" not in text and "\0" not in text


def _exact_numbers(values: Sequence[object], types: set[type]) -> np.ndarray | None:
    """The values as an array, if they are numbers or equally long lists of numbers, and lose no digit."""
    if not (types <= {int, float, type(None)} or (types <= {list, np.ndarray} and _is_vector(values[0]))):
        return None
    try:
        numbers = np.array(values, dtype=float if type(None) in types else None)
    except (ValueError, OverflowError):  # lists of several lengths, or a huge number
        return None
    if numbers.dtype.kind not in "if" or numbers.ndim > 2 or (np.abs(numbers) > LARGEST_EXACT).any():
        return None
    return numbers


def _is_vector(value: object) -> bool:
    first = value[0] if isinstance(value, list | np.ndarray) and len(value) else None
    return isinstance(first, Real) and not isinstance(first, bool)


def _serializable(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)


def _are_numbers(array: pa.Array) -> bool:
    return bool(pa.types.is_integer(array.type) or pa.types.is_floating(array.type))


def _is_blank(array: pa.Array) -> bool:
    if pa.types.is_large_string(array.type):
        return not array[0].as_py() and not pc.max(pc.binary_length(array)).as_py()
    return bool(array.null_count == len(array))


def _of_one_type(pieces: Sequence[pa.Array]) -> pa.ChunkedArray:
    """A long file is read in pieces, of which some may hold only numbers, and others words too."""
    types = {piece.type for piece in pieces}
    if len(types) == 1 and pa.null() not in types:
        are_short = len(pieces) > 1 and len(pieces[-2]) < SHORT_PIECE
        return pa.chunked_array([pa.concat_arrays(pieces)] if are_short else pieces)
    if all(_are_numbers(piece) or _is_blank(piece) for piece in pieces):
        return pa.chunked_array([_plain_numbers(pa.chunked_array([piece]), "") for piece in pieces])
    are_vectors = all(pa.types.is_fixed_size_list(one) for one in types)
    if are_vectors and len(widths := {one.list_size for one in types}) == 1:
        return pa.chunked_array([piece.cast(pa.list_(pa.float64(), *widths)) for piece in pieces])
    return pa.chunked_array([_as_texts(pa.chunked_array([piece])).combine_chunks() for piece in pieces])


def _as_texts(array: pa.ChunkedArray) -> pa.ChunkedArray:
    """A number starts with `AS_NUMBER`, and NaN is a blank."""
    if pa.types.is_large_string(array.type):
        return array
    if pa.types.is_fixed_size_list(array.type):
        return pa.chunked_array([text_array(list(map(_as_json, array.to_pylist())))])
    numbers = array.to_numpy().tolist()
    texts = ["" if one is None or isnan(one) else f"{AS_NUMBER}{one}".removesuffix(".0") for one in numbers]
    return pa.chunked_array([text_array(texts)])


def _has_marked_numbers(texts: pa.Array) -> bool:
    return bool(pc.any(pc.starts_with(texts, AS_NUMBER)).as_py())


def _as_words(array: pa.Array) -> list[str]:
    texts = _as_texts(array)
    words: list[str] = texts.to_numpy(zero_copy_only=False).tolist()
    if _has_marked_numbers(texts):
        return [Number(word[1:]) if word[:1] == AS_NUMBER else word for word in words]
    return words


def _are_missing(texts: pa.Array) -> Booleans:
    are_missing = np.asarray(pc.binary_length(texts)) < 5
    short = pc.ascii_lower(texts.filter(are_missing))
    are_missing[are_missing] = np.asarray(pc.is_in(short, text_array(sorted(MISSING))))
    return are_missing


def _plain_numbers(array: pa.ChunkedArray, mark: str) -> Floats | None:
    if pa.types.is_fixed_size_list(array.type):
        return None
    if not pa.types.is_large_string(array.type):
        return np.array(array, np.float64)
    pieces = []
    for texts in array.chunks:  # a column of words is given up at its first piece
        if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
            return None
        if mark == ",":
            texts = pc.replace_substring(texts, ",", ".")
        if (numbers := _parsed(texts)) is None:  # most columns have no missing value, and the search is slow
            numbers = _parsed(pc.if_else(_are_missing(texts), None, texts))
        if numbers is None:
            return None
        pieces.append(numbers)
    return np.concatenate(pieces)


def _parsed(texts: pa.Array) -> Floats | None:
    try:
        return np.asarray(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
