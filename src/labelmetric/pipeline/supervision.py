"""What happens around Snakemake's run: before the jobs are chosen, and after the last."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from labelmetric._utils.cost import machine_megabytes
from labelmetric.errors import InputError
from labelmetric.pipeline import _snakemake
from labelmetric.pipeline._fork_server import ForkServer
from labelmetric.pipeline._messages import say
from labelmetric.pipeline._progress import Watcher
from labelmetric.pipeline._stages import Draft
from labelmetric.pipeline.cost import duration
from labelmetric.pipeline.layout import study_layout
from labelmetric.pipeline.locations import STORE
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.plan import Plan
from labelmetric.pipeline.resuming import claim_folder, is_stale, is_unusable
from labelmetric.report.file_names import names_in_the_way
from labelmetric.report.folders import REPORT_FILES, Destination, manifest
from labelmetric.settings.studies import study_datasets

MEMORY_SHARE = 0.8  # the rest is for the system and for Snakemake itself


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Supervisor:
    def __init__(self, workflow: Any, plan: Plan, drafts: list[Draft], may_fork: bool) -> None:
        self.drafts = drafts
        self.watcher: Watcher | None = None
        self.server: ForkServer | None = None
        self.workflow, self.plan, self.may_fork = workflow, plan, may_fork
        self.jobs: list[Any] = []  # Snakemake's, of our rules
        self.notices: list[str] = []
        _snakemake.around_building_graph(workflow, self.before_choosing, self.after_choosing)

    @property
    def is_executing(self) -> bool:
        """In a run or a dry run, and not for `--dag` or `--report`."""
        return self.workflow.scheduling_settings is not None

    def is_ours(self, path: str) -> bool:
        names = [*REPORT_FILES, *(f"{name}/" for name in self.plan.config._declared)]
        return f"{STORE}/" in path or any(f"results/{name}" in path for name in names)

    def before_choosing(self) -> None:
        workflow = self.workflow
        # Local jobs never outgrow the machine, whatever --cores says. On a cluster this limits nothing.
        limits = {"cpus_here": usable_cpus(), "gpu": 1}
        if workflow.local_exec:
            limits["mem_mb"] = int(MEMORY_SHARE * machine_megabytes())
        for resource, amount in limits.items():
            if workflow.global_resources.get(resource).value is None:
                workflow.register_resource(resource, amount)
        _snakemake.trust_outputs(workflow, self.is_ours)
        if self.is_executing and not workflow.dryrun:
            self.claim = claim_folder(self.is_ours)

    def after_choosing(self) -> None:
        workflow = self.workflow
        self.jobs = [job for job in workflow.dag.jobs if job.params.get("labelmetric")]
        self._redo_what_is_unsound()
        if not self.is_executing:
            return
        pending = self._pending()
        self._require_room(pending)
        self._announce_cost(pending)
        self._announce_narrowed_tables(pending)
        if workflow.dryrun or not self.jobs:
            return
        if not pending:
            self._sum_up()
            return
        # Under a limit on job starts, each finished job adds a timer that reruns the scheduler every second.
        # No run here reaches the default limit, and after sixty jobs the timers take a third of a core.
        limit = workflow.scheduling_settings.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            workflow.scheduling_settings.max_jobs_per_timespan = None
        if self.may_fork and workflow.local_exec:
            with suppress(OSError):  # without a socket, each job starts a process of its own
                self.server = ForkServer()
        self._watch(pending)
        _snakemake.on_end(workflow, self._finish, self._stop)

    def _done(self) -> list[Any]:
        return [
            job for job in self.jobs if not self.workflow.dag.needrun(job) and Path(job.output[0]).exists()
        ]

    def _pending(self) -> list[Any]:
        return [job for job in self.jobs if self.workflow.dag.needrun(job)]

    def _step_of(self, job: Any) -> str:
        """The plan has the jobs that write to the store, and all others copy from there."""
        without_prefix = STORE + job.output[0].rpartition(STORE)[2]  # another workflow may add one
        planned = self.plan.jobs.get(without_prefix)
        return planned.step if planned else "publish"

    def _redo_what_is_unsound(self) -> None:
        """Stale outputs, then the inputs that a pending job could not use, and so on up the graph."""
        self._redo([job for job in self._done() if is_stale(job, self._step_of(job))])
        checked: set[str] = set()
        while needed := {str(path) for job in self._pending() for path in job.input} - checked:
            checked |= needed
            makers = [job for job in self._done() if job.output[0] in needed]
            self._redo([job for job in makers if is_unusable(Path(job.output[0]), self._step_of(job))])

    def _redo(self, jobs: list[Any]) -> None:
        if jobs:
            _snakemake.force(self.workflow, jobs, self._pending())

    def _watch(self, pending: list[Any]) -> None:
        planned = {job: self.plan.jobs.get(job.output[0]) for job in pending}
        seconds = {job: found.seconds if found else 1.0 for job, found in planned.items()}
        outputs = {job.output[0] for job in self.jobs}

        def share_done() -> float:
            done = sum(seconds[job] for job in seconds if self.workflow.dag.finished(job))
            return done / sum(seconds.values())

        self.watcher = Watcher(self.plan, [one for one in self.drafts if one.report in outputs], share_done)
        self.watcher.start()

    def _require_room(self, pending: list[Any]) -> None:
        """Stop before any work if a file of the user's lies where a result would be published."""
        for job in pending:
            if not job.input.get("made"):
                continue
            made, part = Path(job.input.made), job.params.get("part", "")
            folder = Path(job.output[0]).parents[part.count("/")]
            if not (study := job.wildcards.get("study")):
                names = list(REPORT_FILES)
            elif part.startswith("pairs/"):
                names = [part]
            else:
                names = names_in_the_way(study_layout(self.plan.config, study), folder)
            try:
                Destination(folder).require_room([name for name in names if name.startswith(part)], made)
            except InputError as error:
                sys.exit(f"labelmetric: {error}")

    def _announce_cost(self, pending: list[Any]) -> None:
        outputs = {job.output[0] for job in pending}
        planned = [job for output, job in self.plan.jobs.items() if output in outputs]
        if planned:
            seconds, megabytes = sum(job.seconds for job in planned), max(job.megabytes for job in planned)
            say(f"labelmetric: about {duration(seconds)} on one core, and up to {megabytes:.0f} MB a job.")
            if self.workflow.local_exec and megabytes > machine_megabytes():
                say(f"labelmetric: this machine has {machine_megabytes()} MB, so the largest jobs may fail.")

    def _announce_narrowed_tables(self, pending: list[Any]) -> None:
        config, outputs = self.plan.config, {job.output[0] for job in pending}
        for name, study in config.studies.items():
            scores = Path("results", name, "scores.csv")
            if config.only and str(scores) in outputs and scores.is_file():
                rows = scores.read_text(encoding="utf-8").splitlines()[1:]
                lost = {row.partition(",")[0] for row in rows} - set(study_datasets(study))
                if lost:
                    self.notices.append(
                        f"labelmetric: `only` replaces the tables in results/{name} by ones without "
                        f"{len(lost)} of their data sets. The fits are kept, and a run without `only` "
                        "brings the tables back."
                    )
                    say(self.notices[-1])

    def _stop(self) -> None:
        if self.watcher:
            self.watcher.stop()
        if self.server:
            self.server.stop()

    def _finish(self) -> None:
        self._stop()
        if self._sum_up():
            sys.exit(1)

    def _sum_up(self) -> bool:
        """Say what matched, what is missing and what failed; return whether anything failed."""
        lines = [
            f"{name} is unavailable: {one.unavailable}"
            for name, one in self.plan.sources.items()
            if one.unavailable
        ]
        failures: list[str] = []
        for job in self.jobs:
            output = Path(job.output[0])
            if output.name == "report.html" and output.exists() and Path(job.input.made).exists():
                lines[:0] = manifest(Path(job.input.made))["about"]["summary"]
                self.notices.append(f"Open {output}; the tables are in {output.parent}/<study>/tables/.")
            elif output.suffix == ".npz" and output.exists() and (note := read_note(output)):
                if not read_note(output, only_alone=True):  # some of its folds failed
                    failures += [
                        f"could not {job.params.title}, {cause} (log: {job.log[0]})" for cause in note.causes
                    ]
                elif note.status == "failed":
                    failures += note.causes
                else:
                    lines += note.causes
        say(
            "",
            *dict.fromkeys(lines),
            *self.notices,
            *(f"labelmetric: {one}" for one in dict.fromkeys(failures)),
        )
        if failures:
            say("labelmetric: those cells are marked `failed`, and the next run tries them again.")
        return bool(failures)
