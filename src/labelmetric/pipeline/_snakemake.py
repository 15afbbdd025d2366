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


def reconsider(workflow: Any, forced: list[Any]) -> None:
    """Look again at which files exist and which jobs must run, with these forced as by `--forcerun`."""
    workflow.dag.forcefiles.update(path for job in forced for path in job.output)
    workflow.iocache.clear()
    workflow.async_run(workflow.dag.update_needrun())
