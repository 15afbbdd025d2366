"""Doing one job in a process of its own, so that a crash costs only that job's cells."""

import logging
import multiprocessing
import os
import resource
import socket
import sys
import threading
import time
from datetime import timedelta
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from labelmetric._utils.files import write_text
from labelmetric._utils.privacy import without_folders
from labelmetric.pipeline.digests import LENGTH, content_digest
from labelmetric.pipeline.keys import Key, key_file, read_key
from labelmetric.pipeline.notes import Note, cause, failures, read_note, write_note
from labelmetric.pipeline.reads import ReadFile, watched
from labelmetric.pipeline.steps import call
from labelmetric.pipeline.task import Ending, Task

log = logging.getLogger("labelmetric")
STANDARD_OUTPUT, STANDARD_ERROR = 1, 2
INDISPENSABLE = ("receipt", "model", "data", "folds")  # if such an input has no result, neither has the job
GIT_BLOB_LENGTH = 40


def work(task: Task, caller: socket.socket | None = None) -> Ending:
    """The job is given up if the `caller` hangs up."""
    output = Path(task.output)
    try:
        key_file(task.output).unlink(missing_ok=True)
        for path in task.paths(INDISPENSABLE):
            if note := read_note(Path(path)):
                write_note(output, note)
                return Ending([])
        why, was_killed = _attempt(task, caller)
        if not why:
            return Ending(failures(task.output, task.title) if output.suffix == ".npz" else [])
        failure = f"could not {task.title}: {why} (log: {task.log})"
        if output.suffix != ".npz" or (was_killed and task.is_retried):  # only a stored file can be a note
            return Ending([failure], stops=True)
        write_note(output, Note("failed", [failure]))
        return Ending([failure])
    except OSError as error:
        return Ending([f"could not {task.title}: {cause(error)}"], stops=True)


def _attempt(task: Task, caller: socket.socket | None) -> tuple[str, bool]:
    """Why the step failed, if it did, and whether a signal ended it."""
    log_file, began = Path(task.log), time.perf_counter()
    write_text(log_file, f"{task.title}\n")
    answers, answer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_run_step, args=(task, answer))
    child.start()
    if caller:
        threading.Thread(target=_kill_on_hang_up, args=(caller, child), daemon=True).start()
    child.join()
    megabytes = _write_usage(log_file.with_suffix(".tsv"), time.perf_counter() - began)
    # People attach logs to bug reports.
    write_text(log_file, without_folders(log_file.read_text(encoding="utf-8", errors="replace")))
    if answers.poll():
        return answers.recv(), False
    if child.exitcode and child.exitcode < 0:
        return f"signal {-child.exitcode} killed it, after it had used {megabytes} MB.", True
    return f"it ended its process, with the status {child.exitcode}.", False


def _kill_on_hang_up(caller: socket.socket, child: BaseProcess) -> None:
    caller.recv(1)
    child.kill()


def _run_step(task: Task, answer: Connection) -> None:
    """In the child. It answers with the cause of its failure, or with an empty text."""
    with Path(task.log).open("a") as stream:
        os.dup2(stream.fileno(), STANDARD_OUTPUT)
        os.dup2(stream.fileno(), STANDARD_ERROR)
    sys.stdout = sys.stderr  # whose lines are written at once, and so outlive a crash
    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    reads = watched()
    try:
        counted = call(task.step, task.inputs | task.settings | {"output": task.output})
        os.chdir(reads.folder)
        _write_key(task, counted)
        answer.send("")
    except (Exception, SystemExit) as error:
        log.exception("failed")
        answer.send(cause(error)[:5000])


def _write_key(task: Task, counted: list[Path] | None) -> None:
    before = [read_key(path) for path in task.paths(task.inputs)]
    note = read_note(Path(task.output)) if task.output.endswith(".npz") else None
    if None in before or (note and note.status != "skipped"):
        return
    key, reads = Key(task.digest, task.settings["spec"]), watched()
    if counted is None:
        key.files = {file for file in reads.so_far() if not _is_in_digest(file, task.files)}
        is_in_snakemakes = sys.prefix == task.environment  # which may be made anew elsewhere
        key.libraries = {one._replace(folder="") if is_in_snakemakes else one for one in reads.libraries}
    else:
        key.files = {ReadFile(os.path.relpath(path), content_digest(path), "") for path in counted}
    for other in filter(None, before):
        key.take_in(other)
    key.write(task.output)


def _is_in_digest(file: ReadFile, planned: dict[str, str]) -> bool:
    """Such a file counts by the checksum that it was planned with, and so it may move."""
    for name, checksum in planned.items():
        path = Path(name).expanduser().absolute()
        if file.path.absolute().is_relative_to(path):
            return path.is_dir() or checksum[:LENGTH] == file.content or len(checksum) == GIT_BLOB_LENGTH
    return False


def _write_usage(path: Path, seconds: float) -> int:
    """In the columns of Snakemake's benchmark files, which cannot see into the server. Return the peak MB."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)  # from bytes, or from kB
    cpu_seconds = usage.ru_utime + usage.ru_stime
    known = {
        "s": f"{seconds:.4f}",
        "h:m:s": str(timedelta(seconds=int(seconds))),
        "max_rss": str(megabytes),
        **dict.fromkeys(["max_vms", "max_uss", "max_pss", "io_in", "io_out"], "NA"),
        "mean_load": f"{100 * cpu_seconds / seconds:.2f}",
        "cpu_time": f"{cpu_seconds:.2f}",
    }
    write_text(path, "\t".join(known) + "\n" + "\t".join(known.values()) + "\n")
    return megabytes
