"""Store the folds that every method will use."""

from pathlib import Path

from labelmetric import storage
from labelmetric._utils.seeds import derive_seed
from labelmetric.evaluation.folds import assign_folds, predefined_fold
from labelmetric.pipeline.specs import SplitSpec


def run(output: Path, data: Path, spec: SplitSpec) -> None:
    prepared = storage.read(data, "prepared data")
    if prepared["is_test"].any():
        folds = predefined_fold(prepared["is_test"])
    else:
        seed = derive_seed(spec.seed, spec.dataset, "folds")
        folds = assign_folds(prepared["Y"], spec.n_folds, seed, spec.stratify)
    storage.write(output, "folds", {"fold_of_row": folds})
