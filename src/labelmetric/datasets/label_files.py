"""Labels that lie in a second file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Matrix
from labelmetric.datasets.formats import read_parts_of
from labelmetric.datasets.labels import find_targets
from labelmetric.datasets.readers.cells import as_words
from labelmetric.datasets.readers.columns import typed_table
from labelmetric.datasets.readers.grid import Grid
from labelmetric.datasets.readers.table import ID_NAME, TAG_COLUMN_NAMES, Table, folded, matching_columns
from labelmetric.datasets.roles import Request, Roles
from labelmetric.errors import InputError, excerpt


def attach_labels(table: Table, path: Path, request: Request) -> None:
    """Rows are matched by an id column that both files have, and else by their order."""
    roles = Roles(header=False, separator=request.roles.separator)
    own = Request(roles, regression=request.regression, keeps_empty_rows=True, holds_only_labels=True)
    found, n_rows = read_parts_of(path, own), table.values.shape[0]
    if isinstance(found, Table):
        matrix = found.values if found.values.shape[0] == n_rows else found.values.T
        _require_rows(
            table, found.source, matrix.shape[0] if matrix.shape[0] == n_rows else found.values.shape[0]
        )
        is_named = found.numbering is None and matrix is found.values
        table.label_matrix, table.label_names = (
            matrix,
            [one.name for one in found.columns] if is_named else None,
        )
        return
    grid = _with_header(next(found), table, request.roles.id)
    key = _key(grid.names, table, request.roles.id)
    if key is None:
        _require_rows(table, grid.source, len(grid.lines))
    labels = tuple(name for name in grid.names if name != key)
    own = replace(own, roles=roles._replace(labels=labels, id=key))
    matrix, names, _ = find_targets(other := typed_table(grid, own, set()), own)
    table.notices += other.notices
    table.label_names = names if grid.has_header or other.label_matrix is not None else None
    table.label_matrix = matrix if key is None else _joined(table, grid, key, matrix)


def _require_rows(table: Table, source: str, count: int) -> None:
    if count != table.values.shape[0]:
        raise InputError(
            f"{source}: has labels for {count} rows, but {table.source} has {table.values.shape[0]}; "
            "to match rows by a column that both have, give it to --id."
        )


def _key(names: list[str], table: Table, given: str | None) -> str | None:
    shared = [name for name, at in zip(names, matching_columns(table, names), strict=True) if at is not None]
    return next(
        (name for name in shared if (folded(name) == folded(given) if given else ID_NAME.fullmatch(name))),
        None,
    )


def _with_header(grid: Grid, table: Table, given: str | None) -> Grid:
    if grid.has_header:
        return grid
    first = [cells[0] or f"Unnamed: {at}" for at, cells in enumerate(grid.columns)]
    has_one_more = len(grid.lines) == table.values.shape[0] + 1 and not any(map(str.isdecimal, first[:1]))
    if not (has_one_more or _key(first, table, given) or {*map(folded, first)} & {*TAG_COLUMN_NAMES}):
        return grid
    columns = [cells[1:] for cells in grid.columns]
    return replace(grid, names=first, columns=columns, lines=grid.lines[1:], has_header=True)


def _joined(table: Table, grid: Grid, key: str, matrix: Matrix) -> Matrix:
    """An id may have several lines, one for each of its tags."""
    (position,) = matching_columns(table, [key])
    assert position is not None
    theirs, ours = as_words(grid.columns[grid.names.index(key)]), table.words(position)
    codes = {name: code for code, name in enumerate(dict.fromkeys(theirs))}
    if absent := [row for row, name in enumerate(ours) if name not in codes]:
        raise InputError(
            f"{table.place(absent[0])}: the id {excerpt(ours[absent[0]])} is not in {grid.source}; "
            "give it a line there, which may have no tag."
        )
    lines = sparse.eye_array(len(codes), format="csr")[[codes[name] for name in theirs]]
    if not sparse.issparse(matrix) and len(codes) < len(theirs):
        raise InputError(f"{grid.source}: an id has several lines of targets.")
    joined = (lines.T @ matrix)[np.array([codes[name] for name in ours])]
    return joined.sign() if sparse.issparse(joined) else joined
