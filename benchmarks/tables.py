"""Loading generated tables of 100,000 and 1,000,000 rows, against pandas."""

import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import in_own_process, report
from labelmetric.datasets.loading import load

WORDS = np.array([f"word{letter}{other}" for letter in "abcdefghij" for other in "klmnopqrst"], dtype=object)


def texts(n_rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.array([", ".join(row) for row in rng.choice(WORDS, (n_rows, 12))], dtype=object)


def generated(shape: str, n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=n_rows).round(6)}
    if shape == "20 numbers":
        columns = {f"x{at}": rng.normal(size=n_rows).round(4) for at in range(20)}
    elif shape == "quoted text":
        columns = {"body": texts(n_rows, rng)}
    elif shape == "id, text, number and category":
        columns["id"] = np.arange(n_rows)
        columns["body"] = texts(n_rows, rng)
        columns["plan"] = rng.choice(["free", "pro", "team"], n_rows)
    return pd.DataFrame(columns | {"tags": rng.choice(["a", "b", "a;b", "c;a"], n_rows)})


def write(shape: str, n_rows: int, path: Path) -> None:
    if path.suffix == ".csv":
        generated(shape, n_rows).to_csv(path, index=False)
    else:
        generated(shape, n_rows).to_json(path, orient="records", lines=True)


def measured(is_ours: bool, path: Path) -> tuple[float, float, float]:
    """CPU seconds, those outside the kernel, and the megabytes by which the process's peak grew."""
    warnings.simplefilter("ignore")
    before, started = resource.getrusage(resource.RUSAGE_SELF), time.process_time()
    if is_ours:
        load(path)
    elif path.suffix == ".csv":
        pd.read_csv(path)
    else:
        pd.read_json(path, lines=True)
    seconds, after = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF)
    return seconds, after.ru_utime - before.ru_utime, (after.ru_maxrss - before.ru_maxrss) / 1024


def main() -> None:
    mixed = "id, text, number and category"
    shapes = [(shape, "csv") for shape in ("1 number", "20 numbers", "quoted text", mixed)]
    for shape, suffix in (*shapes, (mixed, "jsonl")):
        for n_rows in (100_000, 1_000_000):
            with tempfile.TemporaryDirectory() as folder:
                in_own_process(write, shape, n_rows, path := Path(folder, f"table.{suffix}"))
                ours, theirs = (in_own_process(measured, is_ours, path) for is_ours in (True, False))
            work = f"{suffix} with tags, {shape}, {n_rows:,} rows"
            for unit, own, peers in zip(("s", "user s", "MB"), ours, theirs, strict=True):
                report(work, own, "pandas", peers, unit)
