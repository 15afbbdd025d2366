"""From files to a paper's data set: joining parts, and dropping rare labels and unlabelled rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Matrix
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import LabelChoice, read_dataset
from labelmetric.datasets.schema.labels import aligned
from labelmetric.errors import InputError


def read_parts(
    paths: Sequence[Path], labels: LabelChoice, regression: bool, **options: Any
) -> tuple[Dataset, Booleans]:
    """The files' rows, joined, and which of them come from the last file. `options` are those of `load`."""
    first = read_dataset(paths[0], labels, regression, **options)
    parts = [first]
    how_saved = {key: options.get(key) for key in ("sheet", "encoding", "decimal", "untagged", "missing")}
    for path in paths[1:]:
        parts.append(read_dataset(path, None, regression, like=first, all_labels=True, **how_saved))
    names = list(dict.fromkeys(name for part in parts for name in part.label_names))
    if regression and any(part.label_names != names for part in parts):
        raise InputError(f"{paths[-1]}: has other targets than {paths[0]}.")
    X = _stacked([part.X for part in parts])
    if regression:
        targets = np.vstack([part.targets for part in parts])
    else:  # a tag may occur in one part only
        blocks = [aligned("", part.targets, part.label_names, names)[0] for part in parts]
        targets = sparse.vstack(blocks, format="csr").sorted_indices()
    notices = [notice for part in parts for notice in part.notices]
    text = {name: [cell for part in parts for cell in part.text[name]] for name in first.text}
    in_last = np.arange(X.shape[0]) >= X.shape[0] - parts[-1].X.shape[0]
    data = Dataset(X, targets, first.features, names, notices, text=text, schema=first.schema)
    data.row_numbers = np.empty(0, np.int64)
    for part in parts:  # the numbers run on from one file to the next
        data.row_numbers = np.append(data.row_numbers, data.row_numbers.max(initial=0) + part.row_numbers)
    for name in first.id_columns:  # the rows of a file that lacks the column have no id
        by_file = [part.id_columns.get(name, np.full(part.X.shape[0], None)) for part in parts]
        data.id_columns[name] = np.concatenate(by_file)
    if options.get("group"):
        data.groups = _joined_column(options["group"], paths, [part.groups for part in parts])
    if options.get("time"):
        data.times = _joined_column(options["time"], paths, [part.times for part in parts])
    return data, in_last


def _stacked(matrices: list[Matrix]) -> Matrix:
    if any(map(sparse.issparse, matrices)):
        return sparse.vstack(list(map(sparse.csr_array, matrices)))
    return np.vstack(matrices)


def _joined_column(name: str, paths: Sequence[Path], by_file: list[np.ndarray | None]) -> np.ndarray:
    present = []
    for path, values in zip(paths, by_file, strict=True):
        if values is None:
            raise InputError(f"{path}: has no column '{name}'.")
        present.append(values)
    return np.concatenate(present)


def narrowed(
    data: Dataset, is_test: Booleans, drop_unlabelled: bool, min_label_rows: int
) -> tuple[Dataset, Booleans]:
    """Drop unlabelled rows first, and then labels that too few training rows carry."""
    if drop_unlabelled:
        rows = data.targets.sum(axis=1) > 0
        data, is_test = data.take(rows), is_test[rows]
    if min_label_rows:
        kept = np.flatnonzero(data.targets[~is_test].sum(axis=0) >= min_label_rows)
        data = replace(data, targets=data.targets[:, kept], label_names=[data.label_names[at] for at in kept])
    return data, is_test


def without_empty_rows(data: Dataset, is_test: Booleans) -> tuple[Dataset, Booleans]:
    kept = ~data.is_empty()
    return data.take(kept), is_test[kept]


def require_two_labels(path: object, data: Dataset) -> None:
    n_occurring = int((data.targets.sum(axis=0) > 0).sum())
    if n_occurring < 2:
        found = "only a single label occurs" if n_occurring else "no label ever occurs"
        raise InputError(f"{path}: {found}, and multi-label classification needs two or more.")


def require_text(source: object, data: Dataset, hint: str) -> None:
    """For a sentence encoder. `hint` is the option as the caller's user writes it, such as "--text"."""
    if not data.text:
        raise InputError(f"{source}: has no text for the encoder; name its column with {hint}.")
