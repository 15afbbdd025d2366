"""What a run must make again although it exists, and letting a killed run resume with no flags."""

import fcntl
import socket
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from labelmetric._utils.files import checksum, sha256
from labelmetric.pipeline.locations import real_path, received
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.specs import DownloadSpec, Limits
from labelmetric.report.folders import made_files

STATE = Path(".snakemake")


def is_copy(made: Path, folder: Path, part: str = "") -> bool:
    """Whether `folder` has the files that were made, or those of one part, unchanged."""
    try:
        return all(sha256(folder / name) == found for name, found in made_files(made, part).items())
    except (OSError, ValueError):
        return False


def is_stale(job: Any, step: str) -> bool:
    """Whether the output of Snakemake's job is damaged or changed, or has a note that may no longer hold."""
    output = Path(job.output[0])
    if made := job.input.get("made"):  # it publishes a folder of the store
        part = job.params.get("part", "")
        return not is_copy(Path(made), output.parents[part.count("/")], part)
    if not output.exists():
        return False
    if output.is_dir():
        return not is_copy(output, output)
    if note := read_note(output):
        if note.status != "skipped":
            return True
        return not Limits.model_validate_json(job.params.skip).exclude(*note.size)
    return step == "download" and _files_differ(output, DownloadSpec.model_validate_json(job.params.spec))


def _files_differ(receipt: Path, spec: DownloadSpec) -> bool:
    """Whether the files have moved or changed since they were received."""
    files = received(receipt)
    has_moved = not spec.embedded and list(files) != list(map(real_path, spec.files))
    return has_moved or any(path.is_file() and checksum(path) != found for path, found in files.items())


def is_unusable(path: Path, step: str) -> bool:
    """Whether a job that reads this output of a step needs it made again first."""
    if step == "fetch_model":  # the cache may have been cleared since
        return True
    return _is_damaged(path) or (step == "download" and _lacks_files(path))


def _is_damaged(path: Path) -> bool:
    """Anywhere within a stored file. That takes reading it, so it is asked only of what a job will read."""
    if path.suffix != ".npz" or not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is not None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        return True


def _lacks_files(receipt: Path) -> bool:
    return receipt.exists() and not read_note(receipt) and not all(map(Path.exists, received(receipt)))


def claim_folder(is_ours: Callable[[str], bool]) -> IO[str] | None:
    """Hold the folder until the returned file is closed, and drop the locks that a killed run of ours left.

    The system frees our lock when its holder dies, unlike Snakemake's. Another host's run is left to
    Snakemake to refuse.
    """
    claim = (STATE / "labelmetric.lock").open("a+")
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:  # a run is alive, or the file system has no locks
        claim.close()
        return None
    claim.seek(0)
    host, last_host = socket.gethostname(), claim.read()
    locks = [lock for lock in STATE.glob("locks/*") if any(map(is_ours, lock.read_text().splitlines()))]
    if last_host == host or not locks:
        for lock in locks:
            lock.unlink()
        claim.truncate(0)
        claim.write(host)
        claim.flush()
    return claim
