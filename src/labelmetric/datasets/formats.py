"""Opening a file, packed or not, and handing it to the reader of its format."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from labelmetric.datasets.archives import packing, unpack
from labelmetric.datasets.readers.arff import read_arff
from labelmetric.datasets.readers.csv import read_csv
from labelmetric.datasets.readers.matrices import read_matlab, read_npz
from labelmetric.datasets.readers.mulan_xml import read_label_names
from labelmetric.datasets.readers.svm import read_svm
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.readers.text import decode
from labelmetric.datasets.sidecars import sidecar_names, xml_beside
from labelmetric.errors import InputError, listing

DATA_SUFFIXES = (".arff", ".csv", ".tsv", ".tab", ".mat", ".npz", ".svm", ".libsvm", ".txt", ".dat")
ARFF_START = re.compile(r"(?:\s*+%.*+)*+\s*+@(relation|attribute)\b", re.I)
SVM_START = re.compile(
    r"(?:\s*+#.*+)*+\s*+(\d++[ \t]++\d++[ \t]++\d++[ \t]*+\n)?[\d, \t\n]*?(?<![^\s])\d++:[-+.\d]"
)
OTHER_FORMATS = {
    "tar": rb".{257}ustar(  )?\0",
    "xz": rb"\xfd7zXZ",
    "7z": rb"7z\xbc\xaf",
    "Zstandard": rb"\(\xb5/\xfd",
    "Parquet": rb"PAR1\x15",
    "HDF5": rb"\x89HDF",
}


class Content(NamedTuple):
    source: str  # how errors name it
    name: str
    data: bytes


def read_table(
    path: Path, labels: int | list[str] | None, find_labels: bool, as_text: Sequence[str] = ()
) -> Table:
    content, xml = _open(path)
    suffix = PurePosixPath(content.name).suffix.lower()
    if suffix == ".mat" or content.data.startswith(b"MATLAB "):
        return read_matlab(content.source, content.data)
    if suffix == ".npz":
        return read_npz(content.source, content.data)
    for kind, mark in OTHER_FORMATS.items():
        if re.match(mark, content.data, re.S):
            raise InputError(f"{content.source}: is in the {kind} format; unpack it, or save it as CSV.")
    source, text = content.source, decode(content.source, content.data)
    del content  # frees the bytes
    if suffix == ".arff" or ARFF_START.match(text):
        table = read_arff(source, text)
        if xml and labels is None and find_labels:
            table.labels = read_label_names(xml.source, xml.data)  # it wins over a -C in the relation
        return table
    if suffix in (".svm", ".libsvm") or (suffix not in (".csv", ".tsv") and SVM_START.match(text[:100_000])):
        return read_svm(source, text)
    return read_csv(source, text, labels, find_labels, as_text)


def readers_for(paths: Sequence[str]) -> list[tuple[str, str]]:
    """The module and name of the code that reads these files; of every reader where a name does not tell."""
    by_suffix: dict[str, list[Callable[..., Any]]] = {
        ".arff": [decode, read_arff],
        ".csv": [decode, read_csv],
        ".tsv": [decode, read_csv],
        ".svm": [decode, read_svm],
        ".mat": [read_matlab],
        ".npz": [read_npz],
        ".xml": [read_label_names],
    }
    every = [reader for readers in by_suffix.values() for reader in readers]
    suffixes = [PurePosixPath(re.sub(r"\.(gz|bz2)$", "", path.lower())).suffix for path in paths]
    return sorted(
        {(one.__module__, one.__name__) for suffix in suffixes for one in by_suffix.get(suffix, every)}
    )


def _open(path: Path) -> tuple[Content, Content | None]:
    """The data, and the Mulan XML that goes with it, if any."""
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'does not exist'}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: is a spreadsheet; save it as CSV.")
    beside = xml_beside(path)
    xml = Content(str(beside), beside.name, beside.read_bytes()) if beside else None
    kind = packing(path)
    if kind is None or path.suffix.lower() == ".npz":
        return Content(str(path), path.name, path.read_bytes()), xml
    members = unpack(path, lambda name: name.lower().endswith((*DATA_SUFFIXES, ".xml")))
    if kind in ("gzip", "bzip2"):
        return Content(str(path), *members.popitem()), xml
    name = _data_member(path, list(members))
    for option in sidecar_names(PurePosixPath(name).name):
        if (inside := str(PurePosixPath(name).with_name(option))) in members:
            xml = Content(f"{path}:{inside}", inside, members[inside])
            break
    return Content(f"{path}:{name}", name, members[name]), xml


def _data_member(path: Path, names: list[str]) -> str:
    """The only data file, or the one named like the archive (Mulan packs its splits beside the whole)."""
    files = {name: PurePosixPath(name.lower()) for name in names}
    options = [
        name
        for name, file in files.items()
        if file.suffix != ".xml" and not file.stem.startswith(("readme", "licen"))
    ]
    if len(options) > 1:
        options = [name for name in options if files[name].stem == path.stem.lower()] or options
    if len(options) != 1:
        raise InputError(
            f"{path}: must hold one data file, "
            f"but holds {listing(options) or 'none'}; unpack it and name one."
        )
    return options[0]
