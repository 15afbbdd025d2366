"""Writing files whole or not at all, and checksums."""

import hashlib
import os
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labelmetric.errors import InputError


def require_replaceable(path: Path, is_ours: Callable[[Path], bool], what: str) -> None:
    """Refuse a place that cannot be written, or that holds a file which we did not write as `what`."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_ours(path))):
        raise InputError(f"{path}: exists, and is not {what}; move it away, or choose another output.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{path}: cannot be written, as its folder is a file or is write-protected.")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds, with the same permissions."""
    target = path.resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    earlier = target.stat() if target.exists() else None
    try:
        if earlier:
            scratch.touch(0o600)  # private from its first byte
        yield scratch
        if earlier:
            with suppress(PermissionError):  # only root may give a file away
                os.chown(scratch, -1, earlier.st_gid)
                os.chown(scratch, earlier.st_uid, -1)
            scratch.chmod(stat.S_IMODE(earlier.st_mode))
        scratch.replace(target)
    except OSError as error:
        if error.errno and str(scratch) in (error.filename or str(scratch), error.filename2):
            error.filename = str(path)  # a full disk names no file by itself
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def checksum(path: Path) -> str:
    """A file's SHA-256; for a folder, that of its visible files."""
    if not path.is_dir():
        return sha256(path)

    def is_visible(file: Path) -> bool:
        return not any(name.startswith(".") for name in file.relative_to(path).parts)

    return folder_checksum(path, (file for file in path.rglob("*") if file.is_file() and is_visible(file)))


def folder_checksum(folder: Path, files: Iterable[Path]) -> str:
    lines = sorted(f"{file.relative_to(folder).as_posix()} {sha256(file)}\n" for file in files)
    return hashlib.sha256("".join(lines).encode()).hexdigest()
