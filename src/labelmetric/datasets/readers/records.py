"""Formats that name each value in its row: JSON Lines, JSON, and fastText's lines."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from labelmetric.datasets.readers.cells import as_cell
from labelmetric.datasets.readers.delimited import Lines
from labelmetric.datasets.readers.grid import Grid, blocks
from labelmetric.datasets.readers.table import TAG_COLUMN_NAMES, name_key
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, excerpt

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
Records = Callable[[], Iterator[tuple[int, Any]]]


def read_json(source: str, lines: Lines, request: Request) -> Iterator[Grid]:
    """A record on each line; or one document, with a list of records or a mapping of columns."""
    start = [line.strip() for line in islice(filter(str.strip, lines()), 2)]
    if all(line[0] == "{" for line in start) and (len(start) > 1 or _is_one_record(source, start[0])):

        def each_line() -> Iterator[tuple[int, Any]]:
            return ((at, _parsed(source, line, at)) for at, line in enumerate(lines(), 1) if line.strip())

        return _grids(source, each_line, "line", request)
    document = _parsed(source, "\n".join(lines()), 1)
    try:
        records = document if isinstance(document, list) else _by_row(document)
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{source}: must hold a list of records, or a list of values for each column."
        ) from None
    return _grids(source, lambda: enumerate(records, 1), "row", request)


def _by_row(document: dict[str, Any]) -> list[Any]:
    if set(document) - {"index"} == {"columns", "data"}:  # pandas' "split"
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if len(document) == 1 and all(isinstance(row, dict) for row in next(iter(document.values()))):
        return list(*document.values())
    return list(pd.DataFrame(document, dtype=object).to_dict("records"))


def _is_one_record(source: str, line: str) -> bool:
    return not all(isinstance(value, list | dict) for value in _parsed(source, line, 1).values())


def _parsed(source: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise InputError(f"{source}, line {line}: is not valid JSON ({cause}).") from None


def read_fasttext(source: str, lines: Lines, request: Request) -> Iterator[Grid]:
    def records() -> Iterator[tuple[int, Any]]:
        for at, line in enumerate(lines(), 1):
            if line.strip():
                yield at, {"labels": FASTTEXT_LABEL.findall(line), "text": FASTTEXT_LABEL.sub("", line)}

    # As it has no header, a model of it takes bare lines of text.
    return (
        replace(grid, has_header=False, delimiter="") for grid in _grids(source, records, "line", request)
    )


def _grids(source: str, records: Records, counted_in: str, request: Request) -> Iterator[Grid]:
    """A key that a record lacks is a missing value. Nested keys are joined by dots."""
    whole = set(map(name_key, request.label_columns or TAG_COLUMN_NAMES))

    def flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        for key, value in record.items():
            if isinstance(value, dict) and name_key(f"{prefix}{key}") not in whole:
                yield from flat(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    def rows() -> Iterator[tuple[int, dict[str, Any]]]:
        for at, record in records():
            if not isinstance(record, dict):
                raise InputError(
                    f"{source}, {counted_in} {at}: {excerpt(str(record))} is not a record of named values."
                )
            yield at, dict(flat(record))

    names = list(dict.fromkeys(name for _, row in rows() for name in row))
    for block, _ in blocks(rows(), request.block):
        columns = [[as_cell(row.get(name)) for _, row in block] for name in names]
        yield Grid(source, names, list(columns), [at for at, _ in block], counted_in)
