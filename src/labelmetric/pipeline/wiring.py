"""All that the Snakefile and the rules use."""

import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from labelmetric.errors import InputError
from labelmetric.pipeline.config import parse_config, read_yaml
from labelmetric.pipeline.digests import PACKAGE
from labelmetric.pipeline.jobs import FITS, FOLDS, PREPARED, SCORES, SOURCES, SWEEPS, Job, write_job
from labelmetric.pipeline.plan import Plan
from labelmetric.pipeline.resuming import claim_folder

__all__ = [
    "BEFORE_FITS",
    "FITS",
    "FOLDS",
    "PREPARED",
    "SCORES",
    "SOURCES",
    "STEP",
    "SWEEPS",
    "has_own_config",
    "print_summary",
    "start",
    "stop_polling",
]

STEP = '"$LABELMETRIC_PYTHON" -m labelmetric.pipeline {log:q} {output:q}'
BEFORE_FITS = 100  # a priority: the longest fit cannot start first unless its data is ready
TIME_MARGIN, MEMORY_MARGIN = 4, 1.5  # a cluster kills a job that outgrows its request
LOOKING_FLAGS = ("--lint", "--dag", "--rulegraph", "--list-rules", "--summary", "--unlock", "--report")


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WiredPlan(Plan):
    """A plan, with the functions of wildcards that rules need."""

    claim: object = None  # holds the folder for as long as the run lives

    def targets(self) -> list[str]:
        studies = [
            f"results/{name}/{part}"
            for name in self.study_stamps
            for part in ("scores.csv", "comparison.csv", "tables", "figures")
        ]
        return [*studies, "results/report.html", "results/provenance.json", self.report_stamp]

    def write_jobs(self) -> None:
        try:
            for output, job in self.jobs.items():
                write_job(output, job)
        except OSError as error:
            sys.exit(f"labelmetric: {error.filename}: {error.strerror}.")

    def inputs(self, pattern: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: self._job(pattern, wildcards).inputs

    def priority(self, pattern: str) -> Callable[[Any], int]:
        """Long jobs start first, so that no core idles at the end."""
        return lambda wildcards: int(math.log2(self._job(pattern, wildcards).seconds))

    def resources(self, pattern: str) -> dict[str, Any]:
        """Memory in MB and minutes from the estimates, doubling with each retry."""

        def mem_mb(wildcards: Any, attempt: int) -> int:
            return int(MEMORY_MARGIN * self._job(pattern, wildcards).megabytes) << (attempt - 1)

        def runtime(wildcards: Any, attempt: int) -> int:
            return 5 + math.ceil(TIME_MARGIN * self._job(pattern, wildcards).seconds / 60) << (attempt - 1)

        return {
            "mem_mb": mem_mb,
            "runtime": runtime,
            "gpu": lambda wildcards: int(self._job(pattern, wildcards).gpu),
            "cpus_here": lambda wildcards, threads: min(threads, usable_cpus()),
        }

    def _job(self, pattern: str, wildcards: Any) -> Job:
        return self.jobs[pattern.format(name=wildcards.name)]


def has_own_config(defaults: Path) -> bool:
    own = Path("config.yaml")
    try:
        return own.is_file() and not own.samefile(defaults) and bool(read_yaml(own))
    except InputError as error:
        sys.exit(f"labelmetric: {error}")


def start(workflow: Any, config: dict[str, Any]) -> WiredPlan:
    """Check the config, get the data and lay out the jobs; or exit with one sentence."""
    python = sys.executable
    if any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method):
        python, os.environ["PYTHONPATH"] = "python", str(PACKAGE.parent)
    os.environ["LABELMETRIC_PYTHON"] = python
    # Local jobs never outnumber the CPUs, whatever --cores says. On a cluster this limits nothing.
    for resource, amount in (("cpus_here", usable_cpus()), ("gpu", 1)):
        if workflow.global_resources.get(resource).value is None:
            workflow.register_resource(resource, amount)
    only_looks = workflow.output_settings.dryrun or any(flag in sys.argv for flag in LOOKING_FLAGS)
    try:
        parsed = parse_config(config)
        os.environ["LABELMETRIC_OFFLINE"] = str(int(parsed.offline))  # for jobs that load a backbone
        # On a compute node, the submit host has already downloaded all that could be had.
        parsed.offline |= not workflow.is_main_process
        plan = WiredPlan(parsed, download=not only_looks)
        if workflow.is_main_process:
            plan.claim = claim_folder()
        return plan
    except InputError as error:
        sys.exit(f"labelmetric: {error}")
    except OSError as error:
        sys.exit(f"labelmetric: {error.filename}: {error.strerror}.")


def stop_polling(workflow: Any) -> None:
    """Drop Snakemake's default limit of 100 job starts a second, which no run here reaches.

    Under any limit, each finished job adds a timer that reruns the scheduler every second until the run
    ends. After sixty jobs that takes a third of a core.
    """
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def print_summary(plan: Plan) -> None:
    """The last lines of a run: what matched, what is missing, and what to open."""
    stamp = Path(plan.report_stamp)
    if not stamp.is_file():  # only some targets were asked for
        return
    lines = json.loads(stamp.read_text(encoding="utf-8"))["summary"]
    lines += [
        f"{name} is unavailable: {source.unavailable}"
        for name, source in plan.sources.items()
        if source.unavailable
    ]
    print(
        "",
        *lines,
        "Open results/report.html; the tables are in results/<study>/tables/.",
        "",
        sep="\n",
        file=sys.stderr,
    )
