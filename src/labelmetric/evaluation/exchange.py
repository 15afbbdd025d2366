"""Files that come from other tools: folds, and predictions. Rows count from 1, and folds from 0."""

from pathlib import Path
from typing import Any

import numpy as np

from labelmetric._utils.arrays import Booleans, Integers, label_matrix
from labelmetric.datasets.readers.sheets import Line, read_sheet
from labelmetric.errors import InputError, excerpt, listing, nearest_name
from labelmetric.evaluation.folds import NEVER_TESTED


def read_folds(path: Path, n_rows: int | None = None) -> Booleans:
    """Folds × rows: whether the fold tests the row. With repeats, a row has a line for each."""
    rows_by_fold: dict[int, set[int]] = {}
    for line in read_sheet(path, ("row", "fold")):
        row, fold = line.whole("row", 1, n_rows or np.inf), line.whole("fold", NEVER_TESTED)
        if row in rows_by_fold.setdefault(fold, set()):
            raise line.error(f"row {row} is in fold {fold} already.")
        rows_by_fold[fold].add(row)
    rows = {row for in_fold in rows_by_fold.values() for row in in_fold}
    rows_by_fold.pop(NEVER_TESTED, None)

    n_folds, n_rows = max(len(rows_by_fold), 1), n_rows or len(rows)
    if absent := [fold for fold in range(n_folds) if fold not in rows_by_fold]:
        raise InputError(f"{path}: has no fold {listing(absent)}; folds count from 0.")
    if absent := [row for row in range(1, n_rows + 1) if row not in rows]:
        raise InputError(
            f"{path}: has no row {listing(absent)}; "
            f"rows count from 1, and fold {NEVER_TESTED} is for rows that only train."
        )
    tested = np.zeros((n_folds, n_rows), dtype=bool)
    for fold, in_fold in rows_by_fold.items():
        tested[fold, [row - 1 for row in in_fold]] = True
    _require_sound_folds(path, tested)
    return tested


def _require_sound_folds(path: Path, tested: Booleans) -> None:
    times = tested.sum(axis=0)
    uneven = np.flatnonzero((times > 0) & (times != times.max()))
    if len(uneven):
        raise InputError(
            f"{path}: row {times.argmax() + 1} is in {times.max()} folds but row {uneven[0] + 1} in "
            f"{times[uneven[0]]}; each repeat must test every row once."
        )
    tests_all = tested.all(axis=1)
    if tests_all.any():
        raise InputError(f"{path}: fold {tests_all.argmax()} tests every row, and leaves none to train on.")


def read_predictions(path: Path, test_rows: Integers, n_rows: int, label_names: list[str]) -> dict[str, Any]:
    """The scores of one fold's test rows, and the predicted labels if the file tells them."""
    columns = [f"score_{name}" for name in label_names]
    lines = list(read_sheet(path, ["row"]))
    if lines:
        _require_score_columns(path, lines[0], columns)
    position = {row + 1: at for at, row in enumerate(test_rows)}
    scores = np.full((len(test_rows), len(columns)), np.nan)
    predicted = np.zeros(scores.shape)
    for line in lines:
        row = line.whole("row", 1, n_rows)
        if row not in position:
            raise line.error(
                f"row {row} is a training row of this fold; rows count from 1, and folds from 0."
            )
        if not np.isnan(scores[position[row], 0]):
            raise line.error(f"row {row} is there twice.")
        scores[position[row]] = [line.number(name) for name in columns]
        predicted[position[row], _labels(line, row, label_names)] = 1
    missing = test_rows[np.isnan(scores[:, 0])] + 1
    if len(missing):
        raise InputError(f"{path}: lacks the test row {listing(missing)}.")

    if "labels" in lines[0]:
        return {"scores": scores, "predicted": label_matrix(predicted)}
    are_probabilities = scores.min() >= 0 and scores.max() <= 1
    if are_probabilities:
        return {"scores": scores, "predicted": label_matrix(scores >= 0.5)}
    return {"scores": scores}  # other scores have no known threshold


def _require_score_columns(path: Path, line: Line, columns: list[str]) -> None:
    for name in line:
        if name.startswith("score_") and name not in columns:
            raise InputError(
                f"{path}: the column {excerpt(name)} names no label; {nearest_name(name, columns)}"
            )
    if absent := [name for name in columns if name not in line]:
        raise InputError(f"{path}: has no column {listing(absent)}.")


def _labels(line: Line, row: int, label_names: list[str]) -> list[int]:
    """The positions of the labels in the line's `labels` cell."""
    text = line.get("labels", "")
    # A label's own name may hold a semicolon. A leading apostrophe is a spreadsheet's mark for text.
    names = [text] if text in label_names else [name.strip() for name in text.removeprefix("'").split(";")]
    names = [name for name in names if name]
    for name in names:
        if name not in label_names:
            raise line.error(
                f"row {row} has the unknown label {excerpt(name)}; {nearest_name(name, label_names)}"
            )
    return [label_names.index(name) for name in names]
