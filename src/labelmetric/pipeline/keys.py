"""A result's key says what it was made from. It lies beside the result, and tells when that is out of date.

A key takes in those of the job's inputs, so it can be checked alone. A result with a failure in it has none.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from labelmetric._utils.files import write_text
from labelmetric.pipeline.locations import STORE, job_name
from labelmetric.pipeline.reads import Library, ReadFile

FORMAT_VERSION = 1


def key_file(output: str) -> Path:
    return Path(STORE, f"{job_name(output)}.key.json")


@dataclass
class Key:
    digest: str  # of the job's settings, and of those of all jobs before it
    settings: dict[str, Any]  # its own, for a person to read
    files: set[ReadFile] = field(default_factory=set)
    libraries: set[Library] = field(default_factory=set)

    def take_in(self, other: "Key") -> None:
        self.files |= other.files
        self.libraries |= other.libraries

    def write(self, output: str) -> None:
        content = {"format_version": FORMAT_VERSION} | asdict(self)
        write_text(key_file(output), json.dumps(content, default=sorted))


def read_key(output: str) -> Key | None:
    try:
        stored = json.loads(key_file(output).read_bytes())
    except (OSError, ValueError):
        return None
    if stored["format_version"] != FORMAT_VERSION:
        return None
    files = {ReadFile(*file) for file in stored["files"]}
    libraries = {Library(*library) for library in stored["libraries"]}
    return Key(stored["digest"], stored["settings"], files, libraries)


class KeyCheck:
    """Compares keys with the files and libraries as they are now. Each file is read once."""

    def __init__(self) -> None:
        self._is_unchanged = cache(ReadFile.is_unchanged)
        self._is_installed = cache(Library.is_unchanged)

    def change_since(self, key: Key) -> str:
        """The first thing that has changed, in words; empty if none has."""
        for library in sorted(key.libraries):
            if not self._is_installed(library):
                return f"the library {library.name} has changed"
        changed = (file.name for file in sorted(key.files) if not self._is_unchanged(file))
        return next((f"{name} has changed" for name in changed), "")
