"""From the rows of a sheet or a text file to named columns: finding the header, and what is no data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TypeVar

from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import Cells
from labelmetric.datasets.readers.header import Header, Row, find_header, used_width
from labelmetric.datasets.readers.numbers import parse_number, split_unit
from labelmetric.datasets.readers.table import name_key, spelling_key
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, excerpt

T = TypeVar("T")
SAMPLE_ROWS = 200
DASHES = frozenset(["", "-", "–", "—"])
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.I)


@dataclass
class Grid:
    """What every tabular format becomes."""

    source: str
    names: list[str]
    columns: list[Cells]
    lines: Sequence[int]
    counted_in: str = "line"
    delimiter: str = ","
    notices: list[str] = field(default_factory=list)
    has_header: bool = True

    def __post_init__(self) -> None:
        limits.check_shape(self.source, len(self.lines), len(self.names), stored_dense=True)
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"{self.source}: two columns are named {excerpt(repeated[0])}.")

    def place(self, row: int) -> str:
        return f"{self.source}, {self.counted_in} {self.lines[row]}"


def blocks(items: Iterable[T], size: int | None) -> Iterator[tuple[list[T], bool]]:
    """Lists of `size` items, and whether each is the last, which takes the remainder too."""
    rest = iter(items)
    block = list(islice(rest, size))
    while len(following := list(islice(rest, size))) == size:
        yield block, False
        block = following
    yield block + following, True


def grids(
    source: str, rows: Iterator[Row], request: Request, counted_in: str = "line", delimiter: str = ","
) -> Iterator[Grid]:
    """A blank line is a row of no cells."""
    start, filled = [], []
    for row in rows:
        start.append(row)
        filled += [row] * any(row[1])
        if len(filled) == SAMPLE_ROWS:
            break
    if not filled:
        raise InputError(f"{source}: has only empty cells.")
    place = f"{source}, {counted_in}"
    header = find_header(place, filled, request)
    width, notices = len(header.names), []
    if header.line > filled[0][0]:
        notices.append(f"{source}: skipped the text above the header in {counted_in} {header.line}.")
    body = _data_rows((row for row in chain(start, rows) if row[0] > header.line), header, request)
    for block, is_last in blocks(body, request.block):
        while is_last and block and len(block[-1][1]) == 1 < width and block[-1][1][0].startswith("#"):
            block.pop()
        if is_last and _ends_in_totals(block, header, request):
            notices.append(f"{source}: skipped the totals in {counted_in} {block.pop()[0]}.")
        if not block:
            raise InputError(f"{source}: has a header but no rows.")
        for line, cells in block:
            if (count := len(cells)) < width or (count := used_width(cells)) > width:
                found = f"{count} values" if count != 1 else "1 value"
                raise InputError(f"{place} {line}: has {found}, but the header names {width} columns.")
        columns = zip(header.names, zip(*(cells[:width] for _, cells in block), strict=True), strict=True)
        kept = [
            (name or f"Unnamed: {at}", cells)
            for at, (name, cells) in enumerate(columns)
            if name or any(cells)
        ]
        names, lines = [name for name, _ in kept], [line for line, _ in block]
        yield Grid(
            source,
            names,
            [cells for _, cells in kept],
            lines,
            counted_in,
            delimiter,
            notices,
            header.line > 0,
        )
        notices = []


def _data_rows(rows: Iterator[Row], header: Header, request: Request) -> Iterator[Row]:
    """Empty rows at the end are padding. A blank line is a row only in a file of one column."""
    width = len(header.names)
    waiting: list[int] = []
    for line, cells in rows:
        is_empty = not any(cells) or (not request.keeps_empty_rows and DASHES.issuperset(cells))
        if is_empty and not (request.keeps_empty_rows and width == len(cells) == 1):
            waiting += [line] * (request.keeps_empty_rows and (width == 1 or len(cells) > 1))
        elif width == 1 or cells[:width] != header.names:  # joined files repeat the header
            yield from ((empty, [""] * width) for empty in waiting)
            yield line, cells
            waiting = []


def _ends_in_totals(block: list[Row], header: Header, request: Request) -> bool:
    """Whether the last row starts with a word like "Total", and has no word that the data has too."""
    if len(block) < 2 or len(header.names) < 2:
        return False
    last = dict(zip(header.names, block[-1][1], strict=False))
    words = {
        name: cell
        for name, cell in last.items()
        if parse_number(cell, ".") is None and parse_number(cell, ",") is None and not split_unit(cell)
    }
    first = next((name for name, cell in last.items() if cell), "")
    if not TOTAL.fullmatch(words.get(first, "")) or name_key(first) in map(name_key, request.roles.text):
        return False
    known = {cell for _, cells in block[:-1] for cell in cells}
    known |= {
        one for feature in (request.like.features if request.like else ()) for one in feature.categories or ()
    }
    return set(map(spelling_key, known)).isdisjoint(map(spelling_key, words.values()))
