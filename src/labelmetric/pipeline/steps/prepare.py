"""Read a data set's files, and store its features, labels and statistics."""

import json
from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric.arrays import with_storage
from labelmetric.datasets.audit import audit, statistics
from labelmetric.datasets.preparation import narrowed, read_parts
from labelmetric.errors import InputError
from labelmetric.files import sha256
from labelmetric.pipeline.locations import real_path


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
    checksums = json.loads(Path(receipt).read_text(encoding="utf-8"))["checksums"]
    for path, checksum in checksums.items():
        if sha256(real_path(path)) != checksum.lower():
            raise InputError(f"{path}: changed after the run began; run again.")
    paths = [real_path(path) for path in checksums if not path.lower().endswith(".xml")]
    data, in_last = read_parts(paths, labels, regression)
    shape = [*data.X.shape, data.targets.shape[1]]
    if source_shape and shape != source_shape:
        raise InputError(
            f"{paths[0]}: should give {source_shape} rows, features and labels, but gives {shape}."
        )
    if split == "predefined" and len(paths) < 2:
        raise InputError(f"{paths[0]}: a predefined split needs a training file and a test file in `path`.")
    data, is_test = narrowed(data, in_last & (split == "predefined"), drop_unlabelled, min_label_rows)
    if not regression and (data.targets.sum(axis=0) > 0).sum() < 2:
        raise InputError(f"{paths[0]}: fewer than two labels occur, so there is nothing to rank.")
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
