"""Time and memory at ten times corel16k001's rows, and at EUR-Lex's size. The features are generated.

Each case runs in a process of its own, whose peak memory is the figure.
"""

import os
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import labelmetric as lm
from benchmarks.common import first_fold, in_own_process
from labelmetric._utils.arrays import Labels, Matrix, with_storage


def features_for(Y: Labels, n_features: int, per_row: int) -> Matrix:
    """Each label brings some features of its own, and as many again are noise."""
    own = sparse.random_array(
        (Y.shape[1], n_features), density=per_row / 2 / Y.sum(axis=1).mean() / n_features, rng=0
    )
    return with_storage(
        Y @ own + sparse.random_array((Y.shape[0], n_features), density=per_row / 2 / n_features, rng=1)
    )


def eurlex_labels(folder: Path) -> Labels:
    """The XC split's label matrices: a shape line, then `label:1` entries."""
    lines = []
    for name in ("trn_X_Y.txt", "tst_X_Y.txt"):
        shape, *rows = (folder / name).read_text().split("\n")
        lines += rows[: int(shape.split()[0])]
    cells = [(row, int(entry.split(":")[0])) for row, line in enumerate(lines) for entry in line.split()]
    return with_storage(
        sparse.csr_array((np.ones(len(cells)), np.transpose(cells)), shape=(len(lines), 3993))
    )


def measure(model: Any, Y: Labels, n_features: int, per_row: int, n_queries: int) -> str:
    X = features_for(Y, n_features, per_row)
    lm.nearest(lm.COMMU().fit_transform(X[:50], Y[:50, :20]))  # loads the compiled code
    started = time.process_time()
    model.fit(X, Y)
    fitted = time.process_time()
    if hasattr(model, "transform"):
        embedded = model.transform(X)
        lm.nearest(embedded, embedded[:n_queries])
    else:
        model.predict(X[:n_queries])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    searched = time.process_time() - fitted
    steps = f" in {model.n_iter_} steps" if hasattr(model, "n_iter_") else ""
    return f"fit {fitted - started:.1f} s{steps}, {n_queries} queries {searched:.1f} s, peak {peak:.0f} MB"


def show(model: Any, Y: Labels, *sizes: int) -> None:
    found = in_own_process(measure, model, Y, *sizes)
    print(f"{model!r}, {Y.shape[0]} rows, {Y.shape[1]} labels: {found}", flush=True)


def main() -> None:
    Y = sparse.vstack([part.Y for part in first_fold("corel16k001")], format="csr")
    for model in (lm.COMMU(), lm.BiR(max_epochs=4)):
        for copies in (1, 10):
            show(model, sparse.vstack([Y] * copies, format="csr"), 500, 9, 5000)

    folder = Path(os.environ.get("LABELMETRIC_MIRROR") or "data", "eurlex-labels")
    if not folder.is_dir():
        print(f"EUR-Lex size: skipped, as {folder} is missing")
        return
    Y = eurlex_labels(folder)[:17_413]
    # Memory peaks within the first steps, so COMMU and BiR are cut short. LM takes all its 50.
    for model in (lm.MLkNN(), lm.PLST(), lm.COMMU(max_iter=2), lm.BiR(max_epochs=2), lm.LM(tol=0)):
        show(model, Y, 5000, 236, 1935)
