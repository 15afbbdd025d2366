"""Writing a model file. `file.py` describes the format, and reads it."""

import os
from dataclasses import fields
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric import __version__, storage
from labelmetric._utils.files import require_replaceable
from labelmetric.datasets.schema.definition import Column, Numbered, Schema
from labelmetric.errors import InputError
from labelmetric.models._parts import RECORDS, is_part, tag_of
from labelmetric.trees.forest import PlainForest


def require_room_for_model(path: Path) -> None:
    require_replaceable(path, lambda file: storage.holds(file, "model"), "a model")


def save_model(model: object, path: str | os.PathLike[str]) -> None:
    require_room_for_model(Path(path))
    encoded = {"type": "Model", "state": _encoded_attributes(model)}
    storage.write(Path(path), "model", {"written_by": __version__, "model": encoded})


def _encoded(value: Any) -> Any:
    tag = tag_of(type(value).__name__)
    if is_part(type(value)):
        return {"type": tag, "state": _encoded_attributes(value)}
    if isinstance(value, Schema):
        return {"type": tag, "fields": _schema_fields(value)}
    if isinstance(value, Numbered):
        return {"type": tag, "range": [value.numbers.start, value.numbers.stop]}
    if type(value) in (list, tuple, *RECORDS.values()):
        return {"type": tag, "items": [_encoded(item) for item in value]}
    is_array = sparse.issparse(value) or (isinstance(value, np.ndarray) and not value.dtype.hasobject)
    if is_array or value is None or isinstance(value, str | int | float | np.generic):
        return value
    import skops.io

    try:
        return {"type": "skops", "bytes": np.frombuffer(skops.io.dumps(value), np.uint8)}
    except Exception as error:
        raise InputError(f"A {tag} cannot be saved without pickle ({error}).") from error


def _encoded_attributes(owner: object) -> dict[str, Any]:
    attributes = {name: value for name, value in vars(owner).items() if not _is_cached(owner, name)}
    if forests := attributes.get("forests_"):  # NJE's may be scikit-learn's
        attributes["forests_"] = [
            forest if isinstance(forest, PlainForest) else PlainForest(forest) for forest in forests
        ]
    return {name: _encoded(value) for name, value in attributes.items()}


def _is_cached(owner: object, attribute: str) -> bool:
    """Such a one only saves time, and is made again when it is needed."""
    return isinstance(getattr(type(owner), attribute, None), cached_property)


def _schema_fields(schema: Schema) -> dict[str, Any]:
    columns = [_changed_fields(column) for column in schema.columns]
    numbering = schema.numbering and [schema.numbering.start, schema.numbering.stop]
    return _changed_fields(schema) | {"columns": columns, "numbering": numbering}


def _changed_fields(record: Schema | Column) -> dict[str, Any]:
    """By name, those that differ from their defaults."""
    changed = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if value != field.default:
            changed[field.name] = value.value if isinstance(value, Enum) else value
    return changed
