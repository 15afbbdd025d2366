"""Deciding what each column of a grid holds."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from labelmetric._utils.arrays import Floats
from labelmetric.datasets.readers.cells import Cells, as_words
from labelmetric.datasets.readers.grid import Grid
from labelmetric.datasets.readers.numbers import decimal_marks, is_missing, parse_number, split_unit
from labelmetric.datasets.readers.table import (
    FREE_TEXT,
    ID_NAME,
    TAG_COLUMN_NAMES,
    Column,
    Table,
    find_labels,
    folded,
    name_key,
    spelling_key,
    truth,
)
from labelmetric.datasets.readers.tags import split_tags
from labelmetric.datasets.roles import Request, names
from labelmetric.errors import excerpt, listing

DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?")
CODE = re.compile(r"\d+[^\W\d_]")  # such as the seat 12C
UNIT_LETTERS = set("dghklmstw")
MOST_CATEGORIES = 1000
WAY_OUT = "; if it holds no numbers, give it to --categories, --text or --drop"


def typed_table(grid: Grid, request: Request, file_marks: set[str]) -> Table:
    """`file_marks` gathers the decimal marks that the file shows, over all its grids."""
    roles, like = request.roles, request.like
    known = {name_key(feature.name): feature.categories for feature in (like.features if like else ())}
    label_keys = set(map(name_key, request.label_columns or TAG_COLUMN_NAMES))
    unread = set(map(name_key, [*roles.text, *roles.drop, *names(roles.id)])) - set(known)
    forced = set(map(name_key, roles.categories))
    columns, notices = dict(zip(grid.names, grid.columns, strict=True)), list(grid.notices)
    numeric = [
        name
        for name in grid.names
        if (key := name_key(name)) not in unread | forced
        and not known.get(key)
        and (request.wants_labels or not like or key in known)
    ]
    units = {
        name: _unit(columns[name])
        for name in numeric
        if name_key(name) not in label_keys or name_key(name) in known
    }
    bare = columns | {name: _without_unit(columns[name]) for name, found in units.items() if len(found) == 1}
    written = (
        bare[name][:1000] for name in numeric if name in units and not isinstance(bare[name], np.ndarray)
    )
    file_marks |= decimal_marks(cell for cells in written for cell in set(cells))

    typed, numeric_names = [], set(numeric)
    for name, cells in columns.items():
        key = name_key(name)
        if key in forced or known.get(key):
            words = as_words(cells)
            typed.append(_categorical(name, words, known.get(key) or set(words) - {""}))
        elif name in numeric_names:
            column, values = _typed(grid, name, bare[name], file_marks)
            typed.append((_with_unit(grid, column, cells, units.get(name, []), notices), values))
        else:
            typed.append((Column(name, unusable="not read"), np.full(len(cells), np.nan)))
    values = np.column_stack([values for _, values in typed] or [np.empty((len(grid.lines), 0))])
    table = Table(grid.source, [column for column, _ in typed], values, grid.lines, notices=notices)
    table.cells, table.counted_in, table.has_header = columns, grid.counted_in, grid.has_header
    table.delimiter = grid.delimiter
    if request.wants_labels and not request.regression and len(values):
        _find_tags(table, request)
    return table


def _find_tags(table: Table, request: Request) -> None:
    labels = request.roles.labels
    if labels is None and (labels := _inferred_labels(table)):
        table.labels = list(labels)
        table.notices.append(
            f"{table.source}: took {listing(labels)} as the labels; --labels chooses others."
        )
    if labels in (1, -1):
        labels = (table.columns[0 if labels == 1 else -1].name,)
    if not isinstance(labels, tuple):
        return
    positions = find_labels(table, labels)
    chosen = [table.columns[at] for at in positions]
    if len(chosen) == 1:
        are_tags = not _is_flag(chosen[0], table.values[:, positions[0]])
    else:  # such as tag1, tag2 and tag3
        words = [word for column in chosen for word in column.categories or ()]
        are_tags = bool(words) and all(truth(word) is None for word in words)
        are_tags &= all(column.categories or column.unusable == "empty" for column in chosen)
    if are_tags:
        split_tags(table, [as_words(table.cells[column.name]) for column in chosen], request)
        table.labels = [column.name for column in chosen]
        table.values = np.delete(table.values, positions, axis=1)
        table.columns = [column for at, column in enumerate(table.columns) if at not in positions]


def _unit(cells: Cells) -> list[str]:
    """The units of a column of amounts such as $5 or 5 kg; none if any cell is something else."""
    if isinstance(cells, np.ndarray):
        return []
    units: dict[str, None] = {}
    amounts = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    for cell in amounts:
        if not (found := split_unit(cell)):
            return []
        units[found[1]] = None
    are_codes = all(map(CODE.fullmatch, amounts)) and not set(map(str.lower, units)) <= UNIT_LETTERS
    return [] if len(units) > 1 and (are_codes or len(units) > len(amounts) / 4) else list(units)


def _without_unit(cells: Cells) -> Cells:
    amounts = {cell: found[0] for cell in set(cells) if (found := split_unit(cell))}
    return [amounts.get(cell, cell) for cell in cells]


def _with_unit(grid: Grid, column: Column, cells: Cells, units: list[str], notices: list[str]) -> Column:
    """Under two units, a column would be misread."""
    name = excerpt(column.name)
    if len(units) > 1:
        row = next(
            row for row, cell in enumerate(cells) if (found := split_unit(cell)) and found[1] != units[0]
        )
        fault = f"{grid.place(row)}: column {name} mixes the units {listing(units)}{WAY_OUT}."
        return column._replace(fault=fault, unusable=None)
    if column.categories is not None or column.unusable:
        return column
    if units:
        notices.append(f"{grid.source}: read column {name} as numbers in {excerpt(units[0])}.")
    elif not isinstance(cells, np.ndarray) and any(cell.endswith("%") for cell in cells):
        units = ["%"]
        for row, cell in enumerate(cells):
            if not cell.endswith("%") and not is_missing(cell) and cell.strip("0.,"):
                fault = f"{grid.place(row)}: {excerpt(cell)} in column {name} lacks the others' unit '%'."
                return column._replace(fault=column.fault or fault)
    return column._replace(unit=units[0] if units else "")


def _typed(grid: Grid, name: str, cells: Cells, file_marks: set[str]) -> tuple[Column, Floats]:
    if isinstance(cells, np.ndarray):
        return _numeric(
            name, cells.astype(np.float64), len(np.unique(cells)) if ID_NAME.fullmatch(name) else 0
        )
    distinct = list(dict.fromkeys(cells))
    present = [cell for cell in distinct if not is_missing(cell)]
    numbers, fault = _numbers(distinct, grid.delimiter, file_marks)
    words = dict.fromkeys(cell for cell in present if numbers[cell] is None)

    if not words:
        column, values = _numeric(name, np.array([numbers[cell] for cell in cells], np.float64), len(present))
    else:
        column, values = _categorical(name, cells, ())
        if all(truth(cell) is not None for cell in present):
            return column, values
        n_words = sum(cell in words for cell in cells)
        if ID_NAME.fullmatch(name) and len(present) == len(cells):
            column = column._replace(unusable="an id")
        elif len(words) < len(present) and n_words <= np.isfinite(values).sum() / 2:
            fault = next(iter(words)), f"is not a number, unlike the rest of the column{WAY_OUT}"
        elif all(DATE.fullmatch(cell) for cell in present):
            column = column._replace(unusable="a date")
        elif _is_free_text(len(column.categories or ()), len(cells)):
            column = column._replace(unusable=FREE_TEXT)
    if fault:
        place = grid.place(cells.index(fault[0]))
        column = column._replace(fault=f"{place}: {excerpt(fault[0])} in column {excerpt(name)} {fault[1]}.")
    return column, values


def _numeric(name: str, values: Floats, n_distinct: int) -> tuple[Column, Floats]:
    is_whole = n_distinct == len(values) and np.isfinite(values).all() and not (values % 1).any()
    is_id = is_whole and ID_NAME.fullmatch(name)
    return Column(name, unusable="an id" if is_id else "empty" if np.isnan(values).all() else None), values


def _is_free_text(n_categories: int, n_rows: int) -> bool:
    return 2 < n_categories == n_rows or n_categories > min(max(20, n_rows / 2), MOST_CATEGORIES)


def _numbers(
    distinct: list[str], delimiter: str, file_marks: set[str]
) -> tuple[dict[str, float | None], tuple[str, str] | None]:
    """Each cell's value, and a cell that could be read in two ways, with the reason."""
    with_point = {cell: parse_number(cell, ".") for cell in distinct}
    if delimiter in (",", "") and not any("," in cell for cell in distinct) and "," not in file_marks:
        return with_point, None
    with_comma = {cell: parse_number(cell, ",") for cell in distinct}
    marks = decimal_marks(distinct) or file_marks
    if len(marks) == 1:
        return with_comma if "," in marks else with_point, None
    for cell in distinct:
        if with_point[cell] == with_comma[cell] or is_missing(cell):
            continue
        if with_point[cell] is None:
            either = with_point | {cell: value for cell, value in with_comma.items() if value is not None}
            return either, (cell, "has a decimal comma, but other rows have a decimal point")
        if with_comma[cell] is not None and ("," in cell or delimiter == ";") and not decimal_marks(distinct):
            readings = f"{with_point[cell]:g} or {with_comma[cell]:g}"
            advice = "write it with no thousands separator or four decimals"
            return with_point, (cell, f"could be {readings}; {advice}")
    return with_point, None


def _categorical(name: str, cells: Sequence[str], known: Collection[str]) -> tuple[Column, Floats]:
    """Spellings that differ in letter case are one category. Beside x marks, a blank is one too.

    A word such as NA is a missing value unless it is among the `known`.
    """
    spellings: dict[str, str] = {}
    for cell in sorted(set(cells)):
        if not is_missing(cell) or cell.casefold() == "none" or cell in known:
            spellings.setdefault(spelling_key(cell), cell)
    if set(spellings) & {"x", "✓", "✔"} and len(spellings) == 1:
        spellings[""] = ""
    codes = {key: float(code) for code, key in enumerate(sorted(spellings))}
    code_of = {cell: codes.get(spelling_key(cell), math.nan) for cell in set(cells)}
    values = np.array([code_of[cell] for cell in cells])
    return Column(name, tuple(spellings[key] for key in codes)), values


def _is_flag(column: Column, values: Floats) -> bool:
    if column.categories is not None:
        return all(truth(category) is not None or not category for category in column.categories)
    present = set(np.unique(values[~np.isnan(values)]))
    return bool(present) and (present <= {0, 1} or present == {-1, 1})


def _inferred_labels(table: Table) -> tuple[str, ...] | None:
    """A column named like tags; else the yes/no columns, if they stand together at one end."""
    flags = [_is_flag(column, values) for column, values in zip(table.columns, table.values.T, strict=True)]
    pairs = list(zip(table.columns, flags, strict=True))
    if tags := [
        column.name for column, is_flag in pairs if folded(column.name) in TAG_COLUMN_NAMES and not is_flag
    ]:
        return tuple(tags) if len(tags) == 1 else None
    pattern = "".join("L" if is_flag else "f" for column, is_flag in pairs if is_flag or not column.unusable)
    has_text = any(column.unusable in (FREE_TEXT, "not read") for column in table.columns)
    return (
        tuple(column.name for column, is_flag in pairs if is_flag)
        if re.fullmatch("f+LL+|LL+f+" + "|LL+" * has_text, pattern)
        else None
    )
