"""Whether the arrays of a loaded model fit together. Compiled loops and sparse products do not check."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils import estimators
from labelmetric.datasets.schema.definition import Numbered, Role
from labelmetric.features.mixed import Mixed
from labelmetric.models.model import Model

SHARED_AXES = ("rows", "labels")  # any other axis belongs to the estimator that names it


class DeclaredArray(NamedTuple):
    name: str
    axes: list[str]
    shape: tuple[int, ...]


@estimators.with_plain_output()
def require_consistent(model: Model) -> None:
    """Arrays that share an axis agree on it, and one row gets through with a score for each label."""
    sizes = {"labels": len(model.label_names)}
    if model.examples:
        labels, *by_row = model.examples
        sizes["rows"] = labels.shape[0]
        has_every_row = all(len(cells) == sizes["rows"] for cells in by_row if cells is not None)
        if labels.shape[1] != sizes["labels"] or not has_every_row:
            raise ValueError("its training examples disagree in shape")
    for step in (model.preprocessor, model.learner, model.classifier, model.similar_rows):
        _require_matching_axes(step, sizes)
    _require_a_row_gets_through(model)


def _require_matching_axes(step: Any, known_sizes: dict[str, int]) -> None:
    sizes = dict(known_sizes)
    for name, axes, shape in _declared_arrays(step):
        # The first array that has an axis gives its size.
        expected = [sizes.setdefault(axis, size) for axis, size in zip(axes, shape, strict=False)]
        if len(axes) != len(shape) or tuple(expected) != shape:
            raise ValueError(f"{name} has the shape {shape}, which does not fit the other arrays")


def _require_a_row_gets_through(model: Model) -> None:
    embedded = estimators.transform(model.learner, model.preprocessor.transform(_blank_row(model)))
    similar = model.similar_rows
    if similar and similar.points_.shape[1] != similar.points(embedded).shape[1]:
        raise ValueError("its training rows have other columns than a new row")
    for found in estimators.scores_and_predictions(model.classifier, embedded):
        if found.shape != (1, len(model.label_names)):
            raise ValueError(f"it predicts {found.shape[-1]} labels, but names {len(model.label_names)}")


def _blank_row(model: Model) -> Any:
    if isinstance(model.features, Numbered):
        width = len(model.features)
    else:
        width = sum(len(feature.column_names) for feature in model.features)
    texts = [[""] for _ in model.schema.having(Role.TEXT)]
    embeddings = np.zeros((1, model.preprocessor.n_embedded_)) if model.encoder else None
    return Mixed.of(sparse.csr_array((1, width)), texts, embeddings)


def _declared_arrays(step: Any) -> Iterator[DeclaredArray]:
    """The arrays that a step and its parts list in `array_axes`."""
    if not estimators.is_ours(step):
        return
    owner = type(step).__name__
    axes_by_attribute = getattr(step, "array_axes", {}) | {"origin_": "features"}
    for attribute, axis_names in axes_by_attribute.items():
        value = getattr(step, attribute, None)
        if value is not None:
            axes = [axis if axis in SHARED_AXES else f"{id(step)}.{axis}" for axis in axis_names.split()]
            shape = value.shape if hasattr(value, "shape") else (len(value),)
            yield DeclaredArray(f"{owner}.{attribute}", axes, shape)
    if hasattr(step, "n_features_in_"):
        yield DeclaredArray(f"{owner}.n_features_in_", [f"{id(step)}.features"], (step.n_features_in_,))
    for value in getattr(step, "__dict__", {}).values():
        parts = value if isinstance(value, list) else [value]
        for part in parts:
            yield from _declared_arrays(part)
