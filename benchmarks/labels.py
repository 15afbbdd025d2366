"""The cost of many labels: 15,000 and 150,000 rows on EUR-Lex's 3993 real labels, beside napkinXC.

The features are generated, so this says nothing of accuracy.
"""

import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

import labelmetric as lm
from benchmarks.common import in_own_process, run_peer
from benchmarks.scale import eurlex_labels, features_for

SIZES = (15_000, 150_000)
N_QUERIES = 2000


def write_rows(source: Path, n_rows: int, folder: Path) -> None:
    Y = eurlex_labels(source)
    Y = Y[np.arange(n_rows) % Y.shape[0]]
    sparse.save_npz(folder / "features.npz", features_for(Y, 5000, 236), compressed=False)
    sparse.save_npz(folder / "labels.npz", Y)


def ours(folder: Path) -> tuple[float, float, float]:
    X, Y = (sparse.load_npz(folder / f"{name}.npz") for name in ("features", "labels"))
    lm.recommended().fit(X[:40], Y[:40])  # loads the compiled code
    started = time.process_time()
    model = lm.recommended().fit(X, Y)
    fitted = time.process_time()
    model.predict_top(X[:N_QUERIES], 5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return fitted - started, time.process_time() - fitted, peak


def main() -> None:
    source = Path(os.environ.get("LABELMETRIC_MIRROR") or "data", "eurlex-labels")
    if not source.is_dir():
        print(f"Many labels: skipped, as {source} is missing")
        return
    for n_rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            in_own_process(write_rows, source, n_rows, Path(folder))
            found = {"Recommended": in_own_process(ours, Path(folder))}
            found["napkinXC"] = tuple(map(float, run_peer("peer_tree", folder, N_QUERIES).split()))
        for name, (fit, top, peak) in found.items():
            times = f"fit {fit:.0f} s, top 5 of {N_QUERIES} rows {top:.1f} s"
            print(f"{name}, {n_rows:,} rows: {times}, peak {peak:.0f} MB", flush=True)
