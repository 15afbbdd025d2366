"""Store the folds that every method will use."""

from pathlib import Path
from typing import Any

import numpy as np

from labelmetric import storage
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.grouping import Grouping
from labelmetric.evaluation.exchange import read_folds
from labelmetric.evaluation.folds import NEVER_TESTED, Folds, drawn_folds, require_respected
from labelmetric.pipeline.specs import SplitSpec


def run(output: Path, data: Path, spec: SplitSpec) -> None:
    prepared = storage.read(data, "prepared data")
    rows = _as_dataset(prepared)
    grouping, Y = Grouping.of(rows, spec.links_rows), rows.targets
    if spec.files or prepared["is_test"].any():
        numbers, paths = prepared.get("row_numbers", 1 + np.arange(Y.shape[0])), list(map(Path, spec.files))
        folds = read_folds(paths, numbers) if paths else Folds.testing(prepared["is_test"][None])
        require_respected(folds, Grouping.of(rows, links_rows=False))
    else:
        drawn = spec.model_dump(include={"repeats", "seed", "stratify"})
        folds = drawn_folds(Y, grouping, spec.n_folds, name=spec.dataset, **drawn)
    first_fold = np.where(folds.tested.any(axis=0), folds.tested.argmax(axis=0), NEVER_TESTED)
    storage.write(output, "folds", folds._asdict() | {"fold_of_row": first_fold, "groups": grouping.groups})


def _as_dataset(prepared: dict[str, Any]) -> Dataset:
    return Dataset(
        prepared["X"],
        prepared["Y"],
        [],
        prepared["label_names"],
        text={str(at): cells for at, cells in enumerate(prepared.get("text", ()))},
        groups=prepared.get("groups"),
        times=prepared.get("times"),
        id_columns={str(at): ids for at, ids in enumerate(prepared.get("id_columns", ()))},
    )
