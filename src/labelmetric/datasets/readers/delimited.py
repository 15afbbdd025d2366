"""Finding the header and the rows of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from labelmetric.datasets import limits
from labelmetric.datasets.readers.numbers import parse_number
from labelmetric.datasets.readers.table import folded
from labelmetric.datasets.readers.text import numbered_lines
from labelmetric.errors import InputError, excerpt

DELIMITERS = "\t;,|"  # of equally good ones, the first wins
SAMPLE_ROWS = 200
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.I)
EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.I)
NUMBER_AS_TEXT = re.compile(r"""="([-+\d.,eE]+)"|'([-+\d.,eE]+)'?""")

Row = tuple[int, list[str]]


class Grid(NamedTuple):
    names: list[str]
    columns: list[tuple[str, ...]]
    lines: list[int]
    delimiter: str
    notices: list[str]


def read_grid(source: str, text: str, known_names: Sequence[str] = ()) -> Grid:
    """`known_names` are columns that the caller expects, which helps to tell the header from titles."""
    if hint := EXCEL_HINT.match(text):
        delimiter, text = hint[1], text[hint.end() - 1 :]
    else:
        delimiter = max(DELIMITERS, key=lambda option: _regularity(source, text, option))
    rows = list(_rows(source, text, delimiter))
    if not rows:
        raise InputError(f"{source}: has only empty cells.")
    at = _header_position(rows[:SAMPLE_ROWS], known_names)
    (header_line, header), body = rows[at], rows[at + 1 :]
    notices = [f"{source}: skipped the text above the header in line {header_line}."] if at else []
    if _is_data(header):
        raise InputError(
            f"{source}, line {header_line}: has only numbers; add a header row that names the columns."
        )

    width = _used_width(header)
    # Joined files repeat the header.
    body = [(line, cells) for line, cells in body if cells[:width] != header[:width]]
    while body and len(body[-1][1]) == 1 < width and body[-1][1][0].startswith("#"):
        body.pop()
    if body and TOTAL.fullmatch(next(filter(None, body[-1][1]))) and _is_summary(body):
        notices.append(f"{source}: skipped the totals in line {body.pop()[0]}.")
    for line, cells in body:
        if len(cells) < width or _used_width(cells) > width:
            count = len(cells) if len(cells) < width else _used_width(cells)
            found = f"{count} values" if count != 1 else "1 value"
            raise InputError(f"{source}, line {line}: has {found}, but the header names {width} columns.")
    if not body:
        raise InputError(f"{source}: has a header but no rows.")
    limits.check_shape(source, len(body), width, stored_dense=True)

    columns = zip(header[:width], zip(*(cells[:width] for _, cells in body), strict=True), strict=True)
    kept = [
        (name or f"Unnamed: {at}", cells) for at, (name, cells) in enumerate(columns) if name or any(cells)
    ]
    if repeated := [name for name, count in Counter(name for name, _ in kept).items() if count > 1]:
        raise InputError(f"{source}, line {header_line}: two columns are named {excerpt(repeated[0])}.")
    return Grid(
        [name for name, _ in kept],
        [cells for _, cells in kept],
        [line for line, _ in body],
        delimiter,
        notices,
    )


def _rows(source: str, text: str, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, with the line on which each starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from (line + "\n" for _, line in numbered_lines(source, text))
        ended = True

    start = 1
    try:
        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            if ended:
                raise csv.Error("a quote is never closed")
            cells = [cell.strip().strip("\ufeff\u200b") for cell in cells]
            cells = [_unwrapped(cell) if cell[:1] in ("=", "'") else cell for cell in cells]
            if any(cells):
                yield start, cells
            start = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        raise (
            error if isinstance(error, InputError) else InputError(f"{source}, line {start}: {error}.")
        ) from None


def _unwrapped(cell: str) -> str:
    """The number in ="007", '007 or '007', the ways to keep a spreadsheet from reformatting it."""
    match = NUMBER_AS_TEXT.fullmatch(cell)
    return match[1] or match[2] if match else cell


def _regularity(source: str, text: str, delimiter: str) -> tuple[int, int]:
    """How many rows share one width above 1, and that width."""
    sample: list[list[str]] = []
    with suppress(InputError):  # it is raised again if this delimiter wins
        sample.extend(cells for _, cells in islice(_rows(source, text, delimiter), SAMPLE_ROWS))
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _is_data(header: list[str]) -> bool:
    """Whether it has only numbers, other than the 0, 1, 2, … by which pandas names columns."""
    names = list(filter(None, header))
    counts_up = len(names) >= 3 and any(
        names == [str(first + at) for at in range(len(names))] for first in (0, 1)
    )
    return not counts_up and all(any(parse_number(name, mark) is not None for mark in ".,") for name in names)


def _is_summary(body: list[Row]) -> bool:
    """Whether the last row's first word stands nowhere above it, so that it is no category."""
    word = next(filter(None, body[-1][1]))
    return len(body) > 1 and not any(word in cells for _, cells in body[:-1])


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _used_width(cells: list[str]) -> int:
    return next(len(cells) - at for at, cell in enumerate(reversed(cells)) if cell)


def _header_position(rows: list[Row], known_names: Sequence[str]) -> int:
    wanted = set(map(folded, known_names))
    for at, (_, cells) in enumerate(rows):
        if wanted and wanted <= set(map(folded, cells)) and (_filled(cells) > 1 or len(rows[-1][1]) == 1):
            return at
    # Titles fill fewer cells than the header, which may leave only an index column unnamed.
    typical = sorted(_filled(cells) for _, cells in rows)[len(rows) // 2]
    width = sorted(_used_width(cells) for _, cells in rows)[len(rows) // 2]
    for at, (_, cells) in enumerate(rows):
        if _filled(cells) >= max(typical - (not cells[0]), min(width, 2)) and _used_width(cells) >= width:
            is_data = at > 0 and any(cell and parse_number(cell, ".") is not None for cell in cells)
            return at - 1 if is_data and 2 * _filled(rows[at - 1][1]) > typical else at
    return 0
