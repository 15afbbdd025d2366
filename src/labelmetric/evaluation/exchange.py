"""Files that come from other tools: folds, and predictions. Rows count from 1, and folds from 0."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from labelmetric._utils.arrays import Booleans, Integers, label_matrix
from labelmetric.datasets.readers.sheets import Line, read_sheet
from labelmetric.datasets.readers.text import decode
from labelmetric.errors import InputError, excerpt, listing, nearest_name
from labelmetric.evaluation.folds import NEVER_TESTED, Folds

ROW_NUMBER = re.compile(r"[1-9]\d{0,8}")
FoldFiles: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
XC_LISTS = ("trSplit", "tstSplit")  # in the names of the files of training rows and of test rows


def fold_files(named: FoldFiles) -> list[Path]:
    """One file of folds; or the XC repository's two, of which one name is enough."""
    paths = [Path(named)] if isinstance(named, str | os.PathLike) else list(map(Path, named))
    for own in XC_LISTS:
        if len(paths) == 1 and own in paths[0].name:
            return [paths[0].with_name(paths[0].name.replace(own, other)) for other in XC_LISTS]
    if len(paths) not in (1, 2):
        raise InputError("`folds` takes one file of folds, or a file of training rows and one of test rows.")
    return paths


def count_folds(paths: list[Path]) -> int:
    return len(_listed_rows(paths[0])) if len(paths) == 2 else len(_rows_by_fold(paths[0], None)[0])


def read_folds(paths: list[Path], row_numbers: Integers) -> Folds:
    """`row_numbers` are those of the data set's rows in its file. With repeats, a row has a line for each."""
    if len(paths) == 2:
        return _from_lists(paths[0], paths[1], row_numbers)
    (path,) = paths
    by_fold, listed = _rows_by_fold(path, int(row_numbers.max()))
    if listed == set(range(1, len(row_numbers) + 1)):  # they may count only the rows that were kept
        row_numbers = 1 + np.arange(len(row_numbers))
    if absent := [row for row in row_numbers.tolist() if row not in listed]:
        raise InputError(
            f"{path}: has no row {listing(absent)}; "
            f"rows count from 1, and fold {NEVER_TESTED} is for rows that only train."
        )
    tested = np.array([np.isin(row_numbers, list(rows)) for rows in by_fold])
    _require_sound_folds(path, tested, row_numbers)
    return Folds.testing(tested)


def _rows_by_fold(path: Path, last_row: int | None) -> tuple[list[set[int]], set[int]]:
    """With all the rows that the file lists, tested or not."""
    rows_by_fold: dict[int, set[int]] = {}
    for line in read_sheet(path, ("row", "fold")):
        row, fold = line.whole("row", 1, last_row or np.inf), line.whole("fold", NEVER_TESTED)
        if row in rows_by_fold.setdefault(fold, set()):
            raise line.error(f"row {row} is in fold {fold} already.")
        rows_by_fold[fold].add(row)
    listed = {row for in_fold in rows_by_fold.values() for row in in_fold}
    rows_by_fold.pop(NEVER_TESTED, None)
    folds = range(max(len(rows_by_fold), 1))
    if absent := [fold for fold in folds if fold not in rows_by_fold]:
        raise InputError(f"{path}: has no fold {listing(absent)}; folds count from 0.")
    return [rows_by_fold[fold] for fold in folds], listed


def _listed_rows(path: Path) -> Integers:
    """Splits × rows. The file has a column for each split."""
    if not path.is_file():
        raise InputError(f"{path}: does not exist.")
    lines = decode(str(path), path.read_bytes()).splitlines()
    width = len(next(filter(None, map(str.split, lines))))
    for number, words in enumerate(map(str.split, lines), 1):
        if words and (len(words) != width or not all(ROW_NUMBER.fullmatch(word) for word in words)):
            raise InputError(f"{path}, line {number}: must have {width} numbers of rows, which count from 1.")
    return np.loadtxt(lines, np.int64, ndmin=2).T


def _from_lists(training: Path, test: Path, row_numbers: Integers) -> Folds:
    sides = []
    for path in (training, test):
        splits = _listed_rows(path)
        if splits.max() > row_numbers.max():
            raise InputError(f"{path}: lists row {splits.max()}, but the data ends at {row_numbers.max()}.")
        sides.append(np.array([np.isin(row_numbers, rows) for rows in splits]))
    trained, tested = sides
    if len(trained) != len(tested):
        raise InputError(f"{test}: has {len(tested)} splits, but {training} has {len(trained)}.")
    for fold, row in np.argwhere(trained & tested)[:1]:
        raise InputError(f"{test}: split {fold + 1} tests row {row_numbers[row]}, which it also trains on.")
    return Folds(tested, trained)


def _require_sound_folds(path: Path, tested: Booleans, row_numbers: Integers) -> None:
    times = tested.sum(axis=0)
    uneven = np.flatnonzero((times > 0) & (times != times.max()))
    if len(uneven):
        raise InputError(
            f"{path}: row {row_numbers[times.argmax()]} is in {times.max()} folds but row "
            f"{row_numbers[uneven[0]]} in {times[uneven[0]]}; each repeat must test every row once."
        )
    tests_all = tested.all(axis=1)
    if tests_all.any():
        raise InputError(f"{path}: fold {tests_all.argmax()} tests every row, and leaves none to train on.")


def read_predictions(
    path: Path, test_rows: Integers, last_row: int, label_names: list[str]
) -> dict[str, Any]:
    """The scores of the test rows with these numbers, and the predicted labels if the file tells them."""
    columns = [f"score_{name}" for name in label_names]
    lines = list(read_sheet(path, ["row"]))
    if lines:
        _require_score_columns(path, lines[0], columns)
    position = {row: at for at, row in enumerate(test_rows)}
    scores = np.full((len(test_rows), len(columns)), np.nan)
    predicted = np.zeros(scores.shape)
    for line in lines:
        row = line.whole("row", 1, last_row)
        if row not in position:
            raise line.error(
                f"row {row} is a training row of this fold; rows count from 1, and folds from 0."
            )
        if not np.isnan(scores[position[row], 0]):
            raise line.error(f"row {row} is there twice.")
        scores[position[row]] = [line.number(name) for name in columns]
        predicted[position[row], _labels(line, row, label_names)] = 1
    missing = test_rows[np.isnan(scores[:, 0])]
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
