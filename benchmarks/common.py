"""Real data, and ways to measure."""

import os
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from labelmetric._utils.arrays import with_storage
from labelmetric.datasets.loading import read_dataset
from labelmetric.datasets.sources.fetching import Fetcher
from labelmetric.evaluation.trials import Rows
from labelmetric.pipeline.availability import find_source
from labelmetric.settings.config import parse_config, with_defaults


def random_folds(n_rows: int, n_folds: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(n_rows) % n_folds


def absolute_mirror() -> None:
    """For runs in other folders."""
    mirror = os.environ.get("LABELMETRIC_MIRROR") or "data"
    os.environ["LABELMETRIC_MIRROR"] = mirror if "://" in mirror else str(Path(mirror).resolve())


@contextmanager
def earlier_release() -> Iterator[tuple[str, dict[str, str]]]:
    """The commit in BENCH_RELEASE, and an environment that runs its code. It needs the git history."""
    release = os.environ.get("BENCH_RELEASE", "4483619")
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", release], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        yield release, os.environ | {"PYTHONPATH": f"{folder}/src"}


def catalogue_files(name: str) -> list[Path]:
    config = parse_config(with_defaults({"strict": True}))
    fetcher = Fetcher(Path("data"), config.mirror, config.offline)
    return list(map(fetcher.fetch, find_source(config, name).sources.remote))


def first_fold(name: str) -> tuple[Rows, Rows]:
    """Nine tenths and one tenth of a catalogue set."""
    data = read_dataset(catalogue_files(name)[0])
    rows, is_test = Rows(with_storage(data.X), data.targets), random_folds(data.X.shape[0], 10, 0) == 0
    return rows.take(~is_test), rows.take(is_test)


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least CPU seconds of some runs, so that compiling does not count, and the result."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def peak_megabytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def in_own_process(work: Callable[..., Any], *arguments: Any) -> Any:
    """So that the peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def run_peer(script: str, *arguments: object) -> str:
    """What a script prints in the peers' environment, which is installed on first use."""
    subprocess.run(["make", "--quiet", "setup-peers"], check=True)
    command = [".venv/peer-models/bin/python", "-P", f"benchmarks/{script}.py", *map(str, arguments)]
    # A shell stands between, since a child would inherit this process's peak memory.
    return subprocess.check_output(["sh", "-c", '"$@"; exit', "sh", *command], text=True)


def report(work: str, ours: float, peer: str, theirs: float, unit: str = "s") -> None:
    print(
        f"{work}: {ours:.3g} {unit}; {peer}: {theirs:.3g} {unit}; peer / ours = {theirs / ours:.2f}",
        flush=True,
    )
