"""Where data files lie."""

from pathlib import Path

DATA_DIR = Path("data")
EMBEDDED = "embedded:"  # marks a file inside the package, whose location must not enter a digest


def real_path(path: str) -> Path:
    if path.startswith(EMBEDDED):
        return Path(__file__).parents[1] / "datasets" / "embedded" / path.removeprefix(EMBEDDED)
    return Path(path).expanduser()
