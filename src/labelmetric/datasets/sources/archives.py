"""Unpacking gzip, bzip2, zip and rar. Members are read into memory, so that no archive writes a file."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from labelmetric.datasets import limits
from labelmetric.errors import InputError

CHUNK = 2**22
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
BZIP2_BLOCK_MARKS = (b"1AY&SY", b"\x17rE8P\x90")  # of a block, and of the end of an empty stream


class ArchiveMember(NamedTuple):
    name: str
    declared_size: int
    read: Callable[[], Iterable[bytes]]


def packing(path: Path) -> str | None:
    """The kind of archive, by the file's first bytes; None if it is none."""
    with path.open("rb") as stream:
        start = stream.read(10)
    if start.startswith(b"BZh") and start[4:] in BZIP2_BLOCK_MARKS:
        return "bzip2"
    marks = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"Rar!\x1a\x07": "rar"}
    return next((kind for mark, kind in marks.items() if start.startswith(mark)), None)


def unpack(path: Path, wanted: Callable[[str], bool] = lambda name: True) -> dict[str, bytes]:
    """The wanted members by their paths in the archive, less hidden files."""
    kind = packing(path)
    members: dict[str, bytes] = {}
    room = limits.MOST_UNPACKED_BYTES
    too_large = f"{path}: unpacks to more than the limit of {room:,} bytes; unpack it yourself."
    try:
        for count, (name, size, read) in enumerate(_members(path, kind)):
            if count >= limits.MOST_MEMBERS:
                raise InputError(f"{path}: has more than the limit of {limits.MOST_MEMBERS:,} members.")
            member = PurePosixPath(name.replace("\\", "/"))
            if kind in ("zip", "rar") and (member.name.startswith(".") or not wanted(member.name)):
                continue
            if size > room:
                raise InputError(too_large)
            content = io.BytesIO()
            for chunk in read():
                room -= len(chunk)
                if room < 0:
                    raise InputError(too_large)
                content.write(chunk)
            members[str(member)] = content.getvalue()
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path}: the {kind} archive is damaged or cut off ({error}).") from error
    return members


def _members(path: Path, kind: str | None) -> Iterator[ArchiveMember]:
    if kind == "zip":
        return _zip_members(path)
    return _rar_members(path) if kind == "rar" else _stream(path, kind)


def _stream(path: Path, kind: str | None) -> Iterator[ArchiveMember]:
    name = path.stem if path.suffix.lower() in (".gz", ".gzip", ".bz2") else path.name
    with gzip.open(path) if kind == "gzip" else bz2.open(path) as stream:
        yield ArchiveMember(name, 0, lambda: iter(partial(stream.read, CHUNK), b""))


def _zip_members(path: Path) -> Iterator[ArchiveMember]:
    with zipfile.ZipFile(path) as archive:

        def read(info: zipfile.ZipInfo) -> Iterator[bytes]:
            with archive.open(info) as stream:
                yield from iter(partial(stream.read, CHUNK), b"")

        for info in archive.infolist():
            if not info.filename.endswith("/"):
                yield ArchiveMember(info.filename, info.file_size, partial(read, info))


def _rar_members(path: Path) -> Iterator[ArchiveMember]:
    try:
        import libarchive
    except (OSError, AttributeError, TypeError) as error:
        raise InputError(
            f"{path}: reading rar needs the system library libarchive; or unpack it yourself."
        ) from error
    try:
        with libarchive.file_reader(str(path)) as archive:
            for entry in archive:
                if entry.isfile:
                    read = partial(_rar_blocks, entry, libarchive.ArchiveError)
                    yield ArchiveMember(str(entry.pathname), entry.size or 0, read)
    except libarchive.ArchiveError as error:
        raise ValueError(error.msg) from error


def _rar_blocks(entry: Any, failure: type[Exception]) -> Iterator[bytes]:
    try:
        yield from entry.get_blocks(CHUNK)
    except failure as error:
        raise ValueError(getattr(error, "msg", error)) from error
