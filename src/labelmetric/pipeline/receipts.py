"""A download's receipt lists a data set's files, with the checksums that they had then."""

from pathlib import Path

from labelmetric import storage
from labelmetric._utils.files import checksum
from labelmetric.errors import InputError
from labelmetric.pipeline.locations import real_path


def received(receipt: Path) -> dict[Path, str]:
    return {real_path(path): found for path, found in storage.read(receipt, "sources")["checksums"].items()}


def changed_files(receipt: Path) -> list[Path]:
    files = received(receipt).items()
    return [path for path, expected in files if not path.exists() or checksum(path) != expected.lower()]


def verified_paths(receipt: Path) -> list[Path]:
    """The files of a download, which must still be what the run was planned for."""
    if changed := changed_files(receipt):
        raise InputError(
            f"{changed[0]}: does not have the expected checksum; has it changed since the run began?"
        )
    return list(received(receipt))
