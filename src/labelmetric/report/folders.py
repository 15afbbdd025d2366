"""Tables and reports are made in the store, with a manifest, and then copied to their fixed names."""

import json
import shutil
from collections.abc import Container
from pathlib import Path
from typing import Any

from labelmetric._utils.files import atomic, sha256, write_text
from labelmetric.errors import InputError, nearest_name

MANIFEST = "manifest.json"
# What a study may have, and so what an earlier run of it may have left.
OURS = (
    *("tables/*", "figures/*", "diff.md", "paper.md", "galleries.npz"),
    *("fits.csv", "sensitivity.csv", "convergence.csv", "alternatives.csv"),
)


def seal(folder: Path, about: Any = None) -> None:
    """Write the manifest, which lists the folder's files and keeps `about` for the steps that follow."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): sha256(path) for path in paths}
    write_text(folder / MANIFEST, json.dumps({"format_version": 1, "files": files, "about": about}))


def manifest(folder: Path) -> dict[str, Any]:
    return json.loads((folder / MANIFEST).read_bytes())


def made_files(made: Path, part: str) -> dict[str, str]:
    """Each file's checksum, by name. `part` narrows them to one file or folder, unless it is empty."""
    files = manifest(made)["files"]
    if not part:
        return files
    return {name: checksum for name, checksum in files.items() if name == part or name.startswith(f"{part}/")}


def publish(made: Path, folder: Path, part: str = "") -> None:
    files = made_files(made, part)
    if not files:
        raise InputError(f"there is no {part}; {nearest_name(part, made_files(made, ''))}")
    is_whole_study = not part and "scores.csv" in files
    if is_whole_study:
        _remove_stale(folder, keep=files)
    for name in files:
        with atomic(folder / name) as scratch:
            shutil.copyfile(made / name, scratch)


def _remove_stale(folder: Path, keep: Container[str]) -> None:
    for pattern in OURS:
        for path in folder.glob(pattern):
            if path.is_file() and path.relative_to(folder).as_posix() not in keep:
                path.unlink()
