"""The variables of a MATLAB 7.3 file, which is HDF5 with every matrix transposed."""

import io
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric.datasets import limits


def hdf5_variables(source: str, content: bytes) -> dict[str, Any]:
    """A struct's fields are variables named like `s.X`. Nothing outside the file is read."""
    import h5py

    variables: dict[str, Any] = {}
    unpacked = 0
    is_transposed = content.startswith(b"MATLAB")

    def array(item: Any) -> Any:
        nonlocal unpacked
        if item.external or item.is_virtual:
            raise ValueError(f"{item.name} lies in another file")
        unpacked += item.nbytes
        limits.check_unpacked(source, unpacked)
        values = np.asarray(item[()])
        return values.T if is_transposed else values

    def member(group: Any, name: str) -> Any:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise ValueError(f"{group.name} lacks {name}")
        return array(group[name]).ravel()

    def visit(path: str, item: Any) -> None:
        if path.startswith("#") or "MATLAB_sparse" in item.parent.attrs:
            return
        name = path.replace("/", ".")
        kind = item.attrs.get("MATLAB_class")
        if "MATLAB_sparse" in item.attrs:
            starts = member(item, "jc").astype(np.int64)
            shape = int(item.attrs["MATLAB_sparse"]), len(starts) - 1
            limits.check_shape(source, *shape)
            values = rows = np.empty(0)
            if starts[-1]:  # a matrix of zeros stores neither
                values, rows = member(item, "data"), member(item, "ir")
            variables[name] = sparse.csc_array((values, rows.astype(np.int64), starts), shape=shape)
            variables[name].check_format(full_check=True)
        elif kind == b"cell" and name.endswith("_names"):
            words = (array(item.file[reference]).ravel() for reference in array(item).ravel())
            variables[name] = np.array(["".join(map(chr, codes)) for codes in words])
        elif isinstance(item, h5py.Dataset) and item.dtype.kind in "biuf" and kind != b"char":
            variables[name] = array(item)

    with h5py.File(io.BytesIO(content)) as file:
        file.visititems(visit)
    return variables
