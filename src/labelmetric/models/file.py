"""The model file. Our estimators are stored as names and arrays, so loading them runs no code.

Any other estimator is stored by skops, and loads only if skops or the user trusts its types. The tags of
`_tags.py` and the attributes of those classes are part of the format: changing one needs a migration.
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric import __version__, storage
from labelmetric.classifiers.baselines import TunedExtraTrees
from labelmetric.datasets.numbered import Numbered
from labelmetric.datasets.schema.definition import Column, Feature, Role, Schema, Unused
from labelmetric.errors import InputError
from labelmetric.learners.nje import NJE
from labelmetric.models._tags import ESTIMATORS, RECORDS, tag_of
from labelmetric.models.consistency import require_consistent
from labelmetric.models.model import Model
from labelmetric.trees.forest import PlainForest

TREE = "sklearn.tree._tree.Tree"


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    storage.write(Path(path), "model", {"written_by": __version__, "model": _encoded(model)})


def load_model(path: str | os.PathLike[str], trust: Sequence[str] = ()) -> Model:
    """Load what `labelmetric fit` or `Model.save` wrote.

    `trust` names the third-party types that may be loaded, such as "my_method.MyTransformer".

    Examples
    --------
    >>> from labelmetric.cli import main
    >>> _ = Path("a.csv").write_text("x,a,b\\n" + "".join(f"{x},{int(x < 20)},{x % 2}\\n" for x in range(40)))
    >>> main(["fit", "a.csv", "--labels", "a", "b", "--learner", "original", "-o", "a.model"])
    Wrote a.model: mlknn, on 40 rows, 1 features and 2 labels.
    0
    >>> load_model("a.model").label_names
    ['a', 'b']
    """
    content = storage.read(Path(path), "model")
    try:
        model = _decoded(content["model"], Path(path), trust)
        if not isinstance(model, Model):
            raise TypeError("it holds no model")
        require_consistent(model)
    except InputError:
        raise
    except Exception as error:  # skops and users' classes fail in many ways
        raise InputError(f"{path}: cannot be loaded ({type(error).__name__}: {error}).") from error
    return model


def _encoded(value: Any) -> Any:
    name = tag_of(type(value))
    if ESTIMATORS.get(name) is type(value):
        state = {key: item for key, item in vars(value).items() if not _is_cached(value, key)}
        if isinstance(value, NJE):
            state["forests_"] = [
                forest if isinstance(forest, PlainForest) else PlainForest(forest)
                for forest in value.forests_
            ]
        return {"type": name, "state": {key: _encoded(item) for key, item in state.items()}}
    if isinstance(value, Schema):
        return {"type": name, "fields": _schema_fields(value)}
    if isinstance(value, Numbered):
        return {"type": name, "range": [value.numbers.start, value.numbers.stop]}
    if type(value) in (list, tuple, *RECORDS.values()):
        return {"type": name, "items": [_encoded(item) for item in value]}
    is_array = sparse.issparse(value) or (isinstance(value, np.ndarray) and not value.dtype.hasobject)
    if is_array or value is None or isinstance(value, str | int | float | np.generic):
        return value
    import skops.io

    try:
        return {"type": "skops", "bytes": np.frombuffer(skops.io.dumps(value), np.uint8)}
    except Exception as error:
        raise InputError(f"A {name} cannot be saved without pickle ({error}).") from error


def _is_cached(owner: Any, attribute: str) -> bool:
    """Such a one only saves time, and is made again when it is needed."""
    return isinstance(getattr(type(owner), attribute, None), cached_property)


def _decoded(value: Any, path: Path, trust: Sequence[str]) -> Any:
    if not isinstance(value, dict):
        return value
    if value["type"] == "skops":
        return _third_party(value["bytes"].tobytes(), path, trust)
    if value["type"] == "Schema":
        return _schema(**value["fields"])
    if "range" in value:
        return Numbered(range(*value["range"]), Feature)
    if "items" in value:
        items = [_decoded(item, path, trust) for item in value["items"]]
        return (
            RECORDS[value["type"]](*items)
            if value["type"] in RECORDS
            else {"list": list, "tuple": tuple}[value["type"]](items)
        )
    instance, state = object.__new__(ESTIMATORS[value["type"]]), dict(value["state"])
    if isinstance(instance, TunedExtraTrees) and state["forest_"]["type"] == "skops":
        # Format 1 held scikit-learn's trees. They are only copied, and the copy is checked before use.
        instance.forest_ = PlainForest(
            _decoded(state.pop("forest_"), path, [*trust, TREE]), with_values=False
        )
    vars(instance).update({key: _decoded(item, path, trust) for key, item in state.items()})
    return instance


def _schema_fields(schema: Schema) -> dict[str, Any]:
    """By name, and only those that differ from their defaults."""

    def stored(record: Any) -> dict[str, Any]:
        values = ((field.name, getattr(record, field.name), field.default) for field in fields(record))
        return {
            key: one.value if isinstance(one, Enum) else one for key, one, default in values if one != default
        }

    numbering = schema.numbering and [schema.numbering.start, schema.numbering.stop]
    return stored(schema) | {"columns": list(map(stored, schema.columns)), "numbering": numbering}


def _schema(columns: list[dict[str, Any]], numbering: list[int] | None, **others: Any) -> Schema:
    def frozen(values: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}

    def column(role: str, why: str | None = None, **rest: Any) -> Column:
        return Column(role=Role(role), why=Unused(why) if why else None, **frozen(rest))

    return Schema(
        tuple(column(**one) for one in columns), range(*numbering) if numbering else None, **frozen(others)
    )


def _third_party(content: bytes, path: Path, trust: Sequence[str]) -> Any:
    import skops.io

    needed = skops.io.get_untrusted_types(data=content)
    if untrusted := [name for name in needed if name not in trust]:
        flags = " ".join(f"--trust {name}" for name in untrusted)
        raise InputError(
            f"{path}: loading it would run third-party code; if you trust that code, add {flags}"
        )
    if str(Path.cwd()) not in sys.path:  # a user's own method lies in the working folder
        sys.path.append(str(Path.cwd()))
    return skops.io.loads(content, trusted=needed)
