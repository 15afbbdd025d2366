"""Running one step: its arguments, its log, what it used, and the note if it fails."""

import logging
import os
import sys
import time
from datetime import timedelta
from pathlib import Path

from labelmetric._utils.files import write_text
from labelmetric.pipeline.notes import Note, cause, read_note, write_note
from labelmetric.pipeline.steps import Arguments, call

log = logging.getLogger("labelmetric")


def parsed(words: list[str]) -> Arguments:
    arguments: Arguments = {}
    for word in words:
        if word.startswith("--"):
            values = arguments[word[2:]] = []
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
    if not (child := os.fork()):
        try:
            call(step, arguments)
        except (Exception, SystemExit) as error:
            log.exception("failed")
            os.write(writer, cause(error)[:5000].encode(errors="replace"))
        sys.exit(0)
    started, (_, status, usage) = time.perf_counter(), os.wait4(child, 0)
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    seconds = time.perf_counter() - started
    log.info("ended after %.2f s, with a peak of %d MB", seconds, megabytes)
    write_usage(
        Path(arguments["log"][0]).with_suffix(".tsv"), seconds, megabytes, usage.ru_utime + usage.ru_stime
    )
    if os.WIFSIGNALED(status):
        why = f"signal {os.WTERMSIG(status)} killed it, after it had used {megabytes} MB."
        # On a cluster the job itself fails, and is retried with more memory.
        return sys.exit(why) if "SLURM_JOB_ID" in os.environ else why
    os.write(writer, b" ")
    return os.read(reader, 2**16).decode().strip() or (f"it exited with {status >> 8}." if status else None)


def main(step: str, *words: str) -> int:
    arguments = parsed(list(words))
    (title,), (log_file,), output = arguments["title"], arguments["log"], Path(arguments["output"][0])
    logging.raiseExceptions = False  # a full disk is reported once, below
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    try:
        logging.basicConfig(
            filename=log_file, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8"
        )
        log.info(title)
        needed = [
            Path(path) for name in ("receipt", "model", "data", "folds") for path in arguments.get(name, ())
        ]
        note = next(filter(None, map(read_note, needed)), None)
        if not note and (why := attempt(step, arguments)):
            note = Note("failed", [f"could not {title}: {why} (log: {log_file})"])
        if note and output.suffix != ".npz":  # only stored files can carry a note
            sys.exit(f"labelmetric: {note.causes[0]}")
        if note:
            write_note(output, note)
    except OSError as error:
        sys.exit(f"labelmetric: could not {title}: {cause(error)}")
    return 0
