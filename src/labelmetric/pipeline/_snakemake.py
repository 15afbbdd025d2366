"""All that relies on Snakemake's internals, and the versions in which it was tested.

Snakemake has no hook between building the graph of jobs and deciding that there is nothing to do. So that
method is wrapped, as are those that guard unfinished outputs. The rest goes through handlers and settings.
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


def trust_outputs(workflow: Any, is_ours: Callable[[str], bool]) -> None:
    """Our files appear whole or not at all, so none is ever incomplete, and none needs a backup.

    After a kill or a full disk, Snakemake would refuse to go on, or put back a backup that it had cut short.
    """
    persistence = workflow.persistence
    incomplete = persistence.incomplete
    back_up, restore = persistence.backup_output, persistence.restore_output

    async def incomplete_of_others(job: Any) -> list[Any]:
        return [path for path in await incomplete(job) if not (path and is_ours(str(path)))]

    persistence.incomplete = incomplete_of_others
    persistence.backup_output = lambda path: is_ours(str(path)) or back_up(path)
    persistence.restore_output = lambda path: is_ours(str(path)) or restore(path)
