"""Read a data set's files, and store its features, labels and statistics."""

from pathlib import Path

from labelmetric import storage
from labelmetric._utils.arrays import with_storage
from labelmetric.datasets.audit import statistics
from labelmetric.datasets.preparation import narrowed, read_parts, require_two_labels
from labelmetric.errors import InputError
from labelmetric.pipeline.locations import verified_paths
from labelmetric.pipeline.specs import PrepareSpec


def run(output: Path, receipt: Path, spec: PrepareSpec) -> None:
    paths = [path for path in verified_paths(receipt) if path.suffix.lower() != ".xml"]
    labels, is_predefined = (
        storage.read(receipt, "sources")["labels"] or spec.labels,
        spec.split == "predefined",
    )
    data, in_last = read_parts(paths, labels, spec.regression)
    shape = (*data.X.shape, data.targets.shape[1])
    if spec.source_shape and shape != spec.source_shape:
        raise InputError(
            f"{paths[0]}: should give {spec.source_shape} rows, features and labels, not {shape}."
        )
    if is_predefined and len(paths) < 2:
        raise InputError(f"{paths[0]}: a predefined split needs a training file and a test file in `path`.")
    data, is_test = narrowed(data, in_last & is_predefined, spec.drop_unlabelled, spec.min_label_rows)
    if not spec.regression:
        require_two_labels(paths[0], data)
    content = {
        "X": with_storage(data.X),
        "Y": data.targets,
        "is_test": is_test,
        "feature_names": data.feature_names,
        "label_names": data.label_names,
        "statistics": statistics(data),
        "audit": data.notices,
    }
    storage.write(output, "prepared data", content)
