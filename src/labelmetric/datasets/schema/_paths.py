"""Finding a column by its name, or by a path such as `result.value.choices` into a column of records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from labelmetric.datasets.readers.cells import Cells, value_array
from labelmetric.datasets.readers.names import matching, name_key
from labelmetric.datasets.readers.records import is_too_sparse
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._collections import literal
from labelmetric.errors import InputError, closest_name, excerpt, nearest_name

ABSENT = object()


def with_columns(table: Table, wanted: Sequence[str]) -> tuple[Table, list[str | None]]:
    """The table with a column for each wanted path too, and the name of each wanted column in it."""
    found = matching(wanted, table.names)
    added: dict[str, Cells] = {}
    records: dict[str, list[Any]] = {}
    for at, path in enumerate(wanted):
        if found[at] is None and (root := root_of(table, path)):
            if root not in records:
                records[root] = _parsed(table.cells[root])
            steps = path.split(".")[root.count(".") + 1 :]
            if (cells := _picked(table.cells[root], records[root], steps)) is not None:
                found[at], added[path] = path, cells
    return _extended(table, added), found


def _extended(table: Table, added: dict[str, Cells]) -> Table:
    if not added:
        return table
    return replace(table, names=[*table.names, *added], cells={**table.cells, **added})


def required(table: Table, wanted: Sequence[str], what: str) -> tuple[Table, list[str]]:
    table, found = with_columns(table, wanted)
    if None in found:
        raise InputError(absence(table, wanted, found, what))
    return table, list(filter(None, found))


def with_blank_keys(table: Table, wanted: Sequence[str]) -> Table:
    """Records name a key only where it has a value, so one that these lack is blank; unless they lack all."""
    if table.matrix is not None:
        return table
    table, found = with_columns(table, wanted)
    absent = [name for name, match in zip(wanted, found, strict=True) if match is None]
    are_records = table.omits_empty_columns and any(found)
    blank = [name for name in absent if are_records or root_of(table, name)]
    return _extended(table, {name: Cells([pa.nulls(table.n_rows)]) for name in blank})


def absence(table: Table, wanted: Sequence[str], found: Sequence[str | None], what: str) -> str:
    """The message for the first wanted column that was not found."""
    name, claimed = wanted[found.index(None)], set(found)
    others = [other for other in table.names if other not in claimed]
    hint = nearest_name(name, others)
    if table.delimiter and closest_name(name, others) is None:
        hint += " If those are values, give --no-header."
    return f"{table.source}: the {what} {excerpt(name)} is not a column; {hint}"


def root_of(table: Table, path: str) -> str | None:
    """The column that the path starts in."""
    steps = path.split(".")
    starts = [".".join(steps[:count]) for count in range(len(steps) - 1, 0, -1)]
    return next(filter(None, matching(starts, table.cells)), None)


def unnested(table: Table, whole: Sequence[str]) -> Table:
    """With a column for each key in a column of records, at any depth. The `whole` ones stay as they are."""
    whole_keys = set(map(name_key, whole))
    leaves_of = {name: dict(_leaves(name, cells, whole_keys)) for name, cells in table.cells.items()}
    if all(list(leaves) == [name] for name, leaves in leaves_of.items()):
        return table
    names: list[str] = []
    for name in table.names:
        names += leaves_of.get(name, [name])
    cells: dict[str, Cells] = {}
    for leaves in leaves_of.values():
        cells |= leaves
    return replace(table, names=list(dict.fromkeys(names)), cells=cells)


def _leaves(name: str, cells: Cells, whole_keys: set[str]) -> Iterator[tuple[str, Cells]]:
    """The column itself; or if it holds records, the leaves of each key."""
    head = cells.head(20)
    if name_key(name) in whole_keys or not head or not all(isinstance(_value(cell), dict) for cell in head):
        yield name, cells
        return
    values = _parsed(cells)
    records = [value for value in values if isinstance(value, dict)]
    keys = dict.fromkeys(chain.from_iterable(records))
    if not keys or is_too_sparse(len(keys), len(records), sum(map(len, records))):
        yield name, cells
        return
    for key in keys:
        fields = [value.get(key) if isinstance(value, dict) else None for value in values]
        yield from _leaves(f"{name}.{key}", _cells(cells, fields), whole_keys)


def _value(cell: str) -> Any:
    return literal(cell) if cell[:1] in ("{", "[") else None


def _parsed(cells: Cells) -> list[Any]:
    return list(map(_value, cells.distinct.words))


def _cells(root: Cells, values: list[Any]) -> Cells:
    """From a value for each distinct cell of the root."""
    return Cells([value_array([values[code] for code in root.distinct.codes.tolist()])])


def _picked(root: Cells, records: list[Any], steps: list[str]) -> Cells | None:
    """None if no record has the path. An empty list far above the values is unknown, like an open task."""
    values = ["?" if record == [] and len(steps) > 1 else _at(record, steps) for record in records]
    if all(value is ABSENT or value == [] for value in values):
        return None
    return _cells(root, [None if value is ABSENT else value for value in values])


def _at(value: Any, steps: list[str]) -> Any:
    """A step into a list is a position, or else goes into each of its items."""
    if not steps:
        return value
    if isinstance(value, dict):
        keys = {str(key): key for key in value}
        for count in range(len(steps), 0, -1):  # a key may hold a dot itself
            (key,) = matching([".".join(steps[:count])], keys)
            if key is not None:
                return _at(value[keys[key]], steps[count:])
    elif isinstance(value, list) and steps[0].isdecimal():
        position = int(steps[0])
        return _at(value[position], steps[1:]) if position < len(value) else ABSENT
    elif isinstance(value, list):
        of_items = [_at(item, steps) for item in value]
        found = [one for one in of_items if one is not ABSENT]
        return found[0] if len(found) == 1 and isinstance(found[0], list) else found
    return ABSENT
