"""Write one pair's rows of scores.csv."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from labelmetric import storage
from labelmetric._utils.escaping import write_csv
from labelmetric.evaluation.scores import SCORE_COLUMNS
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.specs import Cells
from labelmetric.report.folders import seal


def read_scores(cells: list[Cells], paths: list[Path]) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """The table of scores, with a status where a data set has none, and the files that have some."""
    by_name, rows, parts = {path.name: path for path in paths}, [], []
    for share in cells:
        note = read_note(by_name[share.scores], only_alone=True) if share.scores else None
        if share.scores and not note:
            parts.append(storage.read(by_name[share.scores], "scores"))
            rows += [[row[column] for column in SCORE_COLUMNS] for row in parts[-1].pop("scores")]
            continue
        for pair, fold, measure in product(share.pairs, range(share.n_folds), share.measures):
            rows.append([share.dataset, *pair, fold, measure, None, note.status if note else share.status])
    return pd.DataFrame(rows, columns=SCORE_COLUMNS).astype({"value": float}), parts


def run(output: Path, scores: list[Path], spec: Cells) -> None:
    ((learner, classifier),) = spec.pairs
    write_csv(read_scores([spec], scores)[0], output / "pairs" / spec.dataset / learner / f"{classifier}.csv")
    seal(output)
