"""CSV and TSV: the delimiter, and the cells of each row."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import pandas as pd

from labelmetric.datasets import limits
from labelmetric.datasets.readers.grid import SAMPLE_ROWS, EvenRows, Grid, Rows
from labelmetric.datasets.readers.names import names_all
from labelmetric.datasets.readers.table import FileOptions, Table
from labelmetric.errors import InputError

DELIMITERS = ("\t", ";", ",", "|", "::")  # of equally good ones, the first wins
ONE_COLUMN = "\x1f"  # a delimiter that text does not hold, so that each line is one cell
EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.I)
QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')

Chunks = Callable[[], Iterator[list[str]]]  # of lines; each call reads the file anew


class Sniffed(NamedTuple):
    """How well a delimiter divides a sample of lines."""

    delimiter: str
    has_expected_names: bool = False  # in one of the first rows
    share: float = 0  # of the rows that have `width` cells
    width: int = 0  # the commonest above 1


def read_delimited(source: str, chunks: Chunks, options: FileOptions, n_lines: int = 0) -> Iterator[Table]:
    """With `n_lines`, a file that is past the limits is refused before it is read."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
    later_chunks = chunks()
    first = next(later_chunks)
    if hint := EXCEL_HINT.fullmatch(first[0]):
        delimiter = hint[1]
        first[0] = ""
    else:
        delimiter, width = _delimiter_and_width(source, chain.from_iterable(chunks()), options)
        limits.check_shape(source, n_lines, width, stored_dense=True)
    # The header is looked for row by row, which a short first chunk makes cheap.
    first_in_two = [first[: 2 * SAMPLE_ROWS], first[2 * SAMPLE_ROWS :]]
    body = chain(filter(None, first_in_two), later_chunks)
    is_bare = delimiter == ONE_COLUMN and options.delimiter in ("", "\t")
    if is_bare or _is_unquoted(chain.from_iterable(chunks()), delimiter):
        batches = _unquoted_rows(body, delimiter)
    else:
        batches = _quoted_rows(source, body, delimiter)
    return Grid(source, options, delimiter=delimiter).tables(batches)


def sniff(
    source: str, sample: list[str], expected: Sequence[str] = (), delimiters: Sequence[str] = DELIMITERS
) -> Sniffed:
    """The delimiter that gives the expected names; else the most rows of one width; else the widest."""
    tried = [_tried(source, sample, delimiter, expected) for delimiter in delimiters]
    return max(tried, key=lambda one: (one.has_expected_names, one.share, one.width))


def _is_unquoted(lines: Iterable[str], delimiter: str) -> bool:
    """Many programs write TSV with no quoting, where a text may start with a quote that it never closes."""
    if delimiter != "\t":
        return len(delimiter) > 1
    return len({line.count("\t") for line in lines if line}) == 1


def _unquoted_rows(chunks: Iterable[list[str]], delimiter: str) -> Iterator[Rows | EvenRows]:
    """A row is a line. Quotes count only around a whole cell."""
    start = 1
    for lines in chunks:
        line_numbers = range(start, start + len(lines))
        start += len(lines)
        if columns := _even_columns(lines, delimiter, reads_quotes=False):
            yield EvenRows(line_numbers, columns)
            continue
        rows = [line.split(delimiter) if line else [] for line in lines]
        for at, line in enumerate(lines):
            if '"' in line:
                rows[at] = list(map(_without_quotes, rows[at]))
        yield Rows(line_numbers, rows)


def _without_quotes(cell: str) -> str:
    quoted = QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _even_columns(lines: list[str], delimiter: str, reads_quotes: bool) -> list[list[str]] | None:
    """The quick way, for lines that are each a row of one width; None for any others.

    Each line gets one more cell. The rows are even if those cells make up the last column.
    """
    if len(delimiter) > 1 or delimiter not in lines[0]:
        return None
    n_delimiters = lines[0].count(delimiter)
    text = f"{delimiter}\n{delimiter}".join([*lines, ""])
    if '"' not in text:
        cells = text.split(delimiter)[:-1]
        n_columns = n_delimiters + 1
        step = n_columns + 1
        is_even = len(cells) == step * len(lines) and set(cells[n_columns::step]) == {"\n"}
        return [cells[at::step] for at in range(n_columns)] if is_even else None
    # pandas would pad every line to the first one's width, which must not outgrow the text.
    if reads_quotes and n_delimiters * len(lines) <= len(text):
        return _even_columns_by_pandas(lines, delimiter)
    return None


def _even_columns_by_pandas(lines: list[str], delimiter: str) -> list[list[str]] | None:
    text = io.StringIO(f"{delimiter}end\n".join([*lines, ""]))
    try:
        frame = pd.read_csv(
            text, sep=delimiter, header=None, dtype=object, na_filter=False, skipinitialspace=True
        )
    except pd.errors.ParserError:
        return None
    *columns, ends = frame.to_numpy().T.tolist()
    return columns if ends == ["end"] * len(lines) else None


def _quoted_rows(source: str, chunks: Iterator[list[str]], delimiter: str) -> Iterator[Rows | EvenRows]:
    """A cell in quotes may hold delimiters and line ends."""
    start = 1
    for lines in chunks:
        if columns := _even_columns(lines, delimiter, reads_quotes=True):
            yield EvenRows(range(start, start + len(lines)), columns)
            start += len(lines)
            continue
        spanning = _spanning_rows(source, deque(lines), chunks, delimiter, start)
        while batch := list(islice(spanning, SAMPLE_ROWS)):
            spans = [span for span, _ in batch]
            yield Rows([span.start for span in spans], [cells for _, cells in batch])
            start = spans[-1].stop


def _spanning_rows(
    source: str, lines: deque[str], more: Iterator[list[str]], delimiter: str, start: int
) -> Iterator[tuple[range, list[str]]]:
    """Each row with its lines. It takes `more` only to finish a row."""
    taken: list[str] = []  # the lines of the row that is being read

    def feed() -> Iterator[str]:
        while lines or taken:
            if not lines:
                lines.extend(next(more, ()))
            if not lines:
                raise csv.Error("a quote is never closed")
            taken.append(lines.popleft() + "\n")
            yield taken[-1]

    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1:
                _require_proper_quotes(taken, delimiter)
            yield range(start, start + len(taken)), cells
            start += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(f"{source}, line {start}: {error}.") from None


def _require_proper_quotes(lines: list[str], delimiter: str) -> None:
    """A stray quote would join rows in silence, up to the next one."""
    padded_closing_quote = rf'" +(?={re.escape(delimiter)}|$)'
    unpadded = [re.sub(padded_closing_quote, '"', line) if '" ' in line else line for line in lines]
    try:
        list(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise csv.Error(
            f"a quote opens a cell that runs over {len(lines)} lines and ends in mid-text; "
            'write a quote within a cell as "" and put the cell in quotes'
        ) from None


def _delimiter_and_width(source: str, lines: Iterator[str], options: FileOptions) -> tuple[str, int]:
    sample = list(islice(filter(str.strip, lines), 2 * SAMPLE_ROWS))
    if len(options.expected) == 1 and names_all([sample[0].strip('" ')], options.expected):
        return ONE_COLUMN, 1
    best = sniff(source, sample, options.expected)
    if options.header is False and options.may_be_bare and not best.has_expected_names:
        # Bare lines may hold any delimiter, but seldom the same number in each.
        has_known_width = not options.namings or best.width in map(len, options.namings)
        if not (best.share == 1 and has_known_width and options.delimiter in (None, best.delimiter)):
            return ONE_COLUMN, 1
    return (best.delimiter, best.width) if best.share else (",", 1)


def _tried(source: str, sample: list[str], delimiter: str, expected: Sequence[str]) -> Sniffed:
    if not any(delimiter in line for line in sample):
        return Sniffed(delimiter)
    rows: list[list[str]] = []
    if _is_unquoted(sample, delimiter):
        rows = next(_unquoted_rows([sample], delimiter)).cells
    else:
        with suppress(InputError):  # it is raised again if this delimiter wins
            for _, cells in _spanning_rows(source, deque(sample), iter(()), delimiter, 1):
                rows.append(cells)
    n_rows_of = Counter(len(cells) for cells in rows if len(cells) > 1)
    width = max(n_rows_of, key=lambda width: (n_rows_of[width], width), default=0)
    has_names = any(len(cells) == width and names_all(cells, expected) for cells in rows[:20])
    return Sniffed(delimiter, has_names, n_rows_of[width] / max(len(rows), 1), width)
