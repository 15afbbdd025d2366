"""Where files lie."""

from pathlib import Path

from labelmetric import storage
from labelmetric._utils.files import checksum
from labelmetric.errors import InputError

DATA_DIR = Path("data")
STORE = "results/store"
EMBEDDED = "embedded:"  # marks a file inside the package, whose location must not enter a digest


def real_path(path: str) -> Path:
    if path.startswith(EMBEDDED):
        return Path(__file__).parents[1] / "datasets" / "embedded" / path.removeprefix(EMBEDDED)
    return Path(path).expanduser()


def received(receipt: Path) -> dict[Path, str]:
    """The files of a download, with the checksums that they had then."""
    return {real_path(path): found for path, found in storage.read(receipt, "sources")["checksums"].items()}


def verified_paths(receipt: Path) -> list[Path]:
    """The files of a download, which must still be what the run was planned for."""
    for path, expected in received(receipt).items():
        if checksum(path) != expected.lower():
            raise InputError(
                f"{path}: does not have the expected checksum; has it changed since the run began?"
            )
    return list(received(receipt))
