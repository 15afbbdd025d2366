"""Running one step: its arguments, its log, what it used, and the note if it fails."""

import logging
import os
import sys
import time
from datetime import timedelta
from pathlib import Path

from labelmetric._utils.files import write_text
from labelmetric._utils.privacy import without_folders
from labelmetric.pipeline.notes import Note, cause, read_note, write_note
from labelmetric.pipeline.steps import Arguments, call

log = logging.getLogger("labelmetric")


class _ShareableLines(logging.Formatter):
    """People attach logs to bug reports."""

    def format(self, record: logging.LogRecord) -> str:
        return without_folders(super().format(record))


def parsed(words: list[str]) -> Arguments:
    arguments: Arguments = {}
    for word in words:
        if word.startswith("--"):
            values: list[str] = []
            arguments[word.removeprefix("--")] = values
        else:
            values.append(word)
    if arguments.get("spec") == ["-"]:  # a large study's spec is longer than an argument may be
        arguments["spec"] = [sys.stdin.buffer.read().decode()]
    return arguments


def write_usage(path: Path, seconds: float, megabytes: int, cpu_seconds: float) -> None:
    """In the columns of Snakemake's benchmark files. Snakemake cannot measure a job of the fork server."""
    known = {
        "s": f"{seconds:.4f}",
        "h:m:s": str(timedelta(seconds=int(seconds))),
        "max_rss": str(megabytes),
        **dict.fromkeys(["max_vms", "max_uss", "max_pss", "io_in", "io_out"], "NA"),
        "mean_load": f"{100 * cpu_seconds / seconds:.2f}",
        "cpu_time": f"{cpu_seconds:.2f}",
    }
    write_text(path, "\t".join(known) + "\n" + "\t".join(known.values()) + "\n")


def attempt(step: str, arguments: Arguments) -> str | None:
    """Run the step, and return why it failed. It has a process of its own, so that a crash is caught too."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            call(step, arguments)
        except (Exception, SystemExit) as error:
            log.exception("failed")
            os.write(writer, cause(error)[:5000].encode(errors="replace"))
        sys.exit(0)
    started = time.perf_counter()
    _, status, usage = os.wait4(child, 0)
    megabytes = usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)  # from bytes, or from kB
    seconds = time.perf_counter() - started
    log.info("ended after %.2f s, with a peak of %d MB", seconds, megabytes)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    write_usage(Path(arguments["log"][0]).with_suffix(".tsv"), seconds, megabytes, cpu_seconds)
    if os.WIFSIGNALED(status):
        why = f"signal {os.WTERMSIG(status)} killed it, after it had used {megabytes} MB."
        if "SLURM_JOB_ID" in os.environ:  # the job itself fails, and is retried with more memory
            sys.exit(why)
        return why
    os.write(writer, b" ")  # so that reading does not wait if the step wrote nothing
    why = os.read(reader, 2**16).decode().strip()
    if why:
        return why
    return f"it exited with {os.WEXITSTATUS(status)}." if status else None


def _note_of_inputs(arguments: Arguments) -> Note | None:
    """If an input that the step cannot do without has no result, the step passes its note on."""
    for name in ("receipt", "model", "data", "folds"):
        for path in arguments.get(name, ()):
            if note := read_note(Path(path)):
                return note
    return None


def main(step: str, *words: str) -> int:
    arguments = parsed(list(words))
    title, log_file, output = arguments["title"][0], arguments["log"][0], Path(arguments["output"][0])
    logging.raiseExceptions = False  # a full disk is reported once, below
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    try:
        handler = logging.FileHandler(log_file, "w", encoding="utf-8")
        handler.setFormatter(_ShareableLines("%(asctime)s %(message)s"))
        logging.basicConfig(handlers=[handler])
        log.info(title)
        note = _note_of_inputs(arguments)
        if not note and (why := attempt(step, arguments)):
            note = Note("failed", [f"could not {title}: {why} (log: {log_file})"])
        if note and output.suffix != ".npz":  # only stored files can carry a note
            sys.exit(f"labelmetric: {note.causes[0]}")
        if note:
            write_note(output, note)
    except OSError as error:
        sys.exit(f"labelmetric: could not {title}: {cause(error)}")
    return 0
