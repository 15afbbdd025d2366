"""Which files and libraries this process has read, each as it was at that moment.

Python tells an audit hook of every file that it opens, and so of every module that it imports.
"""

import os
import sys
import sysconfig
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, NamedTuple

from labelmetric.pipeline.digests import code_digest, content_digest, digest
from labelmetric.pipeline.locations import LOGS, PACKAGE, STORE

OURS = "labelmetric:"  # begins the name of a file of this package, wherever that is installed
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
SYSTEM_FOLDERS = ("/proc", "/sys", "/etc", "/lib", "/usr/lib", "/usr/share")
COMPILED = (".pyc", ".nbi", ".nbc")  # by Python and by numba, from source files that count


class ReadFile(NamedTuple):
    name: str  # from the working folder, if it lies there
    content: str  # its digest; empty if it was looked for in vain
    code: str  # if it is Python, a digest that no comment changes

    @property
    def path(self) -> Path:
        return PACKAGE / self.name.removeprefix(OURS) if self.name.startswith(OURS) else Path(self.name)

    def is_unchanged(self) -> bool:
        return content_digest(self.path) == self.content or "" != self.code == code_digest(self.path)


class Library(NamedTuple):
    name: str  # under which it is imported
    version: str
    folder: str  # where it is installed; empty for wherever this process finds it

    def is_unchanged(self) -> bool:
        folders = [self.folder] if self.folder else sys.path
        found = (installed_versions(folder).get(self.name) for folder in folders)
        return next(filter(None, found), None) == self.version


@cache
def installed_versions(folder: str) -> dict[str, str]:
    """By the name under which a library is imported."""
    versions: dict[str, str] = {}
    libraries = metadata.distributions(path=[folder]) if Path(folder).name in LIBRARY_FOLDERS else ()
    for library in sorted(libraries, key=lambda library: str(library.name)):
        listed = [line for line in (library.read_text("RECORD") or "").splitlines() if "=" in line]
        version = str(library.version)
        if library.read_text("direct_url.json"):  # from a folder or from git, where edits keep the number
            version += "+" + digest([line for line in listed if ".py," in line or ".so," in line])
        names = {line.partition("/")[0].partition(".")[0] for line in listed}
        for name in filter(str.isidentifier, names | set((library.read_text("top_level.txt") or "").split())):
            versions[name] = f"{versions.get(name, '')} {version}".strip()
    return versions


class Reads:
    def __init__(self) -> None:
        self.folder = Path.cwd()
        self.files: dict[Path, ReadFile] = {}
        self.libraries: set[Library] = set()
        self._written: set[Path] = set()
        self._listed: set[Path] = set()
        self._thread = threading.local()
        user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        outside = [*SYSTEM_FOLDERS, str(user_cache), sysconfig.get_path("stdlib")]
        ignored = [folder for folder in outside if not self.folder.is_relative_to(folder)]
        self._ignored = tuple(f"{folder}/" for folder in (*ignored, self.folder / STORE, self.folder / LOGS))

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "import", "os.listdir", "os.scandir", "os.rename", "sqlite3.connect"):
            return
        name = arguments[1] if event in ("import", "os.rename") else arguments[0]
        if not isinstance(name, str | bytes | os.PathLike) or getattr(self._thread, "is_noting", False):
            return
        path = Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100  # a link keeps its own name
        self._thread.is_noting = True  # as noting a file opens it too
        try:
            if event == "os.rename" or (
                event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
            ):
                self._note_written(path)
            elif path.parent.name == "__pycache__" and path.suffix == ".pyc":
                self._note_compiled(path)
            elif event in ("os.listdir", "os.scandir"):
                self._listed.add(path)
                self.note(path)
            elif path.suffix not in COMPILED and not path.is_dir():
                self.note(path)
        finally:
            self._thread.is_noting = False

    def _note_written(self, path: Path) -> None:
        """What a job makes itself is no input of it."""
        if path not in self.files or not self.files[path].content:
            self.files.pop(path, None)
            self._written.add(path)

    def _note_compiled(self, path: Path) -> None:
        with suppress(ValueError):
            path = Path(source_from_cache(str(path)))
        self.note(path)
        if path in self.files and not path.is_relative_to(PACKAGE):
            # Python would miss an edit that keeps the size and the second. Refused this, it reads the source.
            raise FileNotFoundError(path)

    def note(self, path: Path) -> None:
        if path in self.files or path in self._written:
            return
        if path.is_relative_to(PACKAGE):
            name = OURS + path.relative_to(PACKAGE).as_posix()
        elif self._note_library(path) or f"{path}/".startswith(self._ignored):
            return
        else:
            name = str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)
        self.files[path] = ReadFile(name, content_digest(path), code_digest(path))

    def _note_library(self, path: Path) -> bool:
        """Whether the file belongs to an installed library, which counts by its version."""
        for at, part in enumerate(path.parts[:-1], start=1):
            if part in LIBRARY_FOLDERS:
                folder, name = str(Path(*path.parts[:at])), path.parts[at].partition(".")[0]
                if version := installed_versions(folder).get(name):
                    self.libraries.add(Library(name, version, folder))
                return bool(version) or path.suffix != ".py"  # a module that was copied there is the user's
        return False

    def so_far(self) -> list[ReadFile]:
        """Without temporary files that are gone, and the folders that Python lists to find modules."""
        searched = {Path(entry).absolute() for entry in sys.path}
        searched |= {folder for folder in self._listed if self._holds_modules(folder)}
        return sorted(
            file
            for path, file in list(self.files.items())
            if path not in searched and not (file.content and self._was_temporary(path))
        )

    def _holds_modules(self, folder: Path) -> bool:
        return folder.is_relative_to(PACKAGE) or str(folder) in sys.path_importer_cache

    def _was_temporary(self, path: Path) -> bool:
        is_outside = not path.is_relative_to(self.folder)
        return is_outside and path.is_relative_to(tempfile.gettempdir()) and not path.exists()


@cache
def watched() -> Reads:
    """The first call begins the watch, for this process and those that it forks."""
    reads = Reads()
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "labelmetric":
            reads.note(Path(str(module.__file__)))
    sys.addaudithook(reads.on_event)
    return reads


def files_so_far() -> list[ReadFile]:
    """None, unless this process is watched."""
    return watched().so_far() if watched.cache_info().currsize else []
