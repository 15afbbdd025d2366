"""The one stored format: a versioned ZIP of JSON and NumPy arrays. Reading it runs no code."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.files import atomic
from labelmetric.errors import InputError
from labelmetric.migrations.store import upgraded

FORMAT_VERSION = 5  # docs/results.md says what each added
CONTENTS = "contents.json"


def write(path: Path, kind: str, content: Any, comment: bytes = b"") -> None:
    """Store nested dicts and lists of plain values, arrays and sparse matrices."""
    with (
        atomic(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):

        def encode(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if sparse.issparse(value):
                csr = sparse.csr_array(value)
                return {"$csr": [csr.data, csr.indices, csr.indptr], "shape": csr.shape}
            if isinstance(value, np.ndarray):
                name = f"array{len(archive.namelist())}.npy"
                with archive.open(name, "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, value, allow_pickle=False)
                return {"$array": name}
            raise TypeError(f"a {type(value).__name__} cannot be stored")

        archive.comment = comment
        document = {"kind": kind, "format_version": FORMAT_VERSION, "content": content}
        archive.writestr(CONTENTS, json.dumps(document, default=encode))


def holds(path: Path, kind: str) -> bool:
    """Whether it is a stored file of this kind. Only its start is read."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(CONTENTS) as contents:
            return contents.read(100).startswith(json.dumps({"kind": kind}).encode().removesuffix(b"}"))
    except (zipfile.BadZipFile, zlib.error, KeyError):
        return False


def read(path: Path, kind: str) -> Any:
    """The content of a stored file of the given kind, in today's form."""
    return read_versioned(path, kind)[0]


def read_versioned(path: Path, kind: str) -> tuple[Any, int]:
    """With its format version."""
    try:
        with zipfile.ZipFile(path) as archive:

            def decode(value: dict[str, Any]) -> Any:
                if "$array" in value:
                    with archive.open(value["$array"]) as member:
                        return np.lib.format.read_array(member, allow_pickle=False)
                if "$csr" in value:
                    matrix = sparse.csr_array(tuple(value["$csr"]), shape=tuple(value["shape"]))
                    matrix.check_format(full_check=True)
                    return matrix
                return value

            text = archive.read(CONTENTS)
            header = json.loads(text)
            if header["kind"] != kind:
                raise InputError(f"{path}: holds {header['kind']}, not {kind}.")
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: has format version {header['format_version']}; upgrade labelmetric to read it."
                )
            content = json.loads(text, object_hook=decode)["content"]
            return upgraded(kind, content), header["format_version"]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: is not a labelmetric {kind} file, or is damaged ({error}).") from error
