"""The model file. Our estimators are stored as names and arrays, so loading them runs no code.

Any other estimator is stored by skops, and loads only if skops or the user trusts its types. The tags of
`_parts.py` and the attributes of those classes are part of the format: changing one needs a migration.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric.datasets.schema.definition import Column, Feature, Numbered, Role, Schema, Unused
from labelmetric.errors import InputError
from labelmetric.migrations.estimators import ADDED_ATTRIBUTES
from labelmetric.migrations.models import upgrade_attributes, upgrade_encoded
from labelmetric.models._parts import RECORDS, part
from labelmetric.models.consistency import require_consistent
from labelmetric.models.model import Model

SEQUENCES = {"list": list, "tuple": tuple}


def load_model(path: str | os.PathLike[str], trust: Sequence[str] = ()) -> Model:
    """Load what `labelmetric fit` or `Model.save` wrote.

    Parameters
    ----------
    path : str or path-like
        The model file.
    trust : sequence of str, default ()
        The third-party types that may be loaded, such as "my_method.MyTransformer". Loading one runs its
        code. A model of built-in methods needs none.

    Returns
    -------
    Model
        The model, ready to predict.

    Raises
    ------
    InputError
        If the file is no model, is damaged, has a newer format, or needs a type that is not trusted.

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
    content, version = storage.read_versioned(Path(path), "model")
    try:
        if content["model"]["type"] != "Model":
            raise TypeError("it holds no model")
        upgrade_encoded(content["model"])
        attributes = _attributes(content["model"], Path(path), trust)
        upgrade_attributes(attributes, version)
        model = Model(**attributes)
        require_consistent(model)
    except InputError:
        raise
    except Exception as error:  # skops and users' classes fail in many ways
        raise InputError(f"{path}: cannot be loaded ({type(error).__name__}: {error}).") from error
    return model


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
        if value["type"] in RECORDS:
            return RECORDS[value["type"]](*items)
        return SEQUENCES[value["type"]](items)
    kind = part(value["type"])
    instance: object = object.__new__(kind)
    vars(instance).update(ADDED_ATTRIBUTES.get(kind.__name__, {}) | _attributes(value, path, trust))
    return instance


def _attributes(owner: dict[str, Any], path: Path, trust: Sequence[str]) -> dict[str, Any]:
    return {name: _decoded(value, path, trust) for name, value in owner["state"].items()}


def _schema(columns: list[dict[str, Any]], numbering: list[int] | None, **others: Any) -> Schema:
    numbers = range(*numbering) if numbering else None
    return Schema(tuple(_column(**fields) for fields in columns), numbers, **_with_tuples(others))


def _column(role: str, why: str | None = None, **others: Any) -> Column:
    return Column(role=Role(role), why=Unused(why) if why else None, **_with_tuples(others))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has made lists of them."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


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
