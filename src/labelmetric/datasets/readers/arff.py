"""ARFF, dense or sparse, read as Weka reads it; and its dialects from KEEL and Clus."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import dense
from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import Cells, Kind, text_array
from labelmetric.datasets.readers.clus import with_label_columns
from labelmetric.datasets.readers.names import or_unnamed
from labelmetric.datasets.readers.rows import SparseRowCollector
from labelmetric.datasets.readers.table import Table
from labelmetric.errors import InputError, excerpt, listing

TOKEN = re.compile(
    r"""
      '(?:[^'\\]|\\.)*+'     # a value in single quotes
    | "(?:[^"\\]|\\.)*+"     # or in double quotes
    | [{}]
    | %.*                    # a comment
    | [^\s,{}%'"][^\s,{}%]*  # a bare value
    | ['"]                   # a quote that is never closed
    """,
    re.X,
)
NEEDS_TOKENS = re.compile(r"""['"%{}?_<]""")
EMPTY_VALUE = re.compile(r",\s*,")
MEKA_COUNT = re.compile(r"(?:^|[\s:'\"])-[Cc]\s*(-?\d{1,9})\b")  # of labels, as in @relation 'scene: -C 6'
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

Converter = Callable[[str], float]
Entries = tuple[Sequence[int], list[float]]  # a row's column indices, and its values there


class Attribute(NamedTuple):
    name: str
    kind: Kind = Kind.UNDECLARED  # which is numeric
    categories: tuple[str, ...] = ()
    hierarchy: tuple[str, ...] = ()  # of labels, in Clus


def read_arff(source: str, text: Iterable[str]) -> Table:
    lines = enumerate(text, 1)
    columns, declared_labels = _read_header(source, lines)
    strings = [""]  # the value of a string or a date is its position here
    converters = [_converter(column, strings) for column in columns]
    rows = SparseRowCollector()
    line_numbers: list[int] = []
    any_sparse = any_weighted = False
    for number, line in lines:
        line = line.strip()
        if not line or line[0] == "%":
            continue
        try:
            row = _plain_row(line, converters)
            if row is None:
                tokens = _tokens(line)
                if not tokens:
                    continue
                if _ends_in_weight(tokens):
                    tokens, any_weighted = tokens[:-3], True
                row = _any_row(tokens, columns, converters)
        except ValueError as error:
            place = f"{source}, line {number}: data row {len(line_numbers) + 1}"
            hint = " (write ? for a missing value)" if EMPTY_VALUE.search(line) else ""
            raise InputError(f"{place} {error}{hint}.") from None
        rows.add(*row)
        line_numbers.append(number)
        limits.check_shape(source, len(line_numbers), 0)
        any_sparse |= line[0] == "{"
    values = rows.matrix(len(columns), source, line_numbers)
    table = Table(
        source,
        [column.name for column in columns],
        line_numbers,
        matrix=values if any_sparse else values.toarray(),
        declared_labels=declared_labels,
        notices=(f"{source}: instance weights are ignored.",) if any_weighted else (),
    )
    non_numeric = [column for column in columns if not _is_numeric(column)]
    limits.check_shape(source, len(line_numbers), len(non_numeric), stored_dense=True)
    table = replace(table, cells={column.name: _cells(table, column, strings) for column in non_numeric})
    for column in columns:
        if column.hierarchy:
            return with_label_columns(table, column.name, column.hierarchy)
    return table


def _ends_in_weight(tokens: list[str]) -> bool:
    """As the row `1, 2, 3, {0.5}` does."""
    return len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"


def _is_numeric(column: Attribute) -> bool:
    """The categories 0 and 1 are their own codes."""
    return column.kind is Kind.UNDECLARED or column.categories == ("0", "1")


def _cells(table: Table, column: Attribute, strings: list[str]) -> Cells:
    codes = np.nan_to_num(dense(table.numbers([column.name])).ravel(), nan=-1).astype(np.intp)
    words = column.categories or strings
    texts = text_array(["" if code < 0 else words[code] for code in codes.tolist()])
    return Cells([texts], column.kind, column.categories)


def _tokens(line: str) -> list[str]:
    tokens = TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise ValueError("has a quote that is never closed")
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), token[1:-1])


def _read_header(
    source: str, lines: Iterator[tuple[int, str]]
) -> tuple[list[Attribute], int | list[str] | None]:
    """With the labels, if it declares them: Meka's count, or KEEL's names."""
    columns: dict[str, Attribute] = {}
    labels: int | list[str] | None = None
    inputs: list[str] = []
    for number, line in lines:
        try:
            tokens = _tokens(line)
            keyword = tokens[0].lower() if tokens else None
            if keyword == "@data":
                if len(tokens) > 1 or not columns:
                    raise ValueError("@data must follow the attributes, on a line of its own")
                if inputs and isinstance(labels, list) and (unused := columns.keys() - {*inputs, *labels}):
                    raise ValueError(f"{listing(sorted(unused))} is in neither @inputs nor @outputs")
                return list(columns.values()), labels
            if keyword == "@relation":
                if match := MEKA_COUNT.search(" ".join(tokens[1:])):
                    labels = int(match[1])
            elif keyword in ("@inputs", "@input"):
                inputs = list(map(_unquoted, tokens[1:]))
            elif keyword in ("@outputs", "@output"):
                labels = list(map(_unquoted, tokens[1:]))
            elif keyword == "@attribute":
                column = _attribute(tokens[1:])
                column = column._replace(name=or_unnamed(column.name, len(columns)))
                if column.name in columns:
                    raise ValueError(f"attribute {excerpt(column.name)} is declared twice")
                columns[column.name] = column
            elif keyword:
                raise ValueError(f"expected @relation, @attribute or @data, but found {excerpt(line)}")
        except ValueError as error:
            raise InputError(f"{source}, line {number}: {error}.") from None
        limits.check_shape(source, 0, len(columns))
    raise InputError(f"{source}: ends before its @data line; is it cut off?")


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("@attribute needs a name and a type")
    name, kind = _unquoted(tokens[0]), tokens[1].lower()
    if kind == "{":
        categories = tuple(map(_unquoted, tokens[2:-1]))
        if tokens[-1] != "}" or not categories or len(set(categories)) < len(categories):
            raise ValueError(f"attribute {excerpt(name)} needs distinct values between {{ and }}")
        return Attribute(name, Kind.CATEGORIES, categories)
    if kind == "hierarchical" and tokens[2:]:
        return Attribute(name, Kind.STRINGS, hierarchy=tuple(map(_unquoted, tokens[2:])))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):  # KEEL adds a range
        return Attribute(name)
    if kind in ("string", "date"):
        return Attribute(name, Kind.STRINGS if kind == "string" else Kind.DATES)
    raise ValueError(f"attribute {excerpt(name)} has the unsupported type {excerpt(tokens[1])}")


def _converter(column: Attribute, strings: list[str]) -> Converter:
    """From a value as written to its number in the matrix. A string or a date is added to `strings`."""

    def position_of_string(text: str) -> float:
        strings.append(text)
        return len(strings) - 1

    if column.categories:
        codes = {category: float(code) for code, category in enumerate(column.categories)}
        # A table that went through floats has 1.0 for the category 1.
        float_spellings = {f"{category}.0": code for category, code in codes.items() if category.isdecimal()}
        return (float_spellings | codes).__getitem__
    return float if column.kind is Kind.UNDECLARED else position_of_string


def _plain_row(line: str, converters: list[Converter]) -> Entries | None:
    """The fast way, for a valid row with no quotes, comments, weights or missing values."""
    is_sparse = line[0] == "{" and line[-1] == "}"
    body = line[1:-1] if is_sparse else line
    if NEEDS_TOKENS.search(body):
        return None
    words = body.replace(",", " ").split()
    indices: Sequence[int] = range(len(converters))
    try:
        if is_sparse:
            indices, words = list(map(int, words[::2])), words[1::2]
        return indices, [converters[index](word) for index, word in zip(indices, words, strict=True)]
    except (ValueError, LookupError):
        return None


def _any_row(tokens: list[str], columns: list[Attribute], converters: list[Converter]) -> Entries:
    indices: Sequence[int] = range(len(columns))
    if tokens[0] == "{":
        if tokens[-1] != "}" or len(tokens) % 2:
            raise ValueError("is cut off, or is not of the form {index value, ...}")
        for word in tokens[1:-1:2]:
            if not word.isdecimal() or len(word) > 9 or int(word) >= len(columns):
                raise ValueError(f"has the index {excerpt(word)}, outside 0 to {len(columns) - 1}")
        indices, tokens = list(map(int, tokens[1:-1:2])), tokens[2:-1:2]
    elif len(tokens) != len(columns):
        raise ValueError(f"has {len(tokens)} of {len(columns)} values")
    pairs = zip(indices, tokens, strict=True)
    return indices, [_value(token, columns[index], converters[index]) for index, token in pairs]


def _value(token: str, column: Attribute, convert: Converter) -> float:
    if token in ("?", "<null>"):
        return math.nan
    text = _unquoted(token)
    try:
        if convert is float and "_" in text:  # Python alone reads 1_0 as a number
            raise ValueError
        return convert(text)
    except (ValueError, KeyError):
        expected = f"one of {listing(column.categories)}" if column.categories else "a number"
        raise ValueError(
            f"has {excerpt(text)} for {excerpt(column.name)}, which must be {expected}"
        ) from None
