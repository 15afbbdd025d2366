"""One fold of each of the five costliest entries of the default run, beside an earlier release.

corel16k001 is real. EUR-Lex has its real size and generated features, and eurlex-ed has real labels.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

import labelmetric as lm
from benchmarks.common import catalogue_files, earlier_release, report
from benchmarks.scale import eurlex_labels
from labelmetric._utils.arrays import Labels, Matrix, with_storage

ENTRIES = [
    ("commu", "corel16k001"),
    ("plst", "eurlex-ed"),
    ("commu", "eurlex-sm"),
    ("commu", "eurlex-dc"),
    ("lm", "eurlex-ed"),
]
N_ROWS, N_TERMS, TERMS_PER_ROW = 19_348, 5000, 237


def generated_labels(n_labels: int, cardinality: float, n_sets: int) -> Labels:
    """With about as many distinct label sets as the real data, of which a few are frequent."""
    rng = np.random.default_rng(0)
    sets = np.zeros((n_sets, n_labels))
    for row, size in enumerate(1 + rng.poisson(cardinality - 1, n_sets)):
        sets[row, (n_labels * rng.random(size) ** 2).astype(int)] = 1
    return with_storage(sets, as_sparse=True)[(n_sets * rng.random(N_ROWS) ** 3).astype(int)]


def generated_terms(Y: Labels) -> Matrix:
    """Half of a row's terms come with its labels. The others are noise, with a few frequent ones."""
    rng, half = np.random.default_rng(0), TERMS_PER_ROW // 2
    own = sparse.random_array((Y.shape[1], N_TERMS), density=half / Y.sum(axis=1).mean() / N_TERMS, rng=rng)
    rows = np.repeat(np.arange(Y.shape[0]), half)
    terms = (N_TERMS * rng.random(len(rows)) ** 3).astype(int)
    return with_storage(
        Y @ own + sparse.csr_array((rng.random(len(rows)), (rows, terms)), (Y.shape[0], N_TERMS))
    )


def write_data(folder: Path, real_labels: Path) -> None:
    corel = lm.load(catalogue_files("corel16k001")[0])
    descriptors = eurlex_labels(real_labels)
    data = {"corel16k001": (corel.X, corel.Y), "eurlex-ed": (generated_terms(descriptors), descriptors)}
    for name, shape in {"eurlex-dc": (412, 1.3, 1615), "eurlex-sm": (201, 2.2, 2504)}.items():
        Y = generated_labels(*shape)
        data[name] = lm.Preprocessor(max_features=100).fit_transform(generated_terms(Y)), Y
    for name, matrices in data.items():
        for part, matrix in zip("XY", matrices, strict=True):
            sparse.save_npz(folder / f"{name}-{part}.npz", sparse.csr_array(matrix), compressed=False)


def fold(method: str, stem: Path, env: Mapping[str, str]) -> list[float]:
    script = Path(__file__).with_name("costly_fold.py")
    # A shell stands between, since a child would inherit this process's peak memory.
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-P", str(script), method, str(stem)]
    return json.loads(subprocess.check_output(command, env=env))


def main() -> None:
    real_labels = Path(os.environ.get("LABELMETRIC_MIRROR") or "data", "eurlex-labels")
    if not real_labels.is_dir():
        print(f"skipped, as {real_labels} is missing")
        return
    with tempfile.TemporaryDirectory() as folder, earlier_release() as (release, earlier):
        write_data(Path(folder), real_labels)
        for method, name in ENTRIES:
            ours, theirs = (fold(method, Path(folder, name), env) for env in (os.environ, earlier))
            work, peer = f"{method} on {name}, precision {ours[2]:.4f}", f"{release}, {theirs[2]:.4f}"
            report(work, ours[0], peer, theirs[0])
            report(work, ours[1], peer, theirs[1], "MB")
