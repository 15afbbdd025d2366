"""MATLAB and NPZ files: named matrices, of which one holds the features and one the labels."""

import io
import math
import zipfile
from collections.abc import Collection
from typing import IO, Any

import numpy as np
from scipy import sparse

from labelmetric.datasets import limits
from labelmetric.datasets.numbered import numbered
from labelmetric.datasets.readers.matlab import matlab_variables
from labelmetric.datasets.readers.table import Column, Table
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, listing

FEATURE_NAMES = ("x", "data", "features", "train_data", "x_train")
LABEL_NAMES = ("y", "target", "targets", "labels", "label", "train_target", "train_targets", "y_train")
LABELS_BY_ROWS = ("target", "targets", "train_target")  # Zhang's layout, which settles a square matrix
SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def read_matlab(source: str, content: bytes, request: Request) -> Table:
    return _table(source, matlab_variables(source, content), request)


def read_npz(source: str, content: bytes, request: Request) -> Table:
    """Named arrays; or one matrix, as `numpy.save` or `scipy.sparse.save_npz` writes it."""
    try:
        if content.startswith(b"\x93NUMPY"):
            return _table(source, {"X": _npy(source, "it", io.BytesIO(content), len(content))}, request)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_unpacked(source, sum(info.file_size for info in archive.infolist()))
            variables = {
                info.filename.removesuffix(".npy"): _npy(
                    source, info.filename, archive.open(info), info.file_size
                )
                for info in archive.infolist()
            }
        if {"format", "shape", "data"} <= variables.keys():
            limits.check_shape(source, int(variables["shape"][0]), int(variables["shape"][1]))
            variables = {"X": sparse.load_npz(io.BytesIO(content))}
            if hasattr(variables["X"], "check_format"):
                variables["X"].check_format(full_check=True)
        for name in [name.removesuffix("_indptr") for name in variables if name.endswith("_indptr")]:
            *parts, shape = (variables.pop(f"{name}_{part}") for part in SPARSE_PARTS)
            limits.check_shape(source, int(shape[0]), int(shape[1]))
            variables[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
            variables[name].check_format(full_check=True)
    except InputError:
        raise
    except Exception as error:  # zipfile and NumPy fail in many ways on damaged bytes
        raise InputError(f"{source}: is damaged, or is no NPZ file of plain arrays ({error}).") from error
    return _table(source, variables, request)


def _npy(source: str, name: str, member: IO[bytes], size: int) -> Any:
    with member:
        newer = np.lib.format.read_magic(member) != (1, 0)
        read_header = np.lib.format.read_array_header_2_0 if newer else np.lib.format.read_array_header_1_0
        shape, _, dtype = read_header(member)
        if math.prod(shape) * dtype.itemsize > size and not dtype.hasobject:
            raise InputError(f"{source}: {name} declares the shape {shape}, but holds fewer values.")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _table(source: str, variables: dict[str, Any], request: Request) -> Table:
    """`labels` may name a variable. Given a count or names of columns, the features' matrix holds them."""
    label_name = _named(variables, LABEL_NAMES)
    if is_named := len(request.label_columns) == 1 and _named(variables, request.label_columns):
        label_name = is_named
    others = [name for name, value in variables.items() if name != label_name and _is_matrix(value)]
    feature_name = _named(others, FEATURE_NAMES) or _named(variables, FEATURE_NAMES)
    if request.holds_only_labels:
        feature_name, label_name = label_name or feature_name, None
    if feature_name is None and len(others) != 1:
        found = listing(variables) or "nothing"
        raise InputError(f"{source}: needs features named X, data or features, but holds {found}.")
    feature_name = feature_name or others[0]
    X = _matrix(source, feature_name, variables)
    table = Table(source, numbered(range(X.shape[1]), Column), X, numbering=range(X.shape[1]))
    key = "label_names" if request.holds_only_labels else "feature_names"
    if names := _names(source, variables, key, None if request.holds_only_labels else X.shape[1]):
        table.columns, table.numbering = [Column(name) for name in names], None
    if label_name is not None and request.wants_labels:
        Y = _matrix(source, label_name, variables)
        if Y.shape[1] == X.shape[0] and (Y.shape[0] != X.shape[0] or _named([label_name], LABELS_BY_ROWS)):
            Y = Y.T
        if Y.shape[0] != X.shape[0]:
            raise InputError(
                f"{source}: {feature_name} has {X.shape[0]} rows, but {label_name} has shape {Y.shape}."
            )
        table.label_matrix, table.labels = Y, list(request.label_columns) if is_named else None
        table.label_names = _names(source, variables, "label_names", Y.shape[1])
    if unused := _named(variables, ("test_data", "x_test")):
        table.notices.append(f"{source}: read {feature_name} and {label_name}; {unused} is not used.")
    return table


def _named(variables: Collection[str], options: tuple[str, ...]) -> str | None:
    """By its whole name, or by its name within a struct."""
    for option in map(str.lower, options):
        for name in sorted(variables, key=lambda name: name.count(".")):
            if option in (name.lower(), name.lower().rpartition(".")[2]):
                return name
    return None


def _is_matrix(value: Any) -> bool:
    return bool(value.ndim == 2 and value.dtype.kind in "biuf")


def _matrix(source: str, name: str, variables: dict[str, Any]) -> Any:
    matrix = variables[name]
    if not _is_matrix(matrix):
        raise InputError(
            f"{source}: {name} must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}."
        )
    limits.check_shape(source, *matrix.shape)
    with np.errstate(invalid="ignore"):
        return (
            sparse.csr_array(matrix, dtype=np.float64)
            if sparse.issparse(matrix)
            else matrix.astype(np.float64)
        )


def _names(source: str, variables: dict[str, Any], kind: str, count: int | None) -> list[str] | None:
    if (key := _named(variables, (kind,))) is None:
        return None
    names = (
        []
        if sparse.issparse(variables[key])
        else ["".join(map(str, np.ravel(name))).strip() for name in np.ravel(variables[key])]
    )
    if count is not None and (len(set(names)) != count or len(names) != count):
        raise InputError(f"{source}: {key} must hold {count} distinct names.")
    return names
