"""All that relies on Snakemake's internals, and the versions in which it was tested.

Snakemake has no hook between building the graph of jobs and deciding that there is nothing to do. So one of
its methods is wrapped, and the rest goes through its handlers and settings.
"""

import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

OLDEST, NEWEST = (9, 20), (9, 27)  # pyproject.toml declares the same


def require_tested_version() -> None:
    found = version("snakemake")
    if not OLDEST <= tuple(map(int, found.split(".")[:2])) <= NEWEST:
        wanted = f"snakemake>={OLDEST[0]}.{OLDEST[1]},<{NEWEST[0]}.{NEWEST[1] + 1}"
        sys.exit(f"labelmetric: does not run under Snakemake {found}, so please pip install '{wanted}'.")


def around_building_graph(workflow: Any, before: Callable[[], None], after: Callable[[], None]) -> None:
    build = workflow._build_dag

    def wrapped() -> None:
        before()
        build()
        after()

    workflow._build_dag = wrapped


def on_end(workflow: Any, success: Callable[[], None], error: Callable[[], None]) -> None:
    """After the `onsuccess` or `onerror` of a workflow that includes ours, which has been read by now."""

    def both(theirs: Callable[[Any], None], ours: Callable[[], None]) -> Callable[[Any], None]:
        def handler(log: Any) -> None:
            theirs(log)
            ours()

        return handler

    workflow.onsuccess(both(workflow._onsuccess, success))
    workflow.onerror(both(workflow._onerror, error))


def force(workflow: Any, jobs: list[Any], pending: list[Any]) -> None:
    """As `--forcerun` would, and look again at what must run.

    Below a forced job, Snakemake reaches other jobs only through inputs that are not `ancient`. So the jobs
    that must run in any case lose that flag.
    """
    workflow.dag.forcefiles.update(path for job in jobs for path in job.output)
    for job in (*jobs, *pending):
        for path in job.input:
            path.flags.pop("ancient", None)
    workflow.async_run(workflow.dag.update_needrun())


def forget(workflow: Any, path: str) -> None:
    """As `--cleanup-metadata` would, so that the file no longer counts as incomplete."""
    from snakemake.io import IOFile

    workflow.persistence.cleanup_metadata(IOFile(path))
