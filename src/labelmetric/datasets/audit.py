"""The statistics of COMMU's Table 2, and warnings about the data."""

from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Matrix, dense, distinct_label_sets, with_storage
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
    """One sentence for each thing that could distort a neighbour-based result."""
    X, used = data.X, np.arange(0)
    if sparse.issparse(X):  # a short file may declare millions of columns
        used = np.unique(X.indices)
        X = sparse.csr_array((X.data, np.searchsorted(used, X.indices), X.indptr), (X.shape[0], len(used)))
    X, used = with_storage(X), used if sparse.issparse(X) else np.arange(X.shape[1])
    names, labels = data.feature_names, data.label_names
    values = X.data if sparse.issparse(X) else X
    n_missing = int(np.isnan(values).sum())
    low, high = _extremes(X)
    by_row, by_column = sparse.csr_array(X), sparse.csr_array(X.T)
    constant = ~(high > low)
    is_varied = np.zeros(len(names), dtype=bool)
    is_varied[used[~constant]] = True
    counted = {
        "missing values, which are imputed from the training rows": n_missing,
        "rows whose features are all zero": int((np.diff(by_row.indptr) == 0).sum()),
        "rows with the same features as an earlier row (duplicates)": int(_repeats(by_row).sum()),
    }
    if data.text:
        counted = {what: count for what, count in counted.items() if not what.startswith("rows")}
    named = {
        "constant features": (names, np.flatnonzero(~is_varied)),
        "features that duplicate an earlier one": (names, used[_repeats(by_column) & ~constant]),
        "id-like features, with another whole number in every row": (names, used[_id_like(by_column)]),
    }
    if sparse.issparse(data.targets):
        carriers = data.targets.sum(axis=0)
        counted["rows with no label"] = int((data.targets.sum(axis=1) == 0).sum())
        named["labels that never occur"] = labels, np.flatnonzero(carriers == 0)
        named[f"rare labels, in fewer than {RARE_BELOW} rows"] = (
            labels,
            np.flatnonzero((carriers > 0) & (carriers < RARE_BELOW)),
        )
    findings = [f"{what.capitalize()}: {count}." for what, count in counted.items() if count]
    findings += [
        f"{what.capitalize()}: {len(found)} ({listing((among[at] for at in found[:3]), 3, len(found))})."
        for what, (among, found) in named.items()
        if len(found)
    ]
    ranges = (high - low)[~constant]
    if ranges.size and ranges.max() > 100 * np.median(ranges):
        widest = names[used[~constant][ranges.argmax()]]
        findings.append(f"The range of {widest} is over 100 times the median range: consider scaling.")
    return findings


def _extremes(X: Matrix) -> tuple[Any, Any]:
    if sparse.issparse(X) and X.shape[1]:
        return dense(X.nanmin(axis=0)).ravel(), dense(X.nanmax(axis=0)).ravel()
    return np.fmin.reduce(dense(X)), np.fmax.reduce(dense(X))


def _rows(matrix: sparse.csr_array) -> list[slice]:
    return list(map(slice, matrix.indptr[:-1], matrix.indptr[1:]))


def _repeats(matrix: sparse.csr_array) -> Any:
    first: dict[int, int] = {}
    keys = (hash((matrix.indices[row].tobytes(), matrix.data[row].tobytes())) for row in _rows(matrix))
    return np.array([first.setdefault(key, at) != at for at, key in enumerate(keys)], dtype=bool)


def _id_like(by_column: sparse.csr_array) -> Any:
    n_rows = by_column.shape[1]
    columns = (by_column.data[column] for column in _rows(by_column))
    return np.array(
        [
            n_rows > 9
            and len(values) >= n_rows - 1
            and not (values % 1).any()
            and len(np.unique(values)) == len(values)
            for values in columns
        ],
        dtype=bool,
    )
