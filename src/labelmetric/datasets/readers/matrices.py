"""MATLAB and NPZ files: named matrices, of which one holds the features and one the labels."""

import io
import math
import zipfile
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric.datasets import limits
from labelmetric.datasets.readers.matlab import matlab_variables
from labelmetric.datasets.readers.table import Column, Table, numbered_columns
from labelmetric.errors import InputError, listing

FEATURE_NAMES = ("x", "data", "features", "train_data", "x_train")
LABEL_NAMES = ("y", "target", "targets", "labels", "label", "train_target", "y_train")
LABELS_BY_ROWS = ("target", "targets", "train_target")  # Zhang's layout, which settles a square matrix
SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def read_matlab(source: str, content: bytes) -> Table:
    return _table(source, matlab_variables(source, content))


def read_npz(source: str, content: bytes) -> Table:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(info.file_size for info in archive.infolist()) > limits.MOST_UNPACKED_BYTES:
                raise InputError(
                    f"{source}: unpacks to more than the limit of {limits.MOST_UNPACKED_BYTES:,} bytes."
                )
            variables = {
                name.removesuffix(".npy"): _npy(source, archive, name) for name in archive.namelist()
            }
        for name in [name.removesuffix("_indptr") for name in variables if name.endswith("_indptr")]:
            *parts, shape = (variables.pop(f"{name}_{part}") for part in SPARSE_PARTS)
            limits.check_shape(source, int(shape[0]), int(shape[1]))
            variables[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
            variables[name].check_format(full_check=True)
    except InputError:
        raise
    except Exception as error:  # zipfile and NumPy fail in many ways on damaged bytes
        raise InputError(f"{source}: is damaged, or is no NPZ file of plain arrays ({error}).") from error
    return _table(source, variables)


def _npy(source: str, archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        newer = np.lib.format.read_magic(member) != (1, 0)
        read_header = np.lib.format.read_array_header_2_0 if newer else np.lib.format.read_array_header_1_0
        shape, _, dtype = read_header(member)
        if math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size and not dtype.hasobject:
            raise InputError(f"{source}: {name} declares the shape {shape}, but holds fewer values.")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _table(source: str, variables: dict[str, Any]) -> Table:
    feature_name, label_name = _named(variables, FEATURE_NAMES), _named(variables, LABEL_NAMES)
    if feature_name is None:
        found = listing(variables) or "nothing"
        raise InputError(f"{source}: needs features named X, data or features, but holds {found}.")
    X = _matrix(source, feature_name, variables)
    names = _names(source, variables, "feature_names", X.shape[1])
    table = Table(source, [Column(name) for name in names] if names else numbered_columns(X.shape[1]), X)
    if label_name is not None:
        Y = _matrix(source, label_name, variables)
        if Y.shape[1] == X.shape[0] and (Y.shape[0] != X.shape[0] or label_name.lower() in LABELS_BY_ROWS):
            Y = Y.T
        if Y.shape[0] != X.shape[0]:
            raise InputError(
                f"{source}: {feature_name} has {X.shape[0]} rows, but {label_name} has shape {Y.shape}."
            )
        table.label_matrix = Y
        table.label_names = _names(source, variables, "label_names", Y.shape[1])
    if unused := _named(variables, ("test_data", "x_test")):
        table.notices.append(f"{source}: read {feature_name} and {label_name}; {unused} is not used.")
    return table


def _named(variables: Collection[str], options: tuple[str, ...]) -> str | None:
    return next((name for option in options for name in variables if name.lower() == option), None)


def _matrix(source: str, name: str, variables: dict[str, Any]) -> Any:
    matrix = variables[name]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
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


def _names(source: str, variables: dict[str, Any], key: str, count: int) -> list[str] | None:
    if key not in variables:
        return None
    names = (
        []
        if sparse.issparse(variables[key])
        else ["".join(map(str, np.ravel(name))).strip() for name in np.ravel(variables[key])]
    )
    if len(set(names)) != count or len(names) != count:
        raise InputError(f"{source}: {key} must hold {count} distinct names.")
    return names
