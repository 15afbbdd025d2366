"""Write one pair's rows of scores.csv."""

import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from labelmetric import storage
from labelmetric._utils.escaping import write_csv
from labelmetric.evaluation.scores import SCORE_COLUMNS
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.specs import DatasetCells, PairSpec
from labelmetric.report.folders import publish, seal


def read_scores(cells: list[DatasetCells]) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """The table of scores, with a status where a data set has none, and the files that have some."""
    rows, parts = [], []
    for of_dataset in cells:
        path = Path(of_dataset.scores) if of_dataset.scores else None
        note = read_note(path, only_alone=True) if path else None
        if path and not note:
            part = storage.read(path, "scores")
            rows += [[row[column] for column in SCORE_COLUMNS] for row in part.pop("scores")]
            parts.append(part)
        else:
            status = note.status if note else of_dataset.status
            for pair, fold, measure in product(
                of_dataset.pairs, range(of_dataset.n_folds), of_dataset.measures
            ):
                rows.append([of_dataset.dataset, *pair, fold, measure, None, status])
    return pd.DataFrame(rows, columns=SCORE_COLUMNS).astype({"value": float}), parts


def run(spec: PairSpec) -> list[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        write_csv(read_scores([spec.cells])[0], made / spec.part)
        seal(made)
        publish(made, Path(spec.folder), spec.part)
    return [Path(spec.folder, spec.part)]
