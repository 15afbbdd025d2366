"""Tables and reports are made in a folder of ours, and then copied to a place that the user may share.

That place gets a ledger of what we put there. Nothing else in it is ever replaced or deleted.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from labelmetric._utils.files import atomic, require_replaceable, sha256, write_text
from labelmetric.errors import InputError, nearest_name
from labelmetric.migrations.results import is_ours_without_ledger

MANIFEST = "manifest.json"
LEDGER = ".labelmetric-files.json"
REPORT_FILES = ("report.html", "provenance.json")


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


class Destination:
    """A folder that we write to. Its ledger has the checksums that each of our files there may have."""

    def __init__(self, folder: Path) -> None:
        self.folder, file = folder, folder / LEDGER
        try:
            stored = json.loads(file.read_bytes())["files"] if file.is_file() else {}
            # A folder may come from anyone, so its ledger must name nothing outside it.
            self.ledger: dict[str, list[str]] = {
                name: list(checksums)
                for name, checksums in stored.items()
                if not Path(name).is_absolute() and ".." not in Path(name).parts
            }
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{file}: is damaged; move its folder away.") from None

    def our_files(self) -> list[str]:
        return [name for name in self.ledger if (self.folder / name).is_file() and self._is_ours(name)]

    def require_room(self, names: Iterable[str], made: Path | None = None) -> None:
        """`made` has the new files, if they are made already."""

        def loses_nothing(path: Path) -> bool:
            name = path.relative_to(self.folder).as_posix()
            new = made / name if made else None
            is_cut_short = bool(new and new.is_file() and new.read_bytes().startswith(path.read_bytes()))
            return self._is_ours(name) or is_cut_short

        for name in names:
            require_replaceable(self.folder / name, loses_nothing, "as labelmetric wrote it")

    def receive(self, made: Path, files: dict[str, str], keeps: Callable[[str], bool]) -> None:
        """Copy these files, given with their checksums. Our other files here go, unless it `keeps` them."""
        self.require_room(files, made)
        outdated = [name for name in self.our_files() if name not in files and not keeps(name)]
        with ExitStack() as copies:  # none takes its place until all are whole, in case the disk fills up
            for name in files:
                shutil.copyfile(made / name, copies.enter_context(atomic(self.folder / name)))
            self._record({name: [*self._checksums_now(name), new] for name, new in files.items()})
        for name in outdated:
            (self.folder / name).unlink()
            del self.ledger[name]
        self._record({name: [new] for name, new in files.items()})

    def _checksums_now(self, name: str) -> list[str]:
        """So that a file is known whether or not a kill comes before it is replaced."""
        return [sha256(self.folder / name)] if (self.folder / name).is_file() else []

    def _record(self, checksums: dict[str, list[str]]) -> None:
        self.ledger |= checksums
        write_text(self.folder / LEDGER, json.dumps({"format_version": 1, "files": self.ledger}, indent=1))

    def _is_ours(self, name: str) -> bool:
        if name in self.ledger:
            return sha256(self.folder / name) in self.ledger[name]
        return is_ours_without_ledger(self.folder, name, has_listed_scores="scores.csv" in self.ledger)


def _is_asked_for_by_name(name: str) -> bool:
    return name.startswith("pairs/")


def publish(
    made: Path, folder: Path, part: str = "", keeps: Callable[[str], bool] = _is_asked_for_by_name
) -> None:
    """A whole folder takes the place of our earlier files there, but for those that it `keeps`."""
    files = made_files(made, part)
    if not files:
        raise InputError(f"there is no {part}; {nearest_name(part, made_files(made, ''))}")
    with _holding(folder):
        Destination(folder).receive(made, files, lambda name: bool(part) or keeps(name))


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    """Jobs that publish parts of one study may run at once, and share its ledger."""
    require_replaceable(folder / LEDGER, lambda _: True, "a ledger")
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
