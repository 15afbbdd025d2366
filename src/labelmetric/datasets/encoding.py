"""From a table's columns to a numeric feature matrix."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Matrix
from labelmetric.datasets import limits
from labelmetric.datasets.numbered import Numbered
from labelmetric.datasets.readers.table import Column, Table, column_values, find_columns, spelling_key, truth
from labelmetric.datasets.roles import Feature, Roles, names
from labelmetric.errors import InputError, excerpt


def encode(table: Table, features: Sequence[Feature], roles: Roles) -> Matrix:
    """The features' columns, found by name, so that a second file is encoded as the first was."""
    if table.numbering is not None and (numbers := _numbers(features)) is not None:
        X = _by_number(table, table.numbering, numbers, len(names(roles.labels)))
    else:
        X = _by_name(table, features, dict(roles.units))
    _refuse_infinity(table, X, features)
    return X


def _numbers(features: Sequence[Feature]) -> range | None:
    """The features' numbers, if they are an unbroken run such as f1, f2, f3."""
    if isinstance(features, Numbered):
        return features.numbers
    if not features or not re.fullmatch(r"f\d+", features[0].name):
        return None
    numbers = range(first := int(features[0].name[1:]), first + len(features))
    return numbers if list(features) == list(Numbered(numbers, Feature)) else None


def _by_number(table: Table, present: range, wanted: range, n_label_columns: int) -> Matrix:
    """LIBSVM text never mentions a feature that is zero in all its rows."""
    if present == wanted:
        return table.values
    if not table.omits_zero_columns:
        if len(present) == len(wanted):
            return table.values
        if len(present) != len(wanted) + n_label_columns:
            raise InputError(
                f"{table.source}: has {len(present)} unnamed features, but {len(wanted)} are expected."
            )
        return table.values[:, wanted.start : wanted.stop]
    rows = table.values
    shape = rows.shape[0], max(present.stop, wanted.stop)
    return sparse.csr_array((rows.data, rows.indices + present.start, rows.indptr), shape)[
        :, wanted.start : wanted.stop
    ]


def _by_name(table: Table, features: Sequence[Feature], units: dict[str, str]) -> Matrix:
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
        _compare_units(table, column, units.get(feature.name))
        if column.unusable in ("a string", "a date") and column.categories is None and not feature.categories:
            raise InputError(
                f"{table.source}: {excerpt(column.name)} is {column.unusable}, and cannot be a feature."
            )
        if feature.categories is None and column.categories in (None, ("0", "1")):
            unchanged.append(position)
        else:
            blocks += [
                values[:, unchanged],
                _recoded(table, feature, position, column_values(values, position)),
            ]
            unchanged = []
    blocks.append(values[:, unchanged])
    if sparse.issparse(values):
        return sparse.hstack([sparse.csc_array(block) for block in blocks], format="csc").tocsr()
    return np.hstack([block.toarray() if sparse.issparse(block) else block for block in blocks])


def _compare_units(table: Table, column: Column, expected: str | None) -> None:
    if expected is None or column.unit is None or column.unit.casefold() == expected.casefold():
        return
    found, wanted = (f"the unit {excerpt(unit)}" if unit else "no unit" for unit in (column.unit, expected))
    cause = f"column {excerpt(column.name)} has {found}, but had {wanted} in training"
    if "%" in (column.unit, expected) or (column.unit and expected):
        raise InputError(f"{table.place(0)}: {cause}; write it as it was there.")
    table.notices.append(f"{table.source}: {cause}; its numbers are taken as they stand.")


def _recoded(table: Table, feature: Feature, position: int, values: Floats) -> Matrix:
    column, present = table.columns[position], ~np.isnan(values)
    if column.categories is None:
        cells = np.array(table.words(position), dtype=object)[present]
        distinct, codes = np.unique(cells, return_inverse=True)
        words = tuple(distinct)
    else:
        words, codes = column.categories, values[present].astype(np.intp)

    lookup: list[float | bool | None]
    if feature.categories is None:
        lookup = [_number(word) for word in words]
    else:
        known = {spelling_key(name): code for code, name in enumerate(feature.categories)}
        known |= {name: code for code, name in enumerate(feature.categories)}
        known = {_amount(name): code for code, name in enumerate(feature.categories)} | known
        lookup = [known.get(word, known.get(spelling_key(word), known.get(_amount(word)))) for word in words]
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


def _amount(word: str) -> str:
    """pandas and spreadsheets turn the category 007 into 7 or 7.0."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", word)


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
