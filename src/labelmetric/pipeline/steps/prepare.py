"""Read a data set's files, and store its features, labels and statistics."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric._utils import hub
from labelmetric._utils.arrays import Booleans, with_storage
from labelmetric.datasets.audit import statistics
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.preparation import (
    narrowed,
    read_parts,
    require_text,
    require_two_labels,
    without_empty_rows,
)
from labelmetric.datasets.prepared import write_prepared
from labelmetric.datasets.sources.sidecars import label_file
from labelmetric.errors import InputError
from labelmetric.features.sentences import embed, pinned
from labelmetric.pipeline.receipts import verified_paths
from labelmetric.pipeline.specs import PrepareSpec


def run(output: Path, receipt: Path, spec: PrepareSpec) -> None:
    paths = [path for path in verified_paths(receipt) if path.suffix.lower() != ".xml"]
    paths = [path for path in paths if path not in map(Path, spec.side_files)]
    labels = storage.read(receipt, "sources")["labels"] or spec.labels  # an embedded copy has its own
    data, is_test = _read(paths, labels, spec)
    if spec.drop_empty:
        data, is_test = without_empty_rows(data, is_test)
    data, is_test = narrowed(data, is_test, spec.drop_unlabelled, spec.min_label_rows)
    if not spec.regression:
        require_two_labels(paths[0], data)
    for path in (*paths, *map(Path, spec.side_files)):  # the notices go into the report
        data.notices = [notice.replace(str(path), path.name) for notice in data.notices]
    embeddings = None
    if spec.encoder:
        require_text(paths[0], data, "`text`")
        with hub.from_cache_only():  # where `fetch_model` has put it
            encoder = pinned(spec.encoder)
            embeddings = embed(encoder, list(data.text.values()))
        data.notices.append(f"The sentence encoder is {Path(encoder).name}.")
    write_prepared(output, replace(data, X=with_storage(data.X)), is_test, statistics(data), embeddings)


def _read(paths: list[Path], labels: Any, spec: PrepareSpec) -> tuple[Dataset, Booleans]:
    """The files as one data set, and which of its rows a predefined split tests."""
    if len(paths) > 1 and label_file(spec.labels, paths[0]):
        raise InputError(f"{spec.labels}: a second file of labels goes with a single file in `path`.")
    is_predefined = spec.split == "predefined"
    # A row that `drop_unlabelled` drops still counts in the shape that the files must have.
    options = ({"untagged": "keep"} if spec.drop_unlabelled else {}) | spec.options
    data, in_last_file = read_parts(paths, labels, spec.regression, **options)
    shape = (*data.X.shape, data.targets.shape[1])
    if spec.source_shape and shape != spec.source_shape:
        raise InputError(
            f"{paths[0]}: should give {spec.source_shape} rows, features and labels, not {shape}."
        )
    if is_predefined and len(paths) < 2:
        raise InputError(f"{paths[0]}: a predefined split needs a training file and a test file in `path`.")
    return data, in_last_file & is_predefined
