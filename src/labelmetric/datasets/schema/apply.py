"""Reading a table's features, texts and ids by a schema. Each cell is read by itself."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Matrix, dense
from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import Cells, is_missing
from labelmetric.datasets.readers.names import spelling_key
from labelmetric.datasets.readers.numbers import parse_number
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._collections import collection
from labelmetric.datasets.schema._numbers import NumberReader
from labelmetric.datasets.schema._paths import required, with_blank_keys, with_columns
from labelmetric.datasets.schema._separators import split_known
from labelmetric.datasets.schema._tags import flags_of
from labelmetric.datasets.schema._times import read_times
from labelmetric.datasets.schema.definition import FEATURE_ROLES, Column, Feature, Role, Schema, Unused
from labelmetric.datasets.schema.options import names as names_in
from labelmetric.errors import InputError, excerpt

CACHED_ROWS = 4096  # writing whole columns would pass over all of X for each


class Inputs(NamedTuple):
    X: Matrix
    text: dict[str, list[str]]
    ids: list[str] | None


def read_inputs(table: Table, schema: Schema, stated_mark: str | None, notices: list[str]) -> Inputs:
    """Columns are found by name. `stated_mark` is the decimal mark, if the user says that it is another."""
    features, texts = schema.having(*FEATURE_ROLES), schema.names_of(Role.TEXT)
    table = with_blank_keys(table, schema.names_of(*FEATURE_ROLES) + texts)
    if table.numbering is not None and (numbers := _numbering_of(schema)) is not None:
        n_others = len(schema.columns) - len(features) or len(names_in(schema.label_choice))
        X = _by_number(table, table.numbering, numbers, n_others)
    else:
        if schema.numbering is not None:
            features = [Column(feature.name, Role.NUMBER) for feature in schema.features]
        table, names = required(table, [column.name for column in features], "feature")
        is_dense = not sparse.issparse(table.matrix)
        width = sum(len(feature.column_names) for feature in schema.features)
        limits.check_shape(table.source, table.n_rows, width, stored_dense=is_dense)

        def read(name: str, column: Column) -> Matrix:
            return _feature(table, name, column, schema.delimiter, stated_mark, notices)

        X = side_by_side(table, list(zip(names, features, strict=True)), read, as_sparse=not is_dense)
    _refuse_infinity(table, X, schema)
    table, names = required(table, texts, "text")
    text = {
        in_schema: _strings(table.column(in_table), if_missing="").tolist()
        for in_schema, in_table in zip(texts, names, strict=True)
    }
    return Inputs(X, text, _ids(table, schema))


def read_groups_and_times(table: Table, schema: Schema) -> tuple[np.ndarray | None, Floats | None]:
    """Each is None unless the schema and the table both have that column."""
    groups = times = None
    wanted = schema.having(Role.GROUP, Role.TIME)
    table, found = with_columns(table, [column.name for column in wanted])
    for column, name in zip(wanted, found, strict=True):
        if name and column.role is Role.TIME:
            times = read_times(table, name)
        elif name:
            words, codes = table.column(name).distinct
            if "" in words:
                raise InputError(f"{table.cell(name, '')} names no group; every row needs one.")
            groups = np.array(list(map(spelling_key, words)), dtype=object)[codes]
    return groups, times


def read_id_columns(table: Table, schema: Schema) -> dict[str, np.ndarray]:
    """The cells of each column of ids, which may link several rows. A row with no id has None."""
    wanted = [one.name for one in schema.columns if one.role is Role.ID or one.why is Unused.REPEATED_ID]
    table, found = with_columns(table, wanted)
    ids = {}
    for in_schema, name in zip(wanted, found, strict=True):
        if name:
            ids[in_schema] = _strings(table.column(name), if_missing=None)
    return ids


def side_by_side(
    table: Table,
    columns: Sequence[tuple[str, Column]],
    read: Callable[[str, Column], Matrix],
    as_sparse: bool,
) -> Matrix:
    """`read` for each column, but a run of plain numbers in the table's matrix is copied in one slice."""

    def is_copied(named: tuple[str, Column]) -> bool:
        name, column = named
        return name not in table.cells and column.role not in (Role.CATEGORY, Role.LIST, Role.VECTOR)

    blocks: list[Matrix] = [np.empty((table.n_rows, 0))]
    for copied, run in groupby(columns, is_copied):
        if copied:
            blocks.append(table.numbers([name for name, _ in run]))
        else:
            blocks += [read(name, column) for name, column in run]
    if as_sparse:
        return sparse.hstack(list(map(sparse.csc_array, blocks)), format="csc").tocsr()
    blocks = list(map(dense, blocks))
    X = np.empty((table.n_rows, sum(block.shape[1] for block in blocks)))
    for start in range(0, table.n_rows, CACHED_ROWS):
        rows = slice(start, start + CACHED_ROWS)
        np.concatenate([block[rows] for block in blocks], axis=1, out=X[rows])
    return X


def read_items(
    table: Table, name: str, separators: Sequence[str], known: Sequence[str] = ()
) -> list[list[str]]:
    """The items of each distinct cell in a column of lists."""
    keys = set(map(spelling_key, known))
    found = []
    for word in table.column(name).distinct.words:
        try:
            items = [] if is_missing(word) else collection(word)
        except ValueError as error:
            raise InputError(f"{table.cell(name, word)} {error}.") from None
        found.append(split_known(word, separators, keys) if items is None else items)
    return found


def _strings(cells: Cells, if_missing: str | None) -> np.ndarray:
    return np.where(cells.are_missing(), np.array(if_missing, object), cells.strings)


def _ids(table: Table, schema: Schema) -> list[str] | None:
    if schema.id is None:
        return None
    table, (name,) = with_columns(table, [schema.id.name])
    return table.column(name).strings.tolist() if name else None


def _feature(
    table: Table,
    name: str,
    column: Column,
    trained_on: str | None,
    stated_mark: str | None,
    notices: list[str],
) -> Matrix:
    if column.role is Role.CATEGORY:
        return _categories(table, name, column, notices)
    if column.role is Role.LIST:
        return _items(table, name, column, notices)
    if column.role is Role.VECTOR:
        return _vectors(table, name, column.width)
    reader = NumberReader(table, name, column, trained_on, stated_mark)
    values = reader.values()
    notices += reader.notices
    return values[:, None]


def _finder(categories: Sequence[str]) -> Callable[[str], int | None]:
    """A function that gives a category's position by its own spelling, or else by a looser one."""
    by_spelling = {category: at for at, category in enumerate(categories)}
    by_key = {spelling_key(category): at for at, category in enumerate(categories)}
    by_number = {_without_padding(category): at for at, category in enumerate(categories)}

    def position(word: str) -> int | None:
        if word in by_spelling:  # even if it could mean "missing", as the region NA could
            return by_spelling[word]
        if is_missing(word):
            return by_key.get(spelling_key(word)) if word.casefold() == "none" else None
        at = by_key.get(spelling_key(word))
        return by_number.get(_without_padding(word)) if at is None else at

    return position


def _without_padding(word: str) -> str:
    """pandas and spreadsheets turn the category 007 into 7 or 7.0."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", word)


def _categories(table: Table, name: str, column: Column, notices: list[str]) -> Matrix:
    words, codes = table.column(name).distinct
    positions = list(map(_finder(column.categories), words))
    new = [word for word, at in zip(words, positions, strict=True) if at is None and not is_missing(word)]
    if new:
        notices.append(f"{table.cell(name, new[0])} is a new category, and counts as missing.")
    # The encoding has a row for each category, and a last one of NaN for a missing value.
    n_categories = missing = len(column.categories)
    one_hot = np.arange(n_categories)[:, None] if n_categories <= 2 else sparse.eye_array(n_categories)
    nan_row = np.full((1, one_hot.shape[1]), np.nan)
    encoding = sparse.vstack([sparse.csr_array(one_hot), nan_row], format="csr")
    chosen = np.array([missing if at is None else at for at in positions])[codes]
    limits.check_shape(table.source, int((chosen == missing).sum()), n_categories, stored_dense=True)
    return encoding[chosen]


def _items(table: Table, name: str, column: Column, notices: list[str]) -> Matrix:
    lists = read_items(table, name, column.separators, column.categories)
    find = _finder(column.categories)
    position_of = {item: find(item) for items in lists for item in items}
    if new := [item for item, at in position_of.items() if at is None]:
        notices.append(
            f"{table.source}: {excerpt(new[0])} in column {excerpt(name)} is a new item, and is left out."
        )
    known = {item: at for item, at in position_of.items() if at is not None}
    positions = [[known[item] for item in items if item in known] for items in lists]
    return flags_of(positions, len(column.categories))[table.column(name).distinct.codes]


def _vectors(table: Table, name: str, width: int) -> Floats:
    cells = table.column(name)
    whole = cells.vectors()
    if whole is not None and whole.shape[1] == width:
        return whole
    rows = np.full((len(cells.distinct.words), width), np.nan)
    for row, word in zip(rows, cells.distinct.words, strict=True):
        numbers = _vector(word)
        if numbers is None or len(numbers) not in (0, width):
            raise InputError(f"{table.cell(name, word)} is not a list of {width} numbers, as the others are.")
        row[: len(numbers)] = numbers
    return rows[cells.distinct.codes]


def _vector(word: str) -> list[float] | None:
    if is_missing(word):
        return []
    with suppress(ValueError):  # the quick way
        if word.startswith("[") and word.endswith("]") and "_" not in word:
            return list(map(float, word[1:-1].replace(",", " ").split()))
    with suppress(ValueError):
        numbers = [parse_number(item, ".") for item in collection(word) or [word]]
        return None if None in numbers else [number for number in numbers if number is not None]
    return None


def _numbering_of(schema: Schema) -> range | None:
    """The features' numbers, if they are an unbroken run such as f1, f2, f3."""
    if schema.numbering is not None:
        return schema.numbering
    features = schema.features
    if not features or not re.fullmatch(r"f\d+", features[0].name):
        return None
    first = int(features[0].name[1:])
    numbers = range(first, first + len(features))
    return numbers if features == [Feature(f"f{number}") for number in numbers] else None


def _by_number(table: Table, present: range, wanted: range, n_other_columns: int) -> Matrix:
    """LIBSVM text never mentions a feature that is zero in all its rows."""
    rows = table.matrix
    assert rows is not None
    if present == wanted:
        return rows
    if table.omits_empty_columns:
        shape = rows.shape[0], max(present.stop, wanted.stop)
        from_zero = sparse.csr_array((rows.data, rows.indices + present.start, rows.indptr), shape)
        return from_zero[:, wanted.start : wanted.stop]
    if len(present) == len(wanted):
        return rows
    if len(present) != len(wanted) + n_other_columns:
        raise InputError(
            f"{table.source}: has {len(present)} unnamed features, but {len(wanted)} are expected."
        )
    return rows[:, wanted.start : wanted.stop]


def _refuse_infinity(table: Table, X: Matrix, schema: Schema) -> None:
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        entries = sparse.coo_array(X)
        first = np.isinf(entries.data).argmax()
        names = [name for feature in schema.features for name in feature.column_names]
        name = names[entries.col[first]]
        raise InputError(f"{table.place(entries.row[first])}: the feature {excerpt(name)} is infinite.")
