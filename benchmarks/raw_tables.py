"""Tables with raw text, each as training rows and test rows.

GoEmotions is in the catalogue. The others must lie in data/ or in the mirror; docs/peers.md describes them.
"""

import os
import warnings
from pathlib import Path

import labelmetric as lm
from benchmarks.common import catalogue_files, random_folds
from labelmetric.errors import DataNotice

NAMES = ("goemotions", "cooking", "hoc", "movies")


def own_file(name: str, file: str) -> Path:
    folders = ("data", os.environ.get("LABELMETRIC_MIRROR") or "data")
    paths = [Path(folder, name, file) for folder in folders]
    return next((path for path in paths if path.is_file()), paths[0])


def train_and_test(name: str) -> tuple[lm.Dataset, lm.Dataset]:
    warnings.simplefilter("ignore", DataNotice)
    if name == "goemotions":
        first, second = catalogue_files(name)
        train = lm.load(first, "labels", header=["text", "labels", "id"], text="text", id="id")
        return train, lm.load(second, like=train)
    if name == "movies":
        data = lm.load(own_file(name, "movies_metadata.csv"), "genres")
        is_test = random_folds(data.X.shape[0], 10, 0) < 3
        return data.take(~is_test), data.take(is_test)
    train = lm.load(own_file(name, "train.csv"), "tags")
    return train, lm.load(own_file(name, "test.csv"), like=train)
