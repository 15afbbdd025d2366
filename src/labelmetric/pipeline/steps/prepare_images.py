"""Store an image data set in one form: thumbnails, pixels, a backbone's features or bags."""

from pathlib import Path

import numpy as np

from labelmetric.datasets.audit import statistics
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.images import read_bags, read_image, read_image_list
from labelmetric.datasets.preparation import require_two_labels
from labelmetric.datasets.prepared import write_prepared
from labelmetric.errors import InputError
from labelmetric.pipeline.receipts import verified_paths
from labelmetric.pipeline.specs import ImageSpec


def run(output: Path, receipt: Path, spec: ImageSpec) -> None:
    paths, size, backbone = verified_paths(receipt), spec.size, spec.backbone
    folder = next(path for path in paths if path.is_dir())
    files, Y, label_names = read_image_list(paths[0], folder, spec.labels)
    if size is None:
        bag_files = [path for path in paths if path.suffix == ".mat"]
        if not bag_files:
            raise InputError(
                f"{paths[0]}: comes with no MATLAB file of bags, so leave `miml` out of its study."
            )
        X = read_bags(bag_files[0])
    else:
        X = np.stack([read_image(file, size) for file in files])
    if backbone:
        from labelmetric.deep.backbone import backbone_features

        X = backbone_features(X, backbone, offline=True)  # `fetch_model` has cached it
    data = Dataset(X.reshape(len(X), -1), Y, [], label_names)
    require_two_labels(paths[0], data)
    no_test_rows = np.zeros(len(X), dtype=bool)
    write_prepared(output, data, no_test_rows, statistics(data) | {"features": None}, form=spec.form)
