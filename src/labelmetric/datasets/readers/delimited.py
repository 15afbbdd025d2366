"""CSV and TSV: the delimiter, and the cells of each row."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice

from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import cleaned
from labelmetric.datasets.readers.grid import SAMPLE_ROWS, Grid, grids
from labelmetric.datasets.readers.header import Row, names_all
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError

DELIMITERS = "\t;,|"  # of equally good ones, the first wins
ONE_COLUMN = "\x1f"
EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.I)
QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')

Lines = Callable[[], Iterator[str]]  # each call reads the file anew


def read_delimited(source: str, lines: Lines, request: Request) -> Iterator[Grid]:
    body: Iterator[str]
    if hint := EXCEL_HINT.fullmatch(next(lines())):
        delimiter, body = hint[1], chain([""], islice(lines(), 1, None))
    else:
        delimiter, body = _delimiter(source, lines, request), lines()
    # Many programs write TSV with no quoting, where a text may start with a quote that it never closes.
    is_bare = delimiter == ONE_COLUMN and request.roles.delimiter in ("", "\t")
    if is_bare or _has_one_row_a_line(lines(), delimiter):
        rows = _plain_rows(body, delimiter)
    else:
        rows = _rows(source, body, delimiter)
    return grids(source, rows, request, delimiter=delimiter)


def _has_one_row_a_line(lines: Iterator[str], delimiter: str) -> bool:
    if delimiter != "\t":
        return False
    return len({line.count("\t") for line in lines if line}) == 1


def _plain_rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        cells = line.split(delimiter) if line else []
        quoted = (QUOTED.fullmatch(cell) for cell in cells)
        yield (
            number,
            [
                cleaned(one[1].replace('""', '"') if one else cell)
                for one, cell in zip(quoted, cells, strict=True)
            ],
        )


def _rows(source: str, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    """Each row, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line + "\n")
            yield taken[-1]
        if taken:
            raise csv.Error("a quote is never closed")

    start = 1
    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1:
                _require_proper_quotes(taken, delimiter)
            is_blank = len(taken) == 1 and taken[0].isspace() and delimiter not in taken[0]
            yield start, [] if is_blank else list(map(cleaned, cells))
            start += len(taken)
            taken.clear()
    except InputError:
        raise
    except (csv.Error, ValueError) as error:
        raise InputError(f"{source}, line {start}: {error}.") from None


def _require_proper_quotes(lines: list[str], delimiter: str) -> None:
    """A stray quote would join rows in silence, up to the next one."""
    unpadded = [re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines]
    try:
        list(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise csv.Error(
            f"a quote opens a cell that runs over {len(lines)} lines and ends in mid-text; "
            'write a quote within a cell as "" and put the cell in quotes'
        ) from None


def _delimiter(source: str, lines: Lines, request: Request) -> str:
    start = list(islice(filter(str.strip, lines()), 10 * SAMPLE_ROWS))
    fits = {option: _regularity(source, start, option, request) for option in DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    (is_named, share, _), roles = fits[best], request.roles
    reads_one_text = request.like and len(roles.text) == len(request.inputs) == 1
    if request.like and len(request.inputs) == 1 and names_all([start[0].strip('" ')], request.inputs):
        return ONE_COLUMN
    # Lines of bare text or tags may hold any delimiter, but seldom the same number in each.
    if roles.header is False and not is_named and (request.holds_only_labels or reads_one_text):
        is_columns = share == 1 and roles.delimiter in (None, best) and len(roles.columns) != 1
        return best if is_columns else ONE_COLUMN
    return best if share else ","


def _regularity(source: str, start: list[str], delimiter: str, request: Request) -> tuple[bool, float, int]:
    """Whether a row has the expected names, the share of rows that have one width above 1, and that width."""
    sample: list[list[str]] = []
    is_plain = _has_one_row_a_line(iter(start), delimiter)
    rows = _plain_rows(iter(start), delimiter) if is_plain else _rows(source, iter(start), delimiter)
    with suppress(InputError):  # it is raised again if this delimiter wins
        sample.extend(cells for _, cells in islice(rows, SAMPLE_ROWS))
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    expected = request.expected
    is_named = any(len(cells) == width and names_all(cells, expected) for cells in sample[:20])
    return is_named, count / max(len(sample), 1), width
