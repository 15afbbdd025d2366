"""The workflow against the same jobs in one process, with its server and without, and two cores against one.

BENCH_ONLY narrows the default run to some data sets; set it empty for the whole run.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.common import absolute_mirror, report, timed
from labelmetric.pipeline.plan import Plan
from labelmetric.settings.config import parse_config, with_defaults


def _scores(folder: str) -> list[str]:
    return [file.read_text() for file in sorted(Path(folder).glob("results/*/scores.csv"))]


def run_workflow(
    cores: int, only: list[str], env: Mapping[str, str] | None = None, options: Sequence[str] = ()
) -> tuple[float, float, list[str]]:
    """Wall and CPU seconds in an empty folder, and the scores."""
    started, used = time.perf_counter(), sum(os.times()[2:4])
    command = [
        sys.executable,
        "-m",
        "labelmetric",
        "run",
        *options,
        "-c",
        str(cores),
        "--config",
        f"only=[{','.join(only)}]",
    ]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, check=True, capture_output=True, cwd=folder, env=env)
        return time.perf_counter() - started, sum(os.times()[2:4]) - used, _scores(folder)


def run_here(only: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for job in Plan(parse_config(with_defaults({"only": only}))).jobs.values():
            job.run_here()
        return _scores(folder)


def main() -> None:
    only = os.environ.get("BENCH_ONLY", "health scene").split()
    absolute_mirror()
    one, two, here = run_workflow(1, only), run_workflow(2, only), timed(lambda: run_here(only), 1)
    unserved = run_workflow(1, only, options=["--no-hooks"])  # `onstart` starts the server
    assert one[2] == two[2] == here[1] == unserved[2]
    report("With the server, CPU time", one[1], "without it", unserved[1])
    report("Workflow, CPU time", one[1], "one process", here[0])
    report("Two cores, wall time", two[0], "one core", one[0])
