"""The statistics of COMMU's Table 2, and findings about the data."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Integers, Matrix, dense, distinct_label_sets, with_storage
from labelmetric.datasets.dataset import Dataset
from labelmetric.errors import listing

RARE_BELOW = 10  # rows: with ten folds, some test fold is sure to lack such a label


def statistics(data: Dataset) -> dict[str, Any]:
    n_rows, n_labels = data.targets.shape
    found = {"rows": n_rows, "features": data.X.shape[1] + len(data.text), "labels": n_labels}
    if not sparse.issparse(data.targets):
        return found
    cardinality = float(data.targets.sum()) / n_rows
    label_sets = distinct_label_sets(data.targets)[0].shape[0]
    return found | {
        "cardinality": cardinality,
        "density": cardinality / n_labels,
        "label_sets": label_sets,
        "label_set_share": label_sets / n_rows,
    }


def audit(data: Dataset) -> list[str]:
    """One sentence for each thing that a user should know of the data."""
    X, used = _without_unused_columns(data.X)
    names = data.feature_names
    low, high = _extremes(X)
    varies = high > low
    findings = [f"{what}: {count}." for what, count in _counts(data, X) if count]

    by_column = sparse.csr_array(X.T)
    is_constant = np.ones(len(names), dtype=bool)
    is_constant[used[varies]] = False
    findings += _listed("Constant features", names, np.flatnonzero(is_constant))
    findings += _listed("Features that duplicate an earlier one", names, used[_repeats(by_column) & varies])
    if sparse.issparse(data.targets):
        n_rows = data.targets.sum(axis=0)
        rare = np.flatnonzero((n_rows > 0) & (n_rows < RARE_BELOW))
        findings += _listed("Labels that never occur", data.label_names, np.flatnonzero(n_rows == 0))
        findings += _listed(f"Rare labels, in fewer than {RARE_BELOW} rows", data.label_names, rare)

    ranges = (high - low)[varies]
    if ranges.size and ranges.max() > 100 * np.median(ranges):
        widest = names[used[varies][ranges.argmax()]]
        findings.append(f"The range of {widest} is over 100 times the median range.")
    return findings


def _without_unused_columns(X: Matrix) -> tuple[Matrix, Integers]:
    """With the positions of the columns that are left. A short file may declare millions."""
    if not sparse.issparse(X):
        return with_storage(X), np.arange(X.shape[1])
    used = np.unique(X.indices)
    columns = np.searchsorted(used, X.indices)
    return with_storage(sparse.csr_array((X.data, columns, X.indptr), (X.shape[0], len(used)))), used


def _counts(data: Dataset, X: Matrix) -> Iterator[tuple[str, int]]:
    values = X.data if sparse.issparse(X) else X
    yield "Missing values, which are imputed from the training rows", int(np.isnan(values).sum())
    if not data.text:  # which would tell such rows apart
        by_row = sparse.csr_array(X)
        yield "Rows whose features are all zero", int((np.diff(by_row.indptr) == 0).sum())
        yield "Rows with the same features as an earlier row (duplicates)", int(_repeats(by_row).sum())
    if sparse.issparse(data.targets):
        yield "Rows with no label", int((data.targets.sum(axis=1) == 0).sum())


def _listed(what: str, names: Sequence[str], positions: Integers) -> list[str]:
    """A sentence with the count and the first three names; none if there is nothing to list."""
    if not len(positions):
        return []
    first = [names[at] for at in positions[:3]]
    return [f"{what}: {len(positions)} ({listing(first, 3, len(positions))})."]


def _extremes(X: Matrix) -> tuple[Any, Any]:
    if sparse.issparse(X) and X.shape[1]:
        return dense(X.nanmin(axis=0)).ravel(), dense(X.nanmax(axis=0)).ravel()
    return np.fmin.reduce(dense(X)), np.fmax.reduce(dense(X))


def _rows(matrix: sparse.csr_array) -> list[slice]:
    return list(map(slice, matrix.indptr[:-1], matrix.indptr[1:]))


def _repeats(matrix: sparse.csr_array) -> Booleans:
    """For each row, whether an earlier one is the same."""
    seen: set[int] = set()
    is_repeat = np.zeros(matrix.shape[0], dtype=bool)
    for at, row in enumerate(_rows(matrix)):
        key = hash((matrix.indices[row].tobytes(), matrix.data[row].tobytes()))
        is_repeat[at] = key in seen
        seen.add(key)
    return is_repeat
