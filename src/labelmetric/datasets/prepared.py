"""A data set as the workflow stores it."""

from pathlib import Path
from typing import Any

import numpy as np

from labelmetric import storage
from labelmetric._utils.arrays import Booleans, Floats
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.grouping import numbered_groups
from labelmetric.datasets.schema.definition import Feature


def write_prepared(
    path: Path,
    data: Dataset,
    is_test: Booleans,
    statistics: dict[str, Any],
    embeddings: Floats | None = None,
    form: str | None = None,
) -> None:
    """`is_test` marks the test rows of a predefined split, and `form` is that of images."""
    content = {
        "X": data.X,
        "Y": data.targets,
        "is_test": is_test,
        "row_numbers": 1 + np.arange(len(is_test)) if data.row_numbers is None else data.row_numbers,
        "feature_names": list(data.feature_names),
        "label_names": data.label_names,
        "statistics": statistics,
        "audit": data.notices,
        "groups": None if data.groups is None else numbered_groups(data.groups),
        "id_columns": list(map(numbered_groups, data.id_columns.values())),
        "times": data.times,
        "text": list(data.text.values()),
        "embeddings": embeddings,
        "form": form,
    }
    storage.write(path, "prepared data", content)


def as_dataset(prepared: dict[str, Any]) -> Dataset:
    """Its columns of text and of ids are named by their positions."""
    return Dataset(
        prepared["X"],
        prepared["Y"],
        list(map(Feature, prepared["feature_names"])),
        prepared["label_names"],
        text={str(at): cells for at, cells in enumerate(prepared["text"])},
        groups=prepared["groups"],
        times=prepared["times"],
        id_columns={str(at): ids for at, ids in enumerate(prepared["id_columns"])},
    )
