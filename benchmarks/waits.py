"""The report of the stored studies and a cold start of `predict`, beside an earlier release."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.common import earlier_release, report
from benchmarks.tables import generated

REFERENCE = Path(__file__).parents[1] / "reference"


def measured(folder: str, env: Mapping[str, str], *arguments: object) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and the megabytes of the largest process."""
    command = [sys.executable, "-m", "labelmetric", *map(str, arguments)]
    started = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def waits(env: Mapping[str, str]) -> dict[str, tuple[float, float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        table, model = "rows.csv", "rows.model"
        generated("id, text, number and category", 600).to_csv(Path(folder, table), index=False)
        measured(folder, env, "fit", table, "-o", model)
        return {
            "predict": min(measured(folder, env, "predict", model, table) for _ in range(5)),
            "predict, compiling": measured(
                folder, {**env, "XDG_CACHE_HOME": folder}, "predict", model, table
            ),
            "report": measured(folder, env, "report", REFERENCE, "-o", "report"),
        }


def main() -> None:
    with earlier_release() as (release, earlier):
        ours, theirs = waits(os.environ), waits(earlier)
    for name in ours:
        for unit, new, old in zip(("s", "CPU s", "MB"), ours[name], theirs[name], strict=True):
            report(name, new, release, old, unit)
