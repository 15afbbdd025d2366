"""CSV and TSV: deciding what each column holds."""

import math
import re
from collections.abc import Sequence

import numpy as np

from labelmetric._utils.arrays import Floats
from labelmetric.datasets.readers.delimited import Grid, read_grid
from labelmetric.datasets.readers.numbers import decimal_marks, is_missing, parse_number, split_unit
from labelmetric.datasets.readers.table import Column, Table, folded, spelling_key, truth
from labelmetric.datasets.readers.tags import split_tags
from labelmetric.errors import InputError, excerpt, listing

TAG_COLUMN_NAMES = ("tags", "labels", "tag", "label", "categories", "classes", "topics", "genres", "keywords")
ID_NAME = re.compile(
    r"(?i:.*[ _.-])?(?i:id|uuid|guid)|.*[a-z]I[dD]|(?i:index|key|row|no\.?|nr\.?|#|unnamed: 0)"
)
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?")
MOST_CATEGORIES = 1000


def read_csv(
    source: str, text: str, labels: int | list[str] | None, find_labels: bool, as_text: Sequence[str] = ()
) -> Table:
    """Without `labels`, `find_labels` infers them where that is safe. Columns in `as_text` are categories."""
    grid = read_grid(source, text, labels if isinstance(labels, list) else ())
    textual = set(map(folded, [*as_text, *(labels if isinstance(labels, list) else TAG_COLUMN_NAMES)]))
    for at, name in enumerate(grid.names):
        if folded(name) not in textual:
            _strip_unit(source, grid, at)
    file_marks = decimal_marks(cell for cells in grid.columns for cell in set(cells[:1000]))
    categorical = set(map(folded, as_text))
    typed = [
        _categorical(name, cells)
        if folded(name) in categorical
        else _typed(source, grid, name, cells, file_marks)
        for name, cells in zip(grid.names, grid.columns, strict=True)
    ]
    values = np.column_stack([values for _, values in typed])
    table = Table(source, [column for column, _ in typed], values, grid.lines, notices=grid.notices)
    if labels is None and find_labels:
        labels = table.labels = _inferred_labels(table)
        if labels:
            table.notices.append(
                f"{source}: took {listing(labels)} as the labels; name them to choose others."
            )
    if labels in (1, -1):
        labels = [grid.names[0 if labels == 1 else -1]]
    if isinstance(labels, list) and len(labels) == 1:
        for at, column in enumerate(table.columns):
            if (
                folded(column.name) == folded(labels[0])
                and not _is_flag(column, values[:, at])
                and find_labels
            ):
                split_tags(table, at, grid.columns[at])
                break
    return table


def _strip_unit(source: str, grid: Grid, at: int) -> None:
    """$5 or 5 kg is a number if the whole column has that unit. Under two units it would be misread."""
    name, cells, parts = grid.names[at], grid.columns[at], {}
    for cell in cells:
        if cell not in parts and not is_missing(cell):
            if not (found := split_unit(cell)):
                return
            parts[cell] = found
    units = list(dict.fromkeys(unit for _, unit in parts.values()))
    if len(units) == 1:
        grid.columns[at] = tuple(parts[cell][0] if cell in parts else cell for cell in cells)
        grid.notices.append(f"{source}: read column {excerpt(name)} as numbers in {excerpt(units[0])}.")
    elif 1 < len(units) <= len(parts) / 4:  # more would be codes, such as 3a, 3b and 4c
        row = next(row for row, cell in enumerate(cells) if cell in parts and parts[cell][1] != units[0])
        raise InputError(
            f"{source}, line {grid.lines[row]}: column {excerpt(name)} mixes the units {listing(units)}."
        )


def _typed(
    source: str, grid: Grid, name: str, cells: tuple[str, ...], file_marks: set[str]
) -> tuple[Column, Floats]:
    distinct = list(dict.fromkeys(cells))
    present = [cell for cell in distinct if not is_missing(cell)]
    numbers, fault = _numbers(distinct, grid.delimiter, file_marks)
    words = [cell for cell in present if numbers[cell] is None]
    is_unique = len(present) == len(cells)

    if not words:
        is_id = (
            is_unique
            and ID_NAME.fullmatch(name)
            and all(value % 1 == 0 for value in numbers.values() if value)
        )
        unusable = "an id" if is_id else None if present else "empty"
        column, values = Column(name, unusable=unusable), np.array([numbers[cell] for cell in cells])
    else:
        column, values = _categorical(name, cells)
        n_words = int(np.isin(cells, words).sum())
        if all(truth(cell) is not None for cell in present):
            return column, values
        if ID_NAME.fullmatch(name) and is_unique:
            column = column._replace(unusable="an id")
        elif len(words) < len(present) and n_words <= np.isfinite(values).sum() / 2:
            fault = words[0], "is not a number, unlike the rest of the column"
        elif all(DATE.fullmatch(cell) for cell in present):
            column = column._replace(unusable="a date")
        elif _is_free_text(len(column.categories or ()), len(cells)):
            column = column._replace(unusable="an id or free text")
    if fault:
        place = f"{source}, line {grid.lines[cells.index(fault[0])]}"
        column = column._replace(fault=f"{place}: {excerpt(fault[0])} in column {excerpt(name)} {fault[1]}.")
    return column, values


def _is_free_text(n_categories: int, n_rows: int) -> bool:
    return 2 < n_categories == n_rows or n_categories > min(max(20, n_rows / 2), MOST_CATEGORIES)


def _numbers(
    distinct: list[str], delimiter: str, file_marks: set[str]
) -> tuple[dict[str, float | None], tuple[str, str] | None]:
    """Each cell's value, and a cell that could be read in two ways, with the reason."""
    with_point = {cell: parse_number(cell, ".") for cell in distinct}
    if delimiter == "," and not any("," in cell for cell in distinct) and "," not in file_marks:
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


def _categorical(name: str, cells: tuple[str, ...]) -> tuple[Column, Floats]:
    """Spellings that differ in letter case are one category. Beside x marks, a blank is one too."""
    spellings: dict[str, str] = {}
    for cell in sorted(set(cells)):
        if not is_missing(cell) or cell.casefold() == "none":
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


def _inferred_labels(table: Table) -> list[str] | None:
    """A column named like tags; else the yes/no columns, if they stand together at one end."""
    flags = [_is_flag(column, values) for column, values in zip(table.columns, table.values.T, strict=True)]
    pairs = list(zip(table.columns, flags, strict=True))
    if tags := [
        column.name for column, is_flag in pairs if folded(column.name) in TAG_COLUMN_NAMES and not is_flag
    ]:
        return tags if len(tags) == 1 else None
    pattern = "".join("L" if is_flag else "f" for column, is_flag in pairs if is_flag or not column.unusable)
    return (
        [column.name for column, is_flag in pairs if is_flag]
        if re.fullmatch("f+LL+|LL+f+", pattern)
        else None
    )
