"""The workflow against the same jobs in one process, and two cores against one.

BENCH_ONLY narrows the default run to some data sets; set it empty for the whole run.
"""

import contextlib
import os
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path

from benchmarks.common import report, timed
from labelmetric.commands.run import snakemake_command
from labelmetric.pipeline.config import parse_config, with_defaults
from labelmetric.pipeline.plan import Plan


def run_workflow(cores: int, only: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    started, used = time.perf_counter(), sum(os.times()[2:4])
    command = snakemake_command(["--cores", str(cores), "--config", f"only=[{','.join(only)}]"])
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - used


def run_here(only: list[str]) -> None:
    for output, job in Plan(parse_config(with_defaults({"only": only})), download=True).jobs.items():
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        import_module(f"labelmetric.pipeline.steps.{job.step}").run(Path(output), **job.args)


def main() -> None:
    only = os.environ.get("BENCH_ONLY", "health scene").split()
    mirror = os.environ.get("LABELMETRIC_MIRROR") or "data"
    os.environ["LABELMETRIC_MIRROR"] = mirror if "://" in mirror else str(Path(mirror).resolve())
    times, scores = [], []
    for work in (
        lambda: run_workflow(1, only),
        lambda: run_workflow(2, only),
        lambda: timed(lambda: run_here(only), 1),
    ):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            times.append(work())
            scores.append([file.read_text() for file in sorted(Path("results").glob("*/scores.csv"))])
    assert scores[0] == scores[1] == scores[2]
    report("Workflow, CPU time", times[0][1], "one process", times[2][0])
    report("Two cores, wall time", times[1][0], "one core", times[0][0])
