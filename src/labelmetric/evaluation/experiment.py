"""A stored data set, cut into the training and test rows of a fold."""

from pathlib import Path
from typing import Any

import numpy as np

from labelmetric import storage
from labelmetric.evaluation.tuning import Rows
from labelmetric.preprocessing import Preprocessor


class Experiment:
    def __init__(self, prepared: str | Path, folds: str | Path) -> None:
        self.data = storage.read(Path(prepared), "prepared data")
        self.rows = Rows(self.data["X"], self.data["Y"])
        self.fold_of_row = storage.read(Path(folds), "folds")["fold_of_row"]
        self.n_folds = int(self.fold_of_row.max()) + 1

    def indices(self, fold: int) -> tuple[Any, Any]:
        return np.flatnonzero(self.fold_of_row != fold), np.flatnonzero(self.fold_of_row == fold)

    def split(self, fold: int, preprocessing: dict[str, Any] | None) -> tuple[Rows, Rows]:
        """Training and test rows, both preprocessed as the training rows alone dictate."""
        train, test = map(self.rows.take, self.indices(fold))
        if preprocessing is None:
            return train, test
        preprocessor = Preprocessor(**preprocessing).fit(train.X)
        return Rows(preprocessor.transform(train.X), train.Y), Rows(preprocessor.transform(test.X), test.Y)
