"""Store the folds that every method will use."""

from pathlib import Path

import numpy as np
from scipy import sparse

from labelmetric import storage
from labelmetric.datasets.folds import predefined_fold, random_folds, stratified_folds
from labelmetric.errors import InputError
from labelmetric.seeds import derive_seed


def run(output: Path, dataset: str, prepared: str, n_folds: int, stratify: bool, seed: int) -> None:
    data = storage.read(Path(prepared), "prepared data")
    n_rows, seed = data["Y"].shape[0], derive_seed(seed, dataset, "folds")
    if n_rows < n_folds:
        raise InputError(f"{dataset} has {n_rows} rows, fewer than the {n_folds} folds.")
    if data["is_test"].any():
        folds = predefined_fold(data["is_test"])
    elif stratify and sparse.issparse(data["Y"]):
        folds = stratified_folds(data["Y"], n_folds, seed)
    else:
        folds = random_folds(n_rows, n_folds, seed)
    if not np.isin(np.arange(n_folds), folds).all():
        raise InputError(f"{dataset} has too few rows to fill {n_folds} folds.")
    storage.write(output, "folds", {"fold_of_row": folds})
