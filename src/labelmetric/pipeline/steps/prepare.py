"""Read a data set's files, and store its features, labels and statistics."""

from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric.arrays import with_storage
from labelmetric.datasets.audit import audit, statistics
from labelmetric.datasets.preparation import narrowed, read_parts, require_two_labels
from labelmetric.errors import InputError
from labelmetric.pipeline.locations import verified_paths


def run(
    output: Path,
    receipt: str,
    labels: Any,
    regression: bool,
    split: str,
    drop_unlabelled: bool,
    min_label_rows: int,
    source_shape: list[int] | None,
) -> None:
    paths = [path for path in verified_paths(receipt) if path.suffix.lower() != ".xml"]
    data, in_last = read_parts(paths, labels, regression)
    shape = [*data.X.shape, data.targets.shape[1]]
    if source_shape and shape != source_shape:
        raise InputError(
            f"{paths[0]}: should give {source_shape} rows, features and labels, but gives {shape}."
        )
    if split == "predefined" and len(paths) < 2:
        raise InputError(f"{paths[0]}: a predefined split needs a training file and a test file in `path`.")
    data, is_test = narrowed(data, in_last & (split == "predefined"), drop_unlabelled, min_label_rows)
    if not regression:
        require_two_labels(paths[0], data)
    content = {
        "X": with_storage(data.X),
        "Y": data.targets,
        "is_test": is_test,
        "feature_names": data.feature_names,
        "label_names": data.label_names,
        "statistics": statistics(data),
        "audit": data.notices + audit(data),
    }
    storage.write(output, "prepared data", content)
