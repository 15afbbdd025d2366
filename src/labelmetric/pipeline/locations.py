"""Where data files lie."""

import json
from pathlib import Path

from labelmetric.errors import InputError
from labelmetric.files import checksum

DATA_DIR = Path("data")
EMBEDDED = "embedded:"  # marks a file inside the package, whose location must not enter a digest


def real_path(path: str) -> Path:
    if path.startswith(EMBEDDED):
        return Path(__file__).parents[1] / "datasets" / "embedded" / path.removeprefix(EMBEDDED)
    return Path(path).expanduser()


def verified_paths(receipt: str) -> list[Path]:
    """The files of a download's receipt, which must still be what the run was planned for."""
    checksums = json.loads(Path(receipt).read_text(encoding="utf-8"))["checksums"]
    for path, expected in checksums.items():
        if checksum(real_path(path)) != expected.lower():
            raise InputError(
                f"{path}: does not have the expected checksum; has it changed since the run began?"
            )
    return [real_path(path) for path in checksums]
