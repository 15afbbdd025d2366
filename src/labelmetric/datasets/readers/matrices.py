"""MATLAB and NPZ files, which hold named arrays."""

import io
import math
import zipfile
from typing import IO, Any

import numpy as np
from scipy import sparse

from labelmetric.datasets import limits
from labelmetric.datasets.readers.matlab import matlab_variables
from labelmetric.datasets.readers.table import Variables
from labelmetric.errors import InputError

SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def read_matlab(source: str, content: bytes) -> Variables:
    return Variables(source, matlab_variables(source, content))


def read_npz(source: str, content: bytes) -> Variables:
    """Named arrays; or one matrix, as `numpy.save` or `scipy.sparse.save_npz` writes it."""
    try:
        return Variables(source, _arrays(source, content))
    except InputError:
        raise
    except Exception as error:  # zipfile and NumPy fail in many ways on damaged bytes
        raise InputError(f"{source}: is damaged, or is no NPZ file of plain arrays ({error}).") from error


def _arrays(source: str, content: bytes) -> dict[str, Any]:
    if content.startswith(b"\x93NUMPY"):
        return {"X": _npy(source, "it", io.BytesIO(content), len(content))}
    arrays = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_unpacked(source, sum(info.file_size for info in archive.infolist()))
        for info in archive.infolist():
            name = info.filename.removesuffix(".npy")
            arrays[name] = _npy(source, info.filename, archive.open(info), info.file_size)
    is_from_scipy = {"format", "shape", "data"} <= arrays.keys()
    if is_from_scipy:
        limits.check_shape(source, int(arrays["shape"][0]), int(arrays["shape"][1]))
        X = sparse.load_npz(io.BytesIO(content))
        if hasattr(X, "check_format"):
            X.check_format(full_check=True)
        return {"X": X}
    # A sparse matrix X may also lie in X_data, X_indices, X_indptr and X_shape.
    sparse_names = [name.removesuffix("_indptr") for name in arrays if name.endswith("_indptr")]
    for name in sparse_names:
        data, indices, indptr, shape = (arrays.pop(f"{name}_{part}") for part in SPARSE_PARTS)
        limits.check_shape(source, int(shape[0]), int(shape[1]))
        arrays[name] = sparse.csr_array((data, indices, indptr), shape=tuple(shape))
        arrays[name].check_format(full_check=True)
    return arrays


def _npy(source: str, name: str, member: IO[bytes], size: int) -> Any:
    with member:
        newer = np.lib.format.read_magic(member) != (1, 0)
        read_header = np.lib.format.read_array_header_2_0 if newer else np.lib.format.read_array_header_1_0
        shape, _, dtype = read_header(member)
        if math.prod(shape) * dtype.itemsize > size and not dtype.hasobject:
            raise InputError(f"{source}: {name} declares the shape {shape}, but holds fewer values.")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
