"""What a run tells its user: its cost at the start, the time left, and in the end what came of it."""

import logging
import sys
import threading
import time
from pathlib import Path

from labelmetric._utils.cost import machine_megabytes
from labelmetric.pipeline.cost import duration
from labelmetric.pipeline.jobs import Job
from labelmetric.pipeline.locations import stored_output
from labelmetric.pipeline.notes import failures, read_note
from labelmetric.pipeline.outdated import ABSENT, OTHER_SETTINGS, UNFINISHED
from labelmetric.pipeline.rules import Run
from labelmetric.report.folders import manifest
from labelmetric.settings.studies import study_datasets

LOOK_EVERY, SAY_EVERY = 1.0, 10.0  # seconds
ENOUGH_TO_GUESS = 0.05  # of the work
MOST_REASONS = 3


def say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def progress_line(share: float, elapsed: float) -> str:
    """The time left follows from the pace so far, so it allows for this machine and its cores."""
    line = f"labelmetric: {int(100 * share)}% of the work is done after {duration(elapsed)}"
    if share < ENOUGH_TO_GUESS:
        return f"{line}."
    return f"{line}; about {duration(elapsed * (1 - share) / share)} to go."


def quieten(logger: logging.Logger) -> None:
    """The terminal keeps Snakemake's warnings and errors, and its log file all. `--verbose` shows all."""
    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler) and not logger.isEnabledFor(logging.DEBUG):
            handler.setLevel(logging.WARNING)
            # It says this of each published file on a first run.
            handler.addFilter(lambda record: "not present when the DAG was created" not in str(record.msg))


def begin(run: Run) -> None:
    pending = [job for output, job in run.asked.items() if run.outdated.why(output)]
    if not pending:  # the jobs are forced
        return
    changes = {run.outdated.why(job.output) for job in pending} - {ABSENT, UNFINISHED, OTHER_SETTINGS}
    for change in sorted(changes)[:MOST_REASONS]:
        say(f"labelmetric: {change}, so what depends on it is made again.")
    seconds, megabytes = sum(job.seconds for job in pending), max(job.megabytes for job in pending)
    say(f"labelmetric: about {duration(seconds)} on one core, and up to {megabytes:.0f} MB a job.")
    if megabytes > machine_megabytes():
        say(f"labelmetric: this machine has {machine_megabytes()} MB, so the largest jobs may fail here.")
    for name in run.plan.config.studies:
        if f"results/{name}/scores.csv" in run.asked and (lost := _left_out_by_only(run, name)):
            say(
                f"labelmetric: `only` replaces the tables in results/{name} by ones without {len(lost)} of "
                "their data sets. The fits are kept, and a run without `only` brings the tables back."
            )
    threading.Thread(target=_follow, args=[pending], daemon=True).start()


def _left_out_by_only(run: Run, study: str) -> set[str]:
    config, scores = run.plan.config, Path("results", study, "scores.csv")
    if not config.only or not scores.is_file():
        return set()
    rows = scores.read_text(encoding="utf-8").splitlines()[1:]
    return {row.partition(",")[0] for row in rows} - set(study_datasets(config.studies[study]))


def _follow(pending: list[Job]) -> None:
    """Each job weighs as much as its estimated time."""
    began = said_at = time.time()
    whole, said_share = sum(job.seconds for job in pending), 0.0
    while pending:
        time.sleep(LOOK_EVERY)
        _cancel_spare_timers()
        done = [job for job in pending if _is_written_since(job, began)]
        pending = [job for job in pending if job not in done]
        now, share = time.time(), 1 - sum(job.seconds for job in pending) / whole
        if pending and any(job.step == "partial_report" and not read_note(Path(job.output)) for job in done):
            say(
                f"labelmetric: after {duration(now - began)}, results/report.html is a partial report, "
                "without the larger data sets. You may stop here and go on later."
            )
        if now - said_at >= SAY_EVERY and said_share + 0.01 <= share < 1:
            say(progress_line(share, now - began))
            said_at, said_share = now, share


def _is_written_since(job: Job, moment: float) -> bool:
    try:
        return Path(job.output).stat().st_mtime >= moment
    except FileNotFoundError:
        return False


def _cancel_spare_timers() -> None:
    """While jobs wait, Snakemake looks at them once a second for each job that has ended. Once is enough.

    After sixty jobs that would take a third of a core, and no option turns it off.
    """
    timers = [one for one in threading.enumerate() if isinstance(one, threading.Timer) and one.interval == 1]
    for timer in timers[:-1]:
        timer.cancel()


def conclude(run: Run) -> None:
    """Say what matched, what is missing and what failed. If anything failed, exit with 1."""
    has_report = "results/report.html" in run.asked
    lines = manifest(Path(stored_output("summarise")))["about"]["summary"] if has_report else []
    lines += [
        f"{name} is unavailable: {source.unavailable}"
        for name, source in run.plan.sources.items()
        if source.unavailable
    ]
    failed = []
    for output, job in run.asked.items():
        if output.endswith(".npz") and Path(output).exists() and (note := read_note(Path(output))):
            lines += note.causes if note.status == "unavailable" else []
            failed += failures(output, job.title)
    if has_report:
        lines.append("Open results/report.html; the tables are in results/<study>/tables/.")
    say("", *dict.fromkeys(lines), *(f"labelmetric: {failure}" for failure in dict.fromkeys(failed)))
    if failed:
        sys.exit("labelmetric: those cells are marked `failed`, and the next run tries them again.")
