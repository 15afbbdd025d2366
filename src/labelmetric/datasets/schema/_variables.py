"""Which of a file's arrays holds the features, and which the labels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Matrix
from labelmetric.datasets import limits
from labelmetric.datasets.readers.names import or_unnamed
from labelmetric.datasets.readers.table import Table, Variables
from labelmetric.datasets.schema.definition import numbered
from labelmetric.errors import InputError, excerpt, listing, nearest_name

FEATURE_NAMES = ("x", "data", "features", "train_data", "x_train")
LABEL_NAMES = ("y", "target", "targets", "labels", "label", "train_target", "train_targets", "y_train")
PART = re.compile(r"train|test|(^|_)(tr|te|trn|tst)($|_)", re.I)
LABELS_BY_ROWS = ("target", "targets", "train_target")  # Zhang's layout, which settles a square matrix
StatedLabels = int | tuple[str, ...] | None


class LabelArray(NamedTuple):
    values: Matrix
    names: list[str]


def feature_table(file: Variables, choice: StatedLabels) -> Table:
    label_name = _label_variable(file, choice)
    others = [name for name, value in file.arrays.items() if name != label_name and _is_matrix(value)]
    others = [name for name in others if file.arrays[name].shape != (1, 1)] or others  # MATLAB's scalars
    has_labels_of_a_part = label_name is not None and PART.search(label_name)
    if not has_labels_of_a_part:
        others = _without_parts(file, others)
    no_matrices = [name for name, value in file.arrays.items() if not _is_matrix(value)]  # as cell arrays
    name = _named(others, FEATURE_NAMES) or _named(no_matrices, FEATURE_NAMES)
    if name is None and len(others) != 1:
        found = listing(file.arrays) or "nothing"
        raise InputError(f"{file.source}: needs features named X, data or features, but holds {found}.")
    name = name or others[0]
    X, first = _matrix(file, name), file.first_numbers.get(name, 0)
    numbering = range(first, first + X.shape[1])
    table = Table(
        file.source,
        numbered(numbering, str),
        file.lines or range(1, X.shape[0] + 1),
        matrix=X,
        counted_in="line" if file.lines else "row",
        omits_empty_columns=bool(file.lines),
        numbering=numbering,
    )
    if PART.search(name) and (unused := _named(file.arrays, ("test_data", "x_test"))):
        notice = f"{file.source}: read {name} and {label_name}; {unused} is not used."
        table = replace(table, notices=(notice,))
    names = _names(file, "feature_names", X.shape[1])
    return replace(table, names=names, numbering=None) if names else table


def _without_parts(file: Variables, names: list[str]) -> list[str]:
    """Without training and test parts, if a matrix of any name is the whole of two of them."""
    parts = [name for name in names if PART.search(name)]
    wholes = [name for name in names if name not in parts]
    shapes = [file.arrays[name].shape for name in parts]
    joined = {(one[0] + other[0], one[1]) for one, other in permutations(shapes, 2) if one[1] == other[1]}
    return [name for name in wholes if file.arrays[name].shape in joined] or names


def own_labels(file: Variables, choice: StatedLabels, n_rows: int) -> LabelArray | None:
    """`choice` may name a variable, or some of the labels. None if they are columns among the features."""
    name = _label_variable(file, choice)
    if name is None:
        return None
    values, names = _label_array(file, name, n_rows)
    if choice is None or (isinstance(choice, tuple) and _named([name], choice)):
        return LabelArray(values, names)
    if isinstance(choice, int):
        if abs(choice) != len(names):
            raise InputError(
                f"{file.source}: holds {len(names)} labels of its own, not {abs(choice)}; leave out --labels."
            )
        return LabelArray(values, names)
    if absent := [label for label in choice if label not in names]:
        raise InputError(
            f"{file.source}: holds its own labels, and {excerpt(absent[0])} is none of them; "
            f"leave out --labels, or {nearest_name(absent[0], names)}"
        )
    kept = [at for at, label in enumerate(names) if label in choice]
    return LabelArray(values[:, kept], [names[at] for at in kept])


def only_labels(file: Variables, choice: StatedLabels, n_rows: int) -> LabelArray:
    """Of a second file, whose one matrix may have any name."""
    matrices = [name for name, value in file.arrays.items() if _is_matrix(value)]
    name = _label_variable(file, choice) or _named(matrices, FEATURE_NAMES)
    if name is None and len(matrices) != 1:
        raise InputError(
            f"{file.source}: needs labels named Y, but holds {listing(file.arrays) or 'nothing'}."
        )
    return _label_array(file, name or matrices[0], n_rows)


def _label_array(file: Variables, name: str, n_rows: int) -> LabelArray:
    Y, first = _matrix(file, name), file.first_numbers.get(name, 0)
    may_be_transposed = Y.shape[1] == n_rows and not file.lines
    if may_be_transposed and (Y.shape[0] != n_rows or _named([name], LABELS_BY_ROWS)):
        Y = Y.T
    if Y.shape[0] != n_rows:
        raise InputError(f"{file.source}: the features have {n_rows} rows, but {name} has shape {Y.shape}.")
    numbers = range(first, first + Y.shape[1])
    return LabelArray(Y, _names(file, "label_names", Y.shape[1]) or list(map(str, numbers)))


def _label_variable(file: Variables, choice: StatedLabels) -> str | None:
    stated = choice if isinstance(choice, tuple) and len(choice) == 1 else ()
    return _named(file.arrays, (*stated, *LABEL_NAMES))


def _named(variables: Collection[str], options: Sequence[str]) -> str | None:
    """By its whole name, or by its name within a struct."""
    for option in map(str.lower, options):
        for name in sorted(variables, key=lambda name: name.count(".")):
            if option in (name.lower(), name.lower().rpartition(".")[2]):
                return name
    return None


def _is_matrix(value: Any) -> bool:
    return bool(value.ndim == 2 and value.dtype.kind in "biuf")


def _matrix(file: Variables, name: str) -> Matrix:
    """A cell array of matrices with the same rows holds views of one data set, which go side by side."""
    matrix = file.arrays[name]
    views = list(matrix.ravel()) if matrix.dtype == object else []
    if views and all(map(_is_matrix, views)) and len({view.shape[0] for view in views}) == 1:
        is_sparse = any(map(sparse.issparse, views))
        matrix = sparse.hstack(list(map(sparse.csr_array, views))) if is_sparse else np.hstack(views)
    if not _is_matrix(matrix):
        raise InputError(
            f"{file.source}: {name} must be a matrix of real numbers, "
            f"not {matrix.dtype} of shape {matrix.shape}."
        )
    limits.check_shape(file.source, *matrix.shape)
    with np.errstate(invalid="ignore"):
        if sparse.issparse(matrix):
            return sparse.csr_array(matrix, dtype=np.float64)
        return matrix.astype(np.float64)


def _names(file: Variables, variable: str, count: int) -> list[str] | None:
    """Those that the variable lists, if the file has it."""
    key = _named(file.arrays, (variable,))
    if key is None:
        return None
    listed = () if sparse.issparse(file.arrays[key]) else np.ravel(file.arrays[key])
    names = []
    for at, entry in enumerate(listed):
        name = "".join(map(str, np.ravel(entry)))  # in a cell array, each is an array itself
        names.append(or_unnamed(name.strip(), at))
    if len(set(names)) != count or len(names) != count:
        raise InputError(f"{file.source}: {key} must hold {count} distinct names.")
    return names
