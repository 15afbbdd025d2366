"""The variables of a MATLAB file, through SciPy, after checks that SciPy leaves out."""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
from scipy import sparse

from labelmetric.datasets import limits
from labelmetric.datasets.readers.text import is_web_page
from labelmetric.errors import InputError

HEADER_BYTES = 128
MATRIX, COMPRESSED = 14, 15
NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
CELL, STRUCT, CHAR, SPARSE, LAST_NUMERIC = 1, 2, 4, 5, 15  # classes of arrays
COMPLEX_FLAG = 0x800


def matlab_variables(source: str, content: bytes) -> dict[str, Any]:
    if is_web_page(content):
        raise InputError(f"{source}: is an HTML page, not data; download the raw file.")
    try:
        if content.startswith((b"MATLAB 7.3", b"\x89HDF")):
            return hdf5_variables(source, content)
        with warnings.catch_warnings(action="error"):
            plain = io.BytesIO(content if _is_version_4(content) else _checked(source, content))
            for _, shape, kind in scipy.io.whosmat(plain):
                if len(shape) == 2:
                    is_dense = kind not in ("sparse", "logical")
                    limits.check_shape(source, max(shape), min(shape), stored_dense=is_dense)
            variables = dict(_flattened(scipy.io.loadmat(plain, spmatrix=False)))
        for value in variables.values():
            if sparse.issparse(value) and value.format == "csc":
                value.check_format(full_check=True)
    except InputError:
        raise
    except Exception as error:  # SciPy fails in many ways on damaged bytes
        raise InputError(f"{source}: is damaged, cut off or no MATLAB file ({error}).") from error
    return variables


def _is_version_4(content: bytes) -> bool:
    """It has no header, and starts with a small number where the later versions have text."""
    return 0 in content[:4]


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields are variables named like `s.X`."""
    for name, value in variables.items():
        if name.startswith("__"):
            continue
        if value.dtype.names and value.size == 1:
            yield from _flattened({key: value.flat[0][key] for key in value.dtype.names}, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _checked(source: str, content: bytes) -> bytes:
    """The file uncompressed, within the size limit, and with only variables that are safe to parse."""
    order = {b"IM": "<", b"MI": ">"}.get(content[HEADER_BYTES - 2 : HEADER_BYTES])
    if order is None:
        raise ValueError("no header of a MATLAB file")
    parts, room = [content[:HEADER_BYTES]], limits.MOST_UNPACKED_BYTES
    for kind, body in _elements(memoryview(content)[HEADER_BYTES:], order):
        if kind == COMPRESSED:
            inflater = zlib.decompressobj()
            inflated = inflater.decompress(body, room + 1)
            room -= len(inflated)
            limits.check_unpacked(source, limits.MOST_UNPACKED_BYTES - room)
            if not inflater.eof:
                raise ValueError("a compressed variable ends early")
            ((kind, body),) = _elements(memoryview(inflated), order)
        if _is_plain_matrix(kind, body, order):
            parts += [struct.pack(f"{order}II", kind, len(body)), bytes(body)]
    return b"".join(parts)


def _elements(stream: memoryview, order: str) -> list[tuple[int, memoryview]]:
    """The type and body of each. An element is a tag of eight bytes and a body, padded to eight bytes."""
    elements, at = [], 0
    while at < len(stream):
        kind, size = struct.unpack_from(f"{order}II", stream, at)
        padding = 0 if kind == COMPRESSED else -size % 8
        start, step = 8, 8 + size + padding
        if kind >> 16:  # a small element shares its eight bytes with its tag
            kind, size, start, step = kind & 0xFFFF, kind >> 16, 4, 8
        if at + start + size > len(stream) or start + size > step:
            raise ValueError("a variable ends early")
        elements.append((kind, stream[at + start : at + start + size]))
        at += step
    return elements


def _is_plain_matrix(kind: int, body: memoryview, order: str) -> bool:
    """Whether it holds real numbers, text, or cells or a struct of those.

    SciPy crashes on unknown element types.
    """
    if kind != MATRIX:
        raise ValueError(f"an element has the type {kind}")
    if not body:
        return True
    (_, flags), (_, dimensions), _, *data = _elements(body, order)
    (flag,) = struct.unpack_from(f"{order}I", flags)
    array_class = flag & 0xFF
    cells = math.prod(struct.unpack(f"{order}{len(dimensions) // 4}i", dimensions))
    if len(flags) != 8 or len(dimensions) < 8:
        raise ValueError("a variable's header is wrong")
    if array_class == CELL:
        return cells == len(data) and all(_is_plain_matrix(*element, order) for element in data)
    if array_class == STRUCT:
        (_, length), (_, names), *fields = data
        is_whole = len(names) == len(fields) * struct.unpack(f"{order}i", length)[0]
        return cells == 1 and is_whole and all(_is_plain_matrix(*element, order) for element in fields)
    if flag & COMPLEX_FLAG or not CHAR <= array_class <= LAST_NUMERIC:
        return False
    if len(data) != (3 if array_class == SPARSE else 1) or any(kind not in NUMBER_TYPES for kind, _ in data):
        raise ValueError("a variable's contents do not fit its class")
    if array_class != SPARSE and not 0 <= cells <= len(data[0][1]):
        raise ValueError("a variable declares more values than it holds")
    return True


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
