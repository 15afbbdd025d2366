"""Which row names the columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from labelmetric.datasets.readers.names import folded, names_all
from labelmetric.datasets.readers.numbers import any_number, parse_number
from labelmetric.datasets.readers.table import FileOptions
from labelmetric.errors import InputError, excerpt

NumberedRow = tuple[int, list[str]]  # its line, and its cells
SENTENCE = 5  # words


class Header(NamedTuple):
    line: int  # 0 if the file has none
    names: list[str]  # it may end in empty ones


def used_width(cells: Sequence[str]) -> int:
    """The number of cells, up to the last that holds anything."""
    for n_empty, cell in enumerate(reversed(cells)):
        if cell:
            return len(cells) - n_empty
    return 0


def find_header(place: str, rows: list[NumberedRow], options: FileOptions) -> Header:
    """`rows` are the first that hold anything."""
    at = _position_of_names(rows, options.expected)
    if options.header is False and at != 0:
        return Header(0, _given_names(place, rows, options.namings))
    if at is None:
        at = 0 if options.header else _inferred_position(place, rows, options.usual)
    line, cells = rows[at]
    if repeated := [name for name, count in Counter(cells).items() if name and count > 1]:
        raise InputError(f"{place} {line}: two columns are named {excerpt(repeated[0])}.")
    return Header(line, cells)


def _position_of_names(rows: list[NumberedRow], expected: Sequence[str]) -> int | None:
    """Of the first row that has the expected names. A lone cell above wider rows is a title."""
    _, last_cells = rows[-1]
    has_one_column = used_width(last_cells) == 1
    for at, (_, cells) in enumerate(rows):
        if names_all(cells, expected) and (_n_filled(cells) > 1 or has_one_column):
            return at
    return None


def _inferred_position(place: str, rows: list[NumberedRow], usual_names: Sequence[str]) -> int:
    _, first = rows[0]
    if _n_filled(first) > 1 and folded(first[used_width(first) - 1]) in usual_names:  # rows may be longer
        return 0
    at = _position_below_titles(rows)
    line, cells = rows[at]
    if any(folded(name) in usual_names for name in cells):
        return at
    if cause := _why_like_data(cells, rows[at + 1 :]):
        raise InputError(
            f"{place} {line}: {cause}; if the file has no header give --no-header "
            "(header=False), and if this is its header, --header (header=True)."
        )
    return at


def _given_names(place: str, rows: list[NumberedRow], namings: Sequence[Sequence[str]]) -> list[str]:
    line, first = rows[0]
    width = max(used_width(cells) for _, cells in rows)
    if not namings:
        return [f"column{at + 1}" for at in range(min(width, len(first)))]
    for size in (len(first), width):
        for names in namings:
            if len(names) == size:
                return list(names)
    raise InputError(
        f"{place} {line}: has {len(first)} values, but --no-header names {len(namings[0])} columns."
    )


def _why_like_data(header: list[str], body: list[NumberedRow]) -> str | None:
    """Why the supposed header seems to be a row of data; None if it does not."""
    names = list(filter(None, header))
    if _are_column_numbers(names):
        return None
    is_number = [any_number(name) is not None for name in names]
    if all(is_number):
        return "has only numbers"
    alike = []
    for at, name in enumerate(header):
        below = [cells[at] for _, cells in body if len(cells) > at and cells[at] and cells != header]
        if not name or not below:
            continue
        numbers = [number for number in map(any_number, below) if number is not None]
        if len(numbers) == len(below):
            value = any_number(name)
            if value is None:
                return None  # a word above numbers is their name
            is_alike = min(numbers) <= value <= max(numbers)
        else:
            is_alike = _is_like_the_words_below(name, below, is_beside_a_number=any(is_number))
        if is_alike:
            alike.append(name)
    return f"looks like data, as {excerpt(alike[0])} is like the values below it" if alike else None


def _are_column_numbers(names: list[str]) -> bool:
    """pandas names columns 0, 1, 2, …, and others count from 1."""
    counting = [str(number) for number in range(len(names) + 1)]
    return len(names) >= 3 and names in (counting[:-1], counting[1:])


def _is_like_the_words_below(name: str, below: list[str], is_beside_a_number: bool) -> bool:
    words_of_cell = [re.split(r"[;|, ]+", cell) for cell in (name, *below)]
    own, *others = words_of_cell
    are_sentences = sum(map(len, words_of_cell)) >= SENTENCE * len(words_of_cell)
    if are_sentences:  # a survey's question may head such a column, but hardly beside a number
        return is_beside_a_number and len(own) >= SENTENCE
    return set(own) <= {word for words in others for word in words}


def _n_filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _position_below_titles(rows: list[NumberedRow]) -> int:
    """Titles fill fewer cells than the header, which may leave only an index column unnamed."""
    n_filled = [_n_filled(cells) for _, cells in rows]
    typical_filled = median_high(n_filled)
    typical_width = median_high(used_width(cells) for _, cells in rows)
    for at, (_, cells) in enumerate(rows):
        needed = typical_filled if cells[0] else typical_filled - 1
        if n_filled[at] < max(needed, min(typical_width, 2)) or used_width(cells) < typical_width:
            continue
        has_number = any(cell and parse_number(cell, ".") is not None for cell in cells)
        is_below_a_header_with_gaps = at > 0 and has_number and 2 * n_filled[at - 1] > typical_filled
        return at - 1 if is_below_a_header_with_gaps else at
    return 0
