"""From a table's columns to a label matrix."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Labels, Matrix, dense, with_storage
from labelmetric.datasets.encoding import column_values, find_columns
from labelmetric.datasets.readers.table import Table, truth
from labelmetric.errors import InputError, excerpt


def label_positions(table: Table, labels: int | list[str] | None) -> list[int]:
    """The label columns in the file's order, from names or from Meka's signed count."""
    n_columns = len(table.columns)
    if labels is None:
        raise InputError(
            f"{table.source}: does not say which columns are labels; give their names, their count "
            "(negative for the last columns) or a Mulan XML file as `labels`."
        )
    if isinstance(labels, list):
        return sorted(set(find_columns(table, labels, "label")))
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
