"""The parts of a model file, as earlier formats held them."""

import io
import json
import math
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Matrix, dense
from labelmetric.classifiers.recommended._calibration import blend
from labelmetric.classifiers.recommended._svm_solver import stored_margins
from labelmetric.classifiers.rivals.powerset import LabelPowerset
from labelmetric.datasets.schema.definition import Column, Feature, Numbered, Role, Schema, Unused
from labelmetric.trees.forest import PlainForest

# By a class's name, the one that it had when it was first stored, and which its files still use.
FIRST_NAMES = {"Scaler": "View", "LinearSVMs": "LabelMachines"}


class WideRegression(BaseEstimator):
    """Format 2's linear SVMs on text, with a kernel regression on any other columns. It only predicts."""

    gamma_ = 0.0
    array_axes: ClassVar = {"weights_": "terms labels"}

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize

    def predict(self, X: Matrix) -> Floats:
        evidence = [stored_margins(self.view_.transform(X[:, self.used_]), self.weights_)]
        if self.kernel_:
            evidence.append(self.kernel_.predict(dense(X[:, self.full_])))
        return blend(evidence, self.blend_)


class Roles(NamedTuple):
    """What stood in for the schema in formats 2 and 3. Files hold the fields by position."""

    labels: int | tuple[str, ...] | None = None
    id: str | None = None
    text: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    separator: tuple[str, ...] = ()
    header: bool | None = None
    sheet: str | None = None
    label_names: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # every column's name, in a table of cells
    units: tuple[tuple[str, str], ...] = ()  # of its numeric columns; "" is none
    inferred: tuple[str, ...] = ()  # the id, if nobody named it
    delimiter: str | None = None  # of a file with no header; "" for fastText, which has none


def upgrade_encoded(model: dict[str, Any]) -> None:
    """What must change before the model's parts are made."""
    state = model["state"]
    if state.get("schema"):
        state["schema"]["fields"].pop("encoding", None)  # format 4 took it for any file that was not UTF-8
    classifier = state["classifier"]
    if classifier["type"] == "TunedExtraTrees" and classifier["state"]["forest_"]["type"] == "skops":
        forest = _copied_forest(classifier["state"]["forest_"]["bytes"].tobytes())
        classifier["state"]["forest_"] = {"type": "PlainForest", "state": vars(forest)}


def upgrade_attributes(model: dict[str, Any], version: int) -> None:
    """What must change in the model's own attributes, once they are made."""
    roles, schema = model.pop("roles", Roles()), model.get("schema")
    if schema is None or schema.features != model["features"]:
        schema = _schema(model["features"], roles)
    model["schema"] = replace(schema, label_names=tuple(model["label_names"]))
    if version < 4:  # we pooled an encoder's tokens ourselves
        model["encoder_is_as_published"] = False
    classifier = model["classifier"]
    if version < 5 and isinstance(classifier, LabelPowerset) and classifier.threshold is None:
        classifier.threshold = math.nextafter(0.5, 1)  # it predicted each label whose score was above a half


def _copied_forest(skops_file: bytes) -> PlainForest:
    """Format 1 held scikit-learn's trees, which its later versions cannot load. Their arrays are enough."""
    members = []
    with zipfile.ZipFile(io.BytesIO(skops_file)) as archive:
        forest = json.loads(archive.read("schema.json"))["content"]["content"]
        for member in forest["estimators_"]["content"]:
            stored = member["content"]["content"]["tree_"]["content"]["content"]
            nodes, values = (
                np.load(io.BytesIO(archive.read(stored[name]["file"]))) for name in ("nodes", "values")
            )
            tree = SimpleNamespace(
                node_count=len(nodes),
                children_left=nodes["left_child"],
                children_right=nodes["right_child"],
                feature=nodes["feature"],
                threshold=nodes["threshold"],
                value=values,
            )
            members.append(SimpleNamespace(tree_=tree))
    return PlainForest(SimpleNamespace(estimators_=members), with_values=False)


def _schema(features: Sequence[Feature], roles: Roles) -> Schema:
    units, had_cells = dict(roles.units), set(roles.columns)

    def column(name: str, categories: tuple[str, ...] | None) -> Column:
        if categories is not None:
            return Column(name, Role.CATEGORY, categories=categories)
        if name in had_cells and name not in units:
            # Words for yes and no. Whether they were x and blank was not stored; only there are blanks usual.
            return Column(name, Role.FLAG, blank_is_no=True)
        return Column(name, Role.NUMBER, unit=units.get(name))

    numbering = features.numbers if isinstance(features, Numbered) else None
    columns = [column(*feature) for feature in features] if numbering is None else []
    columns += [Column(name, Role.TEXT) for name in roles.text]
    if roles.id:
        columns.append(Column(roles.id, Role.ID, why=Unused.ID if roles.id in roles.inferred else None))
    if roles.separator and isinstance(roles.labels, tuple):
        columns += [Column(name, Role.TAGS, separators=roles.separator) for name in roles.labels]
    return Schema(
        columns=tuple(columns),
        numbering=numbering,
        label_choice=roles.labels,
        names_by_number=roles.label_names,
        header=roles.columns if roles.header is False else None,
        delimiter=roles.delimiter,
    )
