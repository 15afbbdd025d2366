"""From a table's columns to a numeric feature matrix."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Matrix
from labelmetric.datasets import limits
from labelmetric.datasets.dataset import Feature
from labelmetric.datasets.readers.table import Column, Table, folded, spelling_key, truth
from labelmetric.errors import InputError, excerpt, listing, nearest_name


def column_values(values: Matrix, position: int) -> Floats:
    return values[:, [position]].toarray().ravel() if sparse.issparse(values) else values[:, position]


def find_columns(table: Table, names: Sequence[str], role: str) -> list[int]:
    """Positions by exact name, else by a unique name that differs in letter case or spacing."""
    exact = {column.name: position for position, column in enumerate(table.columns)}
    loose: dict[str, list[int]] = {}
    for name, position in exact.items():
        loose.setdefault(folded(name).replace(" ", ""), []).append(position)
    positions = []
    for name in names:
        matches = [exact[name]] if name in exact else loose.get(folded(name).replace(" ", ""), [])
        if len(matches) != 1:
            unclaimed = set(exact) - set(names)
            hint = nearest_name(name, [option for option in exact if option in unclaimed])
            raise InputError(f"{table.source}: the {role} {excerpt(name)} is not a column; {hint}")
        positions += matches
    return positions


def choose_features(table: Table, label_positions: Sequence[int]) -> list[Feature]:
    """Every usable column that is not a label. The others get a notice."""
    labels = set(label_positions)
    columns = [column for position, column in enumerate(table.columns) if position not in labels]
    if dropped := [f"{excerpt(column.name)} ({column.unusable})" for column in columns if column.unusable]:
        table.notices.append(f"{table.source}: dropped {listing(dropped)}.")
    return [Feature(column.name, _categories(column)) for column in columns if not column.unusable]


def _categories(column: Column) -> tuple[str, ...] | None:
    """None for numbers, and for yes/no words, which count as 1 and 0 in whatever order they are declared."""
    if column.categories is None or None not in _as_numbers(column.categories):
        return None
    return column.categories


def _as_numbers(categories: tuple[str, ...]) -> list[bool | None]:
    """Yes/no words as booleans. Letters such as x, y, n, t and f count only beside their opposite."""
    meanings = [truth(category) if category else False for category in categories]
    if len(set(meanings)) == 1 < len(categories) or {"-1", "0"} <= set(categories):
        return [None] * len(categories)
    return meanings


def encode(table: Table, features: Sequence[Feature]) -> Matrix:
    """The features' columns, found by name, so that a second file is encoded as the first was."""
    positions = find_columns(table, [feature.name for feature in features], "feature")
    values = table.values.tocsc() if sparse.issparse(table.values) else table.values
    n_rows = values.shape[0]
    width = sum(len(feature.column_names) for feature in features)
    limits.check_shape(table.source, n_rows, width, stored_dense=not sparse.issparse(values))
    blocks: list[Matrix] = []
    unchanged: list[int] = []  # a run of columns that are copied in one slice
    for feature, position in zip(features, positions, strict=True):
        column = table.columns[position]
        if column.fault:
            raise InputError(column.fault)
        if column.unusable in ("a string", "a date") and column.categories is None:
            raise InputError(
                f"{table.source}: {excerpt(column.name)} is {column.unusable}, and cannot be a feature."
            )
        if feature.categories is None and column.categories in (None, ("0", "1")):
            unchanged.append(position)
        else:
            blocks += [
                values[:, unchanged],
                _recoded(table, feature, column, column_values(values, position)),
            ]
            unchanged = []
    blocks.append(values[:, unchanged])
    if sparse.issparse(values):
        X = sparse.hstack([sparse.csc_array(block) for block in blocks], format="csc").tocsr()
    else:
        X = np.hstack([block.toarray() if sparse.issparse(block) else block for block in blocks])
    _refuse_infinity(table, X, features)
    return X


def _recoded(table: Table, feature: Feature, column: Column, values: Floats) -> Matrix:
    present = ~np.isnan(values)
    if column.categories is None:
        numbers, codes = np.unique(values[present], return_inverse=True)
        words = tuple(f"{number:g}" for number in numbers)
    else:
        words, codes = column.categories, values[present].astype(np.intp)

    lookup: list[float | bool | None]
    if feature.categories is None:
        lookup = [_number(word) for word in words]
    else:
        known = {spelling_key(name): code for code, name in enumerate(feature.categories)}
        known |= {name: code for code, name in enumerate(feature.categories)}
        lookup = [known.get(word, known.get(spelling_key(word))) for word in words]
    result = np.full(len(values), np.nan)
    result[present] = np.array([np.nan if code is None else code for code in lookup], dtype=np.float64)[codes]
    if (unknown := np.flatnonzero(present & np.isnan(result))).size:
        word = words[codes[np.searchsorted(np.flatnonzero(present), unknown[0])]]
        found = f"{table.place(unknown[0])}: {excerpt(word)} in column {excerpt(column.name)}"
        if feature.categories is None:
            raise InputError(f"{found} is not a number.")
        table.notices.append(f"{found} is a new category, and counts as missing.")
    if feature.categories is None or len(feature.categories) <= 2:
        return result[:, None]
    missing = np.isnan(result)
    limits.check_shape(table.source, int(missing.sum()), len(feature.categories), stored_dense=True)
    choices = sparse.vstack(
        [sparse.eye_array(len(feature.categories)), np.full((1, len(feature.categories)), np.nan)]
    )
    return choices.tocsr()[np.where(missing, len(feature.categories), result).astype(np.intp)]


def _number(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return truth(word) if word else False


def _refuse_infinity(table: Table, X: Matrix, features: Sequence[Feature]) -> None:
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        entries = sparse.coo_array(X)
        first = np.isinf(entries.data).argmax()
        name = [name for feature in features for name in feature.column_names][entries.col[first]]
        raise InputError(f"{table.place(entries.row[first])}: the feature {excerpt(name)} is infinite.")
