"""Tables and reports are made in the store, with a manifest, and then copied to their fixed names."""

import json
import shutil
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
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): sha256(path) for path in paths}
    write_text(folder / MANIFEST, json.dumps({"format_version": 1, "files": files, "about": about}))


def manifest(folder: Path) -> dict[str, Any]:
    return json.loads((folder / MANIFEST).read_bytes())


def made_files(made: Path, part: str) -> dict[str, str]:
    files = manifest(made)["files"]
    return {name: found for name, found in files.items() if not part or f"{name}/".startswith(f"{part}/")}


def publish(made: Path, folder: Path, part: str = "") -> None:
    files = made_files(made, part)
    if not files:
        raise InputError(f"there is no {part}; {nearest_name(part, made_files(made, ''))}")
    if not part and "scores.csv" in files:
        for path in (path for pattern in OURS for path in folder.glob(pattern) if path.is_file()):
            if path.relative_to(folder).as_posix() not in files:
                path.unlink()
    for name in files:
        with atomic(folder / name) as scratch:
            shutil.copyfile(made / name, scratch)
