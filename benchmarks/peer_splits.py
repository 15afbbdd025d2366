"""The splits on which the recommended model meets its peers, as files that any environment can read."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import labelmetric as lm
from benchmarks.common import catalogue_files, random_folds
from benchmarks.raw_tables import NAMES as RAW_TABLES
from benchmarks.raw_tables import train_and_test
from labelmetric.features.mixed import MixedPreprocessor, inputs

TINY = 1000  # rows, under which one split is too noisy
MOST_TERMS = lm.KernelNeighbors.most_terms
TREE_WORDS = 5000  # the boosters would take hours on all the terms of a text


def write_splits(name: str, root: Path) -> list[Path]:
    """Three tenths of the rows are for testing, three times over for a tiny set, unless it has a split."""
    if not any(root.glob(f"{name}/*/test-labels.npz")):
        (_write_raw_table if name in RAW_TABLES else _write_table)(name, root / name)
    return sorted((root / name).iterdir())


def _write_table(name: str, root: Path) -> None:
    files = catalogue_files(name)
    labels = next((path for path in files if path.suffix == ".xml"), None)
    parts = [lm.load(path, labels) for path in files if path != labels]
    X = sparse.vstack([sparse.csr_array(part.X) for part in parts], format="csr")
    Y = sparse.vstack([part.targets for part in parts], format="csr")
    thirds = random_folds(X.shape[0], 10, 0) // 3
    for number in range(3 if X.shape[0] < TINY else 1):
        for part, rows in (("train", thirds != number), ("test", thirds == number)):
            _save(root / str(number), part, features=X[rows], labels=Y[rows])


def _write_raw_table(name: str, root: Path) -> None:
    """Its features are its own columns, words and pieces of words; `words` has the commonest words only."""
    train, test = train_and_test(name)
    rows = inputs(train, None)
    every, few = (
        MixedPreprocessor("auto", None, most, mark_empty=False).fit(rows)
        for most in (MOST_TERMS, 2 * TREE_WORDS)
    )
    for part, data in (("train", train), ("test", test)):
        features, fewer = (one.transform(inputs(data, None)) for one in (every, few))
        _save(
            root / "0",
            part,
            features=features,
            words=fewer[:, : fewer.terms.pieces.start],
            labels=data.targets,
        )
    words, pieces = features.terms
    np.save(root / "0/terms.npy", [words.start, pieces.start, pieces.stop])


def _save(folder: Path, part: str, **matrices: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind, matrix in matrices.items():
        sparse.save_npz(folder / f"{part}-{kind}.npz", matrix.astype(np.float64), compressed=False)
