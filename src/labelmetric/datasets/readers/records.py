"""Formats that name each value in its row: JSON Lines, JSON, and fastText's lines."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pandas as pd

from labelmetric.datasets.readers.cells import value_array
from labelmetric.datasets.readers.names import or_unnamed
from labelmetric.datasets.readers.table import Batch, FileOptions, Table, gathered
from labelmetric.datasets.readers.text import Chunks, lines_of
from labelmetric.errors import InputError, excerpt, listing

FASTTEXT_LABELS = re.compile(r"(?<![^\s,;])__label__\S+")  # a word that is one label, or several joined
MANY_KEYS, FEWEST_FILLED = 500, 0.05  # beyond so many keys, a record must have this share of them
Records = Iterable[tuple[Sequence[int], list[Any]]]  # many at a time, with their lines


def read_json(
    source: str, chunks: Chunks, options: FileOptions, is_named_json_lines: bool
) -> Iterator[Table]:
    """A record on each line; or one document, with a list of records or a mapping of columns."""
    if _has_a_record_a_line(source, chunks, is_named_json_lines):
        records = (
            (numbers, _parsed_lines(source, numbers, lines)) for numbers, lines in _filled_lines(chunks)
        )
        return _tables(source, records, "line", options)
    document = _parsed(source, "".join(chunks()).removesuffix("\n"), 1)
    try:
        rows = document if isinstance(document, list) else _by_row(document)
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{source}: must hold a list of records, or a list of values for each column."
        ) from None
    if not rows:
        raise InputError(f"{source}: has no data rows.")
    return read_records(source, rows, options)


def read_records(source: str, rows: list[Any], options: FileOptions) -> Iterator[Table]:
    return _tables(source, [(range(1, len(rows) + 1), rows)], "row", options)


def read_fasttext(source: str, chunks: Chunks, options: FileOptions) -> Iterator[Table]:
    def record(line: str) -> dict[str, Any]:
        names = filter(None, "".join(FASTTEXT_LABELS.findall(line)).split("__label__"))
        return {
            "labels": [name.rstrip(",;") or name for name in names],
            "text": FASTTEXT_LABELS.sub("", line),
        }

    records = ((numbers, list(map(record, lines))) for numbers, lines in _filled_lines(chunks))
    # As it has no header, a model of it takes bare lines of text.
    return (replace(table, has_header=False) for table in _tables(source, records, "line", options))


def is_too_sparse(n_keys: int, n_records: int, n_values: int) -> bool:
    """Keys that hardly repeat are data, and a column for each would take records × keys."""
    return n_keys > MANY_KEYS and n_values < FEWEST_FILLED * n_keys * n_records


def _filled_lines(chunks: Chunks) -> Iterator[tuple[list[int], list[str]]]:
    start = 1
    for chunk in chunks():
        lines = list(lines_of([chunk]))
        if numbers := [number for number, line in enumerate(lines, start) if line.strip()]:
            yield numbers, [lines[number - start] for number in numbers]
        start += len(lines)


def _by_row(document: dict[str, Any]) -> list[Any]:
    if set(document) - {"index"} == {"columns", "data"}:  # pandas' "split"
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if len(document) == 1:  # as in {"data": [records]}
        (rows,) = document.values()
        if all(isinstance(row, dict) for row in rows):
            return list(rows)
    return list(pd.DataFrame(document, dtype=object).to_dict("records"))


def _has_a_record_a_line(source: str, chunks: Chunks, is_named_json_lines: bool) -> bool:
    lines = filter(None, map(str.strip, lines_of(chunks())))
    first_two = list(islice(lines, 2))
    if not all(line[0] == "{" for line in first_two):
        return False
    if len(first_two) > 1:
        return True
    # A lone line is one record, or else a mapping of columns.
    values = _parsed(source, first_two[0], 1).values()
    if is_named_json_lines:  # then only pandas' columns count, each a mapping from the rows' numbers
        return not all(isinstance(value, dict) and "".join(value).isdecimal() for value in values)
    return not all(isinstance(value, list | dict) for value in values)


def _parsed_lines(source: str, numbers: list[int], lines: list[str]) -> list[Any]:
    with suppress(ValueError, RecursionError):  # all at once is quicker, and one by one finds the fault
        records = json.loads(f"[{','.join(lines)}]", strict=False)
        if len(records) == len(lines):
            return list(records)
    return [_parsed(source, line, number) for number, line in zip(numbers, lines, strict=True)]


def _parsed(source: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", error)
        raise InputError(f"{source}, line {line}: is not valid JSON ({cause}).") from None


def _tables(source: str, records: Records, counted_in: str, options: FileOptions) -> Iterator[Table]:
    """A key that a record lacks is a missing value. A nested record stays one cell."""

    def batches() -> Iterator[Batch]:
        every_key: dict[str, None] = {}
        for lines, rows in records:
            for line, row in zip(lines, rows, strict=True):
                if not isinstance(row, dict):
                    place = f"{source}, {counted_in} {line}"
                    raise InputError(f"{place}: {excerpt(str(row))} is not a record of named values.")
            keys = dict.fromkeys(chain.from_iterable(rows))
            every_key |= keys
            if is_too_sparse(len(every_key), len(rows), sum(map(len, rows))):
                raise InputError(
                    f"{source}, up to {counted_in} {lines[-1]}: has {len(every_key):,} different keys that "
                    f"hardly repeat, such as {listing(list(every_key)[-3:])}; nest those under one key."
                )
            columns = {or_unnamed(str(key), 0): [row.get(key) for row in rows] for key in keys}
            yield Batch(lines, {name: value_array(values) for name, values in columns.items()})

    for lines, cells in gathered(source, batches(), options.block):
        yield Table(source, list(cells), lines, cells, counted_in=counted_in, omits_empty_columns=True)
