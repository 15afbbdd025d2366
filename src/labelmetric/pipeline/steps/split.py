"""Store the folds that every method will use."""

from pathlib import Path

import numpy as np

from labelmetric import storage
from labelmetric.datasets.grouping import Grouping
from labelmetric.datasets.prepared import as_dataset
from labelmetric.evaluation.exchange import read_folds
from labelmetric.evaluation.folds import NEVER_TESTED, Folds, drawn_folds, require_respected
from labelmetric.pipeline.specs import SplitSpec


def run(output: Path, data: Path, spec: SplitSpec) -> None:
    prepared = storage.read(data, "prepared data")
    rows = as_dataset(prepared)
    grouping, Y = Grouping.of(rows, spec.links_rows), rows.targets
    if spec.files or prepared["is_test"].any():
        numbers, paths = prepared["row_numbers"], list(map(Path, spec.files))
        folds = read_folds(paths, numbers) if paths else Folds.testing(prepared["is_test"][None])
        require_respected(folds, Grouping.of(rows, links_rows=False))
    else:
        drawn = spec.model_dump(include={"repeats", "seed", "stratify"})
        folds = drawn_folds(Y, grouping, spec.n_folds, name=spec.dataset, **drawn)
    first_fold = np.where(folds.tested.any(axis=0), folds.tested.argmax(axis=0), NEVER_TESTED)
    storage.write(output, "folds", folds._asdict() | {"fold_of_row": first_fold, "groups": grouping.groups})
