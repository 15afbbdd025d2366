"""Which row names the columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from labelmetric.datasets.readers.numbers import parse_number
from labelmetric.datasets.readers.table import TAG_COLUMN_NAMES, folded, name_key
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, excerpt

Row = tuple[int, list[str]]  # its line, and its cells


class Header(NamedTuple):
    line: int  # 0 if the file has none
    names: list[str]


def used_width(cells: list[str]) -> int:
    return next((len(cells) - at for at, cell in enumerate(reversed(cells)) if cell), 0)


def names_all(cells: Sequence[str], expected: Sequence[str]) -> bool:
    return bool(expected) and set(map(name_key, expected)) <= set(map(name_key, cells))


def find_header(place: str, rows: list[Row], request: Request) -> Header:
    """`rows` are the first that hold anything."""
    expected = request.expected
    named = (
        at
        for at, (_, cells) in enumerate(rows)
        if names_all(cells, expected) and (_filled(cells) > 1 or used_width(rows[-1][1]) == 1)
    )
    at = next(named, None)
    if request.roles.header is False and not (request.like and at == 0):
        return Header(0, _given_names(place, rows, request))
    if at is None:
        at = 0 if request.roles.header else _header_position(rows)
        if not request.roles.header and (cause := _like_data(rows[at][1], rows[at + 1 :])):
            raise InputError(
                f"{place} {rows[at][0]}: {cause}; if the file has no header give --no-header "
                "(header=False), and if this is its header, --header (header=True)."
            )
    line, cells = rows[at]
    if repeated := [name for name, count in Counter(cells).items() if name and count > 1]:
        raise InputError(f"{place} {line}: two columns are named {excerpt(repeated[0])}.")
    return Header(line, cells[: used_width(cells)])


def _given_names(place: str, rows: list[Row], request: Request) -> list[str]:
    """New rows may lack the training file's labels, or all that the model does not read."""
    (line, cells), names = rows[0], list(request.roles.columns)
    width = max(used_width(cells) for _, cells in rows)
    if not names:
        return [f"column{at + 1}" for at in range(min(width, len(cells)))]
    options = [names]
    if request.like:
        options += [[name for name in names if name not in request.label_columns]]
        options += [[name for name in names if name in request.inputs]]
    for size in (len(cells), width):
        if found := [option for option in options if len(option) == size]:
            return found[0]
    raise InputError(f"{place} {line}: has {len(cells)} values, but --no-header names {len(names)} columns.")


def _number(cell: str) -> float | None:
    value = parse_number(cell, ".") if cell else None
    return parse_number(cell, ",") if cell and value is None else value


def _like_data(header: list[str], body: list[Row]) -> str | None:
    """Why it seems to be a row of data. pandas names columns 0, 1, 2, …"""
    names = list(filter(None, header))
    if len(names) >= 3 and any(names == [str(first + at) for at in range(len(names))] for first in (0, 1)):
        return None
    if all(_number(name) is not None for name in names):
        return "has only numbers"
    if any(folded(name) in TAG_COLUMN_NAMES for name in names):
        return None
    signs = []
    for at, name in enumerate(header):
        below = [cells[at] for _, cells in body if len(cells) > at and cells[at] and cells != header]
        numbers = [value for cell in below if (value := _number(cell)) is not None]
        if name and below and len(numbers) == len(below):
            if (value := _number(name)) is None:
                return None
            signs += [name] * (min(numbers) <= value <= max(numbers))
        elif name and below:
            pieces = [re.split(r"[;|, ]+", cell) for cell in (name, *below)]
            is_tagged = sum(map(len, pieces)) <= 4 * len(pieces)
            signs += [name] * (is_tagged and set(pieces[0]) <= {one for row in pieces[1:] for one in row})
    return f"looks like data, as {excerpt(signs[0])} is like the values below it" if signs else None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _header_position(rows: list[Row]) -> int:
    # Titles fill fewer cells than the header, which may leave only an index column unnamed.
    typical = sorted(_filled(cells) for _, cells in rows)[len(rows) // 2]
    width = sorted(used_width(cells) for _, cells in rows)[len(rows) // 2]
    for at, (_, cells) in enumerate(rows):
        if _filled(cells) >= max(typical - (not cells[0]), min(width, 2)) and used_width(cells) >= width:
            is_data = at > 0 and any(cell and parse_number(cell, ".") is not None for cell in cells)
            return at - 1 if is_data and 2 * _filled(rows[at - 1][1]) > typical else at
    return 0
