"""Notes that say why a stored file has no result, or only part of one.

A job that fails still writes its output, so that the study goes on. The note is the ZIP's comment.
"""

import json
import zipfile
from pathlib import Path
from typing import NamedTuple

from labelmetric._utils.files import atomic
from labelmetric._utils.privacy import without_credentials, without_folders
from labelmetric.errors import InputError
from labelmetric.pipeline.locations import LOGS, job_name


class Note(NamedTuple):
    status: str  # failed, unavailable or skipped
    causes: list[str]
    size: tuple[int, int] = (0, 0)  # the rows and labels that were too many

    def encoded(self) -> bytes:
        causes = list(map(without_folders, self.causes))
        causes = [cause if len(cause) < 900 else f"{cause[:600]} ... {cause[-250:]}" for cause in causes]
        return json.dumps([self.status, causes[:15], self.size], ensure_ascii=False).encode()


def write_note(path: Path, note: Note) -> None:
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.comment = note.encoded()


def read_note(path: Path, only_alone: bool = False) -> Note | None:
    """With `only_alone`, a note beside results does not count."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not archive.comment or (only_alone and archive.namelist()):
                return None
            return Note(*json.loads(archive.comment))
    except (zipfile.BadZipFile, ValueError):
        return Note("failed", [f"{path} is damaged; the next run makes it again."])


def failures(output: str, title: str) -> list[str]:
    """A sentence for each failure that a job's stored file notes."""
    note = read_note(Path(output))
    if not note or note.status != "failed":
        return []
    if read_note(Path(output), only_alone=True):
        return note.causes
    return [f"could not {title}, {fold} (log: {LOGS}/{job_name(output)}.log)" for fold in note.causes]


def cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}."
    return without_credentials(
        str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    )
