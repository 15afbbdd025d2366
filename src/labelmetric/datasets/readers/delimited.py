"""CSV and TSV: the delimiter, and the cells of each row.

Arrow splits a chunk whose rows are regular. It knows no line numbers and forgives a stray quote, so any other
chunk goes to Python's `csv`.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from labelmetric._utils.arrays import Integers
from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import PADDING, cleaned_array
from labelmetric.datasets.readers.grid import SAMPLE_ROWS, EvenRows, Sheet, UnevenRows
from labelmetric.datasets.readers.names import names_all
from labelmetric.datasets.readers.table import FileOptions, Table
from labelmetric.datasets.readers.text import Chunks, lines_of
from labelmetric.errors import InputError

DELIMITERS = ("\t", ";", ",", "|", "::")  # of equally good ones, the first wins
ONE_COLUMN = "\x1f"  # a delimiter that text does not hold, so that each line is one cell
EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.I)
QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')
BATCH_ROWS = 2000
CLEANED_AWAY = f"\"'={PADDING}".replace("\n", "").encode("ascii", "ignore")  # quotes may hold a line end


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
    *first_lines, rest = next(later_chunks).split("\n", 2 * SAMPLE_ROWS)
    if hint := EXCEL_HINT.fullmatch(first_lines[0]):
        first_lines[0], delimiter = "", hint[1]
        width = sniff(source, first_lines, delimiters=[delimiter]).width
    else:
        delimiter, width = _delimiter_and_width(source, lines_of(chunks()), options)
        limits.check_shape(source, n_lines, width, stored_dense=True)
    # The header is looked for row by row, which a short first chunk makes cheap.
    body = filter(None, chain(["\n".join([*first_lines, ""]), rest], later_chunks))
    is_bare = delimiter == ONE_COLUMN and options.delimiter in ("", "\t")
    if is_bare or _is_unquoted(lines_of(chunks()), delimiter):
        batches = _unquoted_batches(body, delimiter, width)
    else:
        batches = _quoted_batches(source, body, delimiter, width)
    return Sheet(source, options, delimiter=delimiter).tables(batches)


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


def _unquoted_batches(chunks: Iterable[str], delimiter: str, width: int) -> Iterator[UnevenRows | EvenRows]:
    """A row is a line. Quotes count only around a whole cell."""
    start = 1
    for chunk in chunks:
        lines = np.arange(start, start + chunk.count("\n"))
        start += len(lines)
        even = None if '"' in chunk else _even_rows(chunk.encode(), lines, delimiter, width)
        rows = (_unquoted_row(line, delimiter) for line in lines_of([chunk]))
        yield even or UnevenRows(lines.tolist(), list(rows))


def _unquoted_row(line: str, delimiter: str) -> list[str]:
    cells = line.split(delimiter) if line else []
    return list(map(_without_quotes, cells)) if '"' in line else cells


def _without_quotes(cell: str) -> str:
    quoted = QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _quoted_batches(
    source: str, chunks: Iterator[str], delimiter: str, width: int
) -> Iterator[UnevenRows | EvenRows]:
    """A cell in quotes may hold delimiters and line ends, so a row may go on in the next chunk."""
    start, unfinished = 1, b""
    for chunk in chain(chunks, [""]):
        content = unfinished + chunk.encode()
        last_lines, size = _whole_rows(content, delimiter)
        first_lines = start + np.r_[0, last_lines[:-1]]
        if size and (even := _even_rows(content[:size], first_lines, delimiter, width)):
            yield even
            start, unfinished = start + int(last_lines[-1]), content[size:]
            continue
        unfinished = b""
        spanning = _spanning_rows(source, deque(lines_of([content.decode()])), chunks, delimiter, start)
        while batch := list(islice(spanning, BATCH_ROWS)):
            spans = [span for span, _ in batch]
            yield UnevenRows([span.start for span in spans], [cells for _, cells in batch])
            start = spans[-1].stop


def _whole_rows(content: bytes, delimiter: str) -> tuple[Integers, int]:
    """The last line of each finished row, and their size in bytes. With a stray quote, there are no rows."""
    codes = np.frombuffer(content, np.uint8)
    line_ends, quotes = np.flatnonzero(codes == ord("\n")), np.flatnonzero(codes == ord('"'))
    # A doubled quote closes and opens again. Before the first byte stands the last, which is a line end.
    beside_quotes = np.r_[codes[quotes[::2] - 1], codes[quotes[1::2] + 1]]
    are_proper = np.isin(beside_quotes, [ord(delimiter), ord("\n"), ord('"')]).all()
    last_lines = np.flatnonzero((np.searchsorted(quotes, line_ends) % 2 == 0) & are_proper)
    return last_lines + 1, int(line_ends[last_lines[-1]]) + 1 if len(last_lines) else 0


def _even_rows(content: bytes, lines: Integers, delimiter: str, width: int) -> EvenRows | None:
    """None unless a row of that width starts on each of the lines."""
    if len(delimiter.encode()) > 1 or not 0 < width * len(lines) <= len(content):
        return None
    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != len(lines):  # some are blank
        return None
    (batch,) = table.combine_chunks().to_batches()
    suspects = CLEANED_AWAY.replace(delimiter.encode(), b"")
    if content.isascii() and not any(code in content for code in suspects):
        return EvenRows(lines, batch.columns)
    cells = cleaned_array(pa.concat_arrays(batch.columns))  # at once, as there may be thousands of columns
    return EvenRows(lines, [cells.slice(at * len(lines), len(lines)) for at in range(width)])


def _spanning_rows(
    source: str, lines: deque[str], more: Iterator[str], delimiter: str, start: int
) -> Iterator[tuple[range, list[str]]]:
    """Each row with its lines. It takes `more` only to finish a row."""
    taken: list[str] = []  # the lines of the row that is being read

    def feed() -> Iterator[str]:
        while lines or taken:
            if not lines:
                lines.extend(lines_of(islice(more, 1)))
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
        rows = [_unquoted_row(line, delimiter) for line in sample]
    else:
        with suppress(InputError):  # it is raised again if this delimiter wins
            for _, cells in _spanning_rows(source, deque(sample), iter(()), delimiter, 1):
                rows.append(cells)
    n_rows_of = Counter(len(cells) for cells in rows if len(cells) > 1)
    width = max(n_rows_of, key=lambda width: (n_rows_of[width], width), default=0)
    has_names = any(len(cells) == width and names_all(cells, expected) for cells in rows[:20])
    return Sniffed(delimiter, has_names, n_rows_of[width] / max(len(rows), 1), width)
