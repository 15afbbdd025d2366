"""From a table's columns to a label matrix."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Labels, Matrix, dense, with_storage
from labelmetric.datasets.readers.table import (
    MissingLabels,
    Table,
    column_values,
    find_labels,
    matching_columns,
    spelling_key,
    truth,
)
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, excerpt, listing, nearest_name


def find_targets(table: Table, request: Request) -> tuple[Matrix, list[str], list[int]]:
    """The labels or real-valued targets, their names, and the columns that they came from."""
    choice = request.roles.labels
    if table.label_matrix is not None:
        matrix = table.label_matrix
        names = table.label_names or [str(label) for label in range(matrix.shape[1])]
        if choice is not None and table.labels is None:
            kept = _chosen_labels(table, names, choice)
            matrix, names = matrix[:, kept], [names[at] for at in kept]
        return (checked_targets if request.regression else checked_labels)(table, matrix, names), names, []
    labels = table.labels if choice is None else list(choice) if isinstance(choice, tuple) else choice
    if choice is None and request.like and None not in matching_columns(table, request.like.label_names):
        labels = request.like.label_names
    positions = label_positions(table, labels)
    names = [table.columns[position].name for position in positions]
    table.labels = names
    if not request.regression:
        return label_columns(table, positions), names, positions
    for column in (table.columns[position] for position in positions):
        if column.fault or column.categories is not None or column.unusable:
            raise InputError(
                column.fault or f"{table.source}: the target {excerpt(column.name)} is not numeric."
            )
    return checked_targets(table, table.values[:, positions], names), names, positions


def _chosen_labels(table: Table, names: list[str], choice: int | tuple[str, ...]) -> list[int]:
    """For a format that keeps its labels apart from its features."""
    if isinstance(choice, int):
        if abs(choice) != len(names):
            raise InputError(
                f"{table.source}: holds {len(names)} labels of its own, not {abs(choice)}; "
                "leave out --labels."
            )
        return list(range(len(names)))
    if absent := [name for name in choice if name not in names]:
        raise InputError(
            f"{table.source}: holds its own labels, and {excerpt(absent[0])} is none of them; "
            f"leave out --labels, or {nearest_name(absent[0], names)}"
        )
    table.labels = list(choice)
    return [at for at, name in enumerate(names) if name in choice]


def by_number(table: Table, numbers: list[str], names: tuple[str, ...]) -> tuple[str, ...]:
    """`names`, such that each label's number is its name's position. An empty first name counts from 1."""
    if wrong := [number for number in numbers if not number.isdecimal()]:
        raise InputError(
            f"{table.source}: the label {excerpt(wrong[0])} is no number, so --label-names cannot name it."
        )
    lowest, highest = min(map(int, numbers), default=0), max(map(int, numbers), default=0)
    if names[0] and lowest > 0 and highest == len(names):
        return ("", *names)
    if highest >= len(names) or not names[lowest]:
        raise InputError(
            f"{table.source}: has the labels {lowest} to {highest}, "
            f"but --label-names gives {len(names)} names."
        )
    return names


def aligned(
    source: str, targets: Matrix, names: list[str], wanted: list[str]
) -> tuple[Matrix, dict[str, int]]:
    """The targets with `wanted` as their columns, and how many rows carry each label that is left out."""
    position = {spelling_key(name): at for at, name in enumerate(wanted)}
    position |= {name: at for at, name in enumerate(wanted)}
    places = np.array([position.get(name, position.get(spelling_key(name), -1)) for name in names], np.intp)
    if not sparse.issparse(targets):
        if sorted(places) != list(range(len(wanted))):
            raise InputError(f"{source}: has the targets {listing(names)}, not {listing(wanted)}.")
        return targets[:, np.argsort(places)], {}
    counts, known = targets.sum(axis=0), np.flatnonzero(places >= 0)
    unseen = {names[at]: int(counts[at]) for at in np.flatnonzero((places < 0) & (counts > 0))}
    move = sparse.csr_array((np.ones(len(known)), (known, places[known])), shape=(len(names), len(wanted)))
    return with_storage((targets @ move).sign(), as_sparse=True), unseen


def label_positions(table: Table, labels: int | list[str] | None) -> list[int]:
    """The label columns in the file's order, from names or from Meka's signed count."""
    n_columns = len(table.columns)
    if labels is None:
        raise MissingLabels(
            f"{table.source}: does not say which columns are labels; give --labels their names, their count "
            "(negative for the last columns), a Mulan XML file, or a file that holds them."
        )
    if isinstance(labels, list):
        return sorted(set(find_labels(table, labels)))
    if not 0 < abs(labels) < n_columns:
        raise InputError(f"{table.source}: cannot take {abs(labels)} of its {n_columns} columns as labels.")
    return list(range(labels) if labels > 0 else range(n_columns + labels, n_columns))


def label_columns(table: Table, positions: Sequence[int]) -> Labels:
    names = [table.columns[position].name for position in positions]
    values = table.values[:, positions]
    values = values.tocsc() if sparse.issparse(values) else values
    columns = []
    blank_means_no = any("" in (table.columns[position].categories or ()) for position in positions)
    for at, position in enumerate(positions):
        column, cells = table.columns[position], column_values(values, at)
        if column.categories is None and column.unusable in ("a string", "a date"):
            raise InputError(
                f"{table.source}: the label {excerpt(column.name)} is {column.unusable}, not 0/1."
            )
        if column.categories is not None:
            cells = _meanings(table, column.name, column.categories, cells)
        elif column.unusable == "empty" and blank_means_no:  # the others are marked by x
            cells = np.zeros(len(cells))
        columns.append(sparse.csc_array(cells[:, None]))
    return checked_labels(table, sparse.hstack(columns, format="csc"), names)


def _meanings(table: Table, name: str, categories: tuple[str, ...], codes: Floats) -> Floats:
    present = np.flatnonzero(~np.isnan(codes))
    meanings = np.array([truth(category) if category else False for category in categories], dtype=np.float64)
    result = codes.copy()
    result[present] = meanings[codes[present].astype(np.intp)]
    if (wrong := present[np.isnan(result[present])]).size:
        value = excerpt(categories[int(codes[wrong[0]])])
        raise InputError(
            f"{table.place(wrong[0])}: the label {excerpt(name)} is {value}, not 0/1, true/false or yes/no."
        )
    return result


def checked_labels(table: Table, values: Matrix, names: Sequence[str]) -> Labels:
    """0/1 or ±1 as sparse 0/1. Beside 0s, a −1 may mean "unknown", so it is refused."""
    entries = sparse.csr_array(values).tocoo()
    entries.eliminate_zeros()
    is_signed = entries.nnz == values.shape[0] * values.shape[1]
    wrong = np.flatnonzero((entries.data != 1) & ~(is_signed & (entries.data == -1)))
    if wrong.size:
        row, value = entries.row[wrong[0]], entries.data[wrong[0]]
        cause = f"is missing in data row {row + 1}" if np.isnan(value) else f"is {value:g}, not 0 or 1"
        raise InputError(f"{table.place(row)}: the label {excerpt(names[entries.col[wrong[0]]])} {cause}.")
    entries.data = np.maximum(entries.data, 0)
    return with_storage(entries, as_sparse=True)


def checked_targets(table: Table, values: Matrix, names: Sequence[str]) -> Floats:
    """Real-valued targets."""
    targets = dense(values)
    for row, column in np.argwhere(~np.isfinite(targets))[:1]:
        raise InputError(f"{table.place(row)}: the target {excerpt(names[column])} is missing or infinite.")
    return targets
