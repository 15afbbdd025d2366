"""Opening a file, packed or not, and handing it to the reader of its format."""

import io
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeAlias

import pandas as pd

from labelmetric.datasets import limits
from labelmetric.datasets.readers.arff import read_arff
from labelmetric.datasets.readers.delimited import read_delimited
from labelmetric.datasets.readers.frames import frame_table, read_parquet
from labelmetric.datasets.readers.matrices import read_matlab, read_npz
from labelmetric.datasets.readers.mldr import read_mldr
from labelmetric.datasets.readers.mulan_xml import read_label_names
from labelmetric.datasets.readers.records import read_fasttext, read_json, read_records
from labelmetric.datasets.readers.svm import read_svm
from labelmetric.datasets.readers.table import FileOptions, Table, Variables
from labelmetric.datasets.readers.text import count_byte, lines_of, read_chunks, require_data
from labelmetric.datasets.readers.workbook import read_workbook
from labelmetric.datasets.sources.archives import packing, unpack
from labelmetric.datasets.sources.sidecars import sidecar_names, xml_beside
from labelmetric.errors import InputError, listing

Origin: TypeAlias = Path | pd.DataFrame | list[dict[str, Any]]
STANDARD_INPUT = Path("-")
DELIMITED = (".csv", ".tsv")
WORKBOOKS = (".xlsx", ".xlsm")
JSON_LINES = (".jsonl", ".ndjson")
JSON = (*JSON_LINES, ".json")
R_DATA = (".rda", ".rdata", ".rds")
NUMPY = (".npz", ".npy")
DATA_SUFFIXES = (".arff", ".csv", ".tsv", ".tab", ".mat", ".npz", ".svm", ".libsvm", ".txt", ".dat")
SIDE_SUFFIXES = (*WORKBOOKS, *JSON, ".npy", ".parquet")  # in an archive, these may only describe the data
PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".zip", ".rar")
DATA_FILE_SUFFIXES = (*DATA_SUFFIXES, *SIDE_SUFFIXES, *R_DATA, *PACKED_SUFFIXES)  # all that `read_file` reads

# How each format starts, for a file whose suffix does not tell.
ARFF_START = re.compile(r"(?:\s*+%.*+)*+\s*+@(relation|attribute)\b", re.I)  # after any comments
SVM_START = re.compile(
    r"""
    (?:\s*+\#.*+)*+ \s*+                        # comments
    (\d++ [ \t]++ \d++ [ \t]++ \d++ [ \t]*+\n)?  # the line with the shape
    [\d, \t\n]*?                                # labels
    (?<![^\s]) \d++:[-+.\d]                     # the first index:value
    """,
    re.X,
)
JSON_START = re.compile(r'\s*+(\[\s*+)?\{\s*+"')  # {" or [{"
FASTTEXT_START = re.compile(
    r"""
      \s*+ __label__[^\s,;]++ ([ \t] | [,;][ ]?__label__)  # the labels stand before the text
    | [^\n\t]*? [ ]__label__\S++ [ ]*+\n                   # or after it
    """,
    re.X,
)
OTHER_FORMATS = {
    "tar": rb".{257}ustar(  )?\0",
    "xz": rb"\xfd7zXZ",
    "7z": rb"7z\xbc\xaf",
    "Zstandard": rb"\(\xb5/\xfd",
    "Arrow": rb"ARROW1",
}


class Content:
    """A file, or an archive's member."""

    def __init__(self, source: str, name: str, data: Path | bytes) -> None:
        self.source = source
        self.suffix = PurePosixPath(name).suffix.lower()
        self.data = data

    def open(self) -> BinaryIO:
        return io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data.open("rb")

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def count_lines(self) -> int:
        with self.open() as stream:
            chunks = iter(partial(stream.read, 2**20), b"")
            return sum(count_byte(chunk, "\n") or count_byte(chunk, "\r") for chunk in chunks)


def origin_name(origin: Origin) -> str:
    if isinstance(origin, Path):
        return "Standard input" if origin == STANDARD_INPUT else str(origin)
    return "The DataFrame" if isinstance(origin, pd.DataFrame) else "The records"


def read_file(origin: Origin, options: FileOptions) -> Iterator[Table] | Variables:
    """One table, or several if `options` asks for blocks and the format can be read in parts."""
    if isinstance(origin, pd.DataFrame):
        return iter([frame_table(origin_name(origin), origin)])
    if isinstance(origin, list):
        return read_records(origin_name(origin), origin, options)
    content, xml = _open(origin)
    source, suffix, start = content.source, content.suffix, content.read(300)
    if suffix == ".mat" or start.startswith((b"MATLAB ", b"\x89HDF")):
        return read_matlab(source, content.read())
    if options.sheet and suffix not in WORKBOOKS:
        raise InputError(f"{source}: is no workbook, so it has no --sheet.")
    if suffix in R_DATA:
        return iter([read_mldr(source, content.read())])
    if suffix in NUMPY:
        return read_npz(source, content.read())
    if suffix in WORKBOOKS:
        return read_workbook(source, content.read(), options)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(source, content.open(), options)
    for kind, pattern in OTHER_FORMATS.items():
        if re.match(pattern, start, re.S):
            raise InputError(f"{source}: is in the {kind} format; unpack it, or save it as CSV.")
    return _read_text(content, xml, options)


def _read_text(content: Content, xml: Content | None, options: FileOptions) -> Iterator[Table] | Variables:
    def chunks() -> Iterator[str]:
        return read_chunks(source, content.open(), options.encoding)

    source, suffix = content.source, content.suffix
    lines = filter(str.strip, lines_of(chunks()))
    start = "".join(f"{line[:10_000]}\n" for line in islice(lines, 500))
    require_data(source, start)
    n_lines = 0 if options.block else content.count_lines()
    if n_lines > limits.MOST_LINES:
        raise InputError(f"{source}: has {n_lines:,} lines, and the limit is {limits.MOST_LINES:,}.")
    is_delimited = suffix in DELIMITED
    if suffix == ".arff" or ARFF_START.match(start):
        table = read_arff(source, lines_of(chunks()))
        if xml and options.reads_xml:  # it wins over a -C in the relation
            table = replace(table, declared_labels=read_label_names(xml.source, xml.read(), options.encoding))
        return iter([table])
    if suffix in (".svm", ".libsvm") or (not is_delimited and SVM_START.match(start[:100_000])):
        return read_svm(source, lines_of(chunks()))
    if suffix in JSON or (not is_delimited and JSON_START.match(start)):
        return read_json(source, chunks, options, is_named_json_lines=suffix in JSON_LINES)
    if not is_delimited and FASTTEXT_START.match(start):
        return read_fasttext(source, chunks, options)
    return read_delimited(source, chunks, options, n_lines)


def _suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2)$", "", path.name.lower())).suffix


def _open(path: Path) -> tuple[Content, Content | None]:
    """The data, and the Mulan XML that goes with it, if any."""
    if path == STANDARD_INPUT:  # it can be read only once, and a reader looks at its start first
        content = sys.stdin.buffer.read(limits.MOST_UNPACKED_BYTES + 1)
        if len(content) > limits.MOST_UNPACKED_BYTES:
            raise InputError(f"Standard input: is over {limits.MOST_UNPACKED_BYTES:,} bytes; give a file.")
        return Content(origin_name(path), "", content), None
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'does not exist'}.")
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: is a spreadsheet of another kind than xlsx; save it as xlsx or CSV.")
    beside = xml_beside(path)
    xml = Content(str(beside), beside.name, beside) if beside else None
    kind = packing(path)
    if kind is None or path.suffix.lower() in (".npz", *WORKBOOKS):
        return Content(str(path), path.name, path), xml
    members = unpack(path, lambda name: name.lower().endswith((*DATA_SUFFIXES, *SIDE_SUFFIXES, ".xml")))
    if kind in ("gzip", "bzip2"):
        name, data = members.popitem()
        return Content(str(path), name, data), xml
    name = _data_member(path, list(members))
    for xml_name in sidecar_names(PurePosixPath(name).name):
        inside = str(PurePosixPath(name).with_name(xml_name))
        if inside in members:
            xml = Content(f"{path}:{inside}", inside, members[inside])
            break
    return Content(f"{path}:{name}", name, members[name]), xml


def _data_member(path: Path, names: list[str]) -> str:
    """The only data file, or the one named like the archive (Mulan packs its splits beside the whole)."""
    files = {name: PurePosixPath(name.lower()) for name in names}
    candidates = [
        name
        for name, file in files.items()
        if file.suffix != ".xml" and not file.stem.startswith(("readme", "licen"))
    ]
    # Each preference narrows the choice, unless it would leave nothing.
    candidates = [name for name in candidates if files[name].stem == path.stem.lower()] or candidates
    candidates = [name for name in candidates if files[name].suffix not in SIDE_SUFFIXES] or candidates
    if len(candidates) != 1:
        raise InputError(
            f"{path}: must hold one data file, "
            f"but holds {listing(candidates) or 'none'}; unpack it and name one."
        )
    return candidates[0]
