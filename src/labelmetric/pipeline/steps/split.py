"""Store the folds that every method will use."""

from pathlib import Path

import numpy as np

from labelmetric import storage
from labelmetric.evaluation.exchange import read_folds
from labelmetric.evaluation.folds import NEVER_TESTED, repeated_folds, time_folds
from labelmetric.pipeline.specs import SplitSpec


def run(output: Path, data: Path, spec: SplitSpec) -> None:
    prepared = storage.read(data, "prepared data")
    Y, content = prepared["Y"], {}
    if spec.file:
        tested = read_folds(Path(spec.file[0]), Y.shape[0])
    elif prepared["is_test"].any():
        tested = prepared["is_test"][None]
    elif "times" in prepared:
        tested, content["trained"] = time_folds(prepared["times"], spec.n_folds, spec.repeats)
    else:
        groups = prepared.get("groups")
        tested = repeated_folds(Y, spec.n_folds, spec.repeats, spec.seed, spec.dataset, spec.stratify, groups)
    first_fold = np.where(tested.any(axis=0), tested.argmax(axis=0), NEVER_TESTED)
    storage.write(output, "folds", {"fold_of_row": first_fold, "tested": tested} | content)
