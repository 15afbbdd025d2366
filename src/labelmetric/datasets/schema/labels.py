"""Reading a table's labels or real-valued targets by their columns in a schema."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, dense, with_storage
from labelmetric.datasets.readers.cells import is_missing
from labelmetric.datasets.readers.names import spelling_key
from labelmetric.datasets.readers.numbers import any_number
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._numbers import NumberReader
from labelmetric.datasets.schema._tags import read_tags
from labelmetric.datasets.schema._variables import LabelArray
from labelmetric.datasets.schema._words import truth
from labelmetric.datasets.schema.apply import side_by_side
from labelmetric.datasets.schema.definition import Column, Role
from labelmetric.errors import InputError, excerpt, listing


def read_labels(
    table: Table, columns: Sequence[Column], known: Collection[str] = (), stated_mark: str | None = None
) -> LabelArray:
    """The columns have the names that they have in this table."""
    role, names = columns[0].role, [column.name for column in columns]
    if role is Role.TAGS:
        return LabelArray(*read_tags(table, columns, known))

    def read(name: str, column: Column) -> Matrix:
        if role is Role.TARGET:
            return NumberReader(table, name, column, table.delimiter, stated_mark).values()[:, None]
        return sparse.csc_array(marks(table, column)[:, None])

    values = side_by_side(table, list(zip(names, columns, strict=True)), read, as_sparse=role is Role.LABEL)
    return checked(table, LabelArray(values, names), regression=role is Role.TARGET)


def marks(table: Table, column: Column) -> Floats:
    """A label's column as numbers: 1 for a yes, 0 or −1 for a no, and NaN where it is unknown."""
    cells = table.column(column.name)
    if not column.blank_is_no and (numbers := cells.plain_numbers(".")) is not None:
        return numbers

    def value(word: str) -> float:
        if is_missing(word):
            return 0.0 if column.blank_is_no and not word else np.nan
        number = any_number(word)
        if number is None:
            number = truth(word)
        if number is None:
            raise InputError(
                f"{table.place_of(column.name, word)}: the label {excerpt(column.name)} is "
                f"{excerpt(word)}, not 0/1, true/false or yes/no."
            )
        return float(number)

    return np.array(list(map(value, cells.distinct.words)))[cells.distinct.codes]


def checked(table: Table, labels: LabelArray, regression: bool) -> LabelArray:
    check = _checked_targets if regression else _checked_labels
    return LabelArray(check(table, labels.values, labels.names), labels.names)


def _checked_labels(table: Table, values: Matrix, names: Sequence[str]) -> Labels:
    """0/1 or ±1 as sparse 0/1. Beside 0s, a −1 may mean "unknown", so it is refused."""
    entries = sparse.csr_array(values).tocoo()
    entries.eliminate_zeros()
    is_signed = entries.nnz == values.shape[0] * values.shape[1]
    wrong = np.flatnonzero((entries.data != 1) & ~(is_signed & (entries.data == -1)))
    if wrong.size:
        row, column, value = entries.row[wrong[0]], entries.col[wrong[0]], entries.data[wrong[0]]
        cause = f"is missing in data row {row + 1}" if np.isnan(value) else f"is {value:g}, not 0 or 1"
        if value > 1 and value % 1 == 0:
            cause += "; if the label columns hold codes of tags, give --separator ';'"
        raise InputError(f"{table.place(row)}: the label {excerpt(names[column])} {cause}.")
    entries.data = np.maximum(entries.data, 0)
    return with_storage(entries, as_sparse=True)


def _checked_targets(table: Table, values: Matrix, names: Sequence[str]) -> Floats:
    targets = dense(values)
    wrong = np.argwhere(~np.isfinite(targets))
    if len(wrong):
        row, column = wrong[0]
        raise InputError(f"{table.place(row)}: the target {excerpt(names[column])} is missing or infinite.")
    return targets


def by_number(source: str, numbers: Sequence[str], names: tuple[str, ...]) -> tuple[str, ...]:
    """`names`, such that each label's number is its name's position. An empty first name counts from 1."""
    if wrong := [number for number in numbers if not number.isdecimal()]:
        raise InputError(
            f"{source}: the label {excerpt(wrong[0])} is no number, so --label-names cannot name it."
        )
    lowest, highest = min(map(int, numbers), default=0), max(map(int, numbers), default=0)
    if names[0] and lowest > 0 and highest == len(names):
        return ("", *names)
    if highest >= len(names) or not names[lowest]:
        raise InputError(
            f"{source}: has the labels {lowest} to {highest}, but --label-names gives {len(names)} names."
        )
    return names


def aligned(
    source: str, targets: Matrix, names: Sequence[str], wanted: Sequence[str]
) -> tuple[Matrix, dict[str, Integers]]:
    """The targets with `wanted` as their columns, and the rows that carry each label that is left out."""
    position = {spelling_key(name): at for at, name in enumerate(wanted)}
    position |= {name: at for at, name in enumerate(wanted)}
    places = np.array([position.get(name, position.get(spelling_key(name), -1)) for name in names], np.intp)
    if not sparse.issparse(targets):
        if sorted(places) != list(range(len(wanted))):
            raise InputError(f"{source}: has the targets {listing(names)}, not {listing(wanted)}.")
        return targets[:, np.argsort(places)], {}
    counts = targets.sum(axis=0)
    known = np.flatnonzero(places >= 0)
    left_out = np.flatnonzero((places < 0) & (counts > 0))
    rows_by_label = sparse.csr_array(targets[:, left_out].T).tolil().rows
    unseen = {names[at]: np.array(rows) for at, rows in zip(left_out.tolist(), rows_by_label, strict=True)}
    # The product moves each known column to its place, and adds up two spellings of one label.
    move = sparse.csr_array((np.ones(len(known)), (known, places[known])), shape=(len(names), len(wanted)))
    return with_storage((targets @ move).sign(), as_sparse=True), unseen
