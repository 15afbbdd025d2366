"""The model file. Our estimators are stored as names and arrays, so loading them runs no code.

Any other estimator is stored by skops, and loads only if skops or the user trusts its types. The tags of
`_parts.py` and the attributes of those classes are part of the format: changing one needs a migration.
"""

import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric.classifiers.baselines import TunedExtraTrees
from labelmetric.classifiers.rivals.powerset import LabelPowerset
from labelmetric.datasets.numbered import Numbered
from labelmetric.datasets.schema.definition import Column, Feature, Role, Schema, Unused
from labelmetric.errors import InputError
from labelmetric.models._parts import RECORDS
from labelmetric.models._saving import save_model as save_model
from labelmetric.models._tags import ESTIMATORS
from labelmetric.models.consistency import require_consistent
from labelmetric.models.model import Model
from labelmetric.trees.forest import PlainForest

TREE = "sklearn.tree._tree.Tree"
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
        model = _decoded(content["model"], Path(path), trust)
        if not isinstance(model, Model):
            raise TypeError("it holds no model")
        if version < 5:
            _keep_deciding_by_label(model.classifier)
        require_consistent(model)
    except InputError:
        raise
    except Exception as error:  # skops and users' classes fail in many ways
        raise InputError(f"{path}: cannot be loaded ({type(error).__name__}: {error}).") from error
    return model


def _keep_deciding_by_label(classifier: Any) -> None:
    """Before format 5, a model of a label powerset predicted each label whose score was above one half."""
    if isinstance(classifier, LabelPowerset) and classifier.threshold is None:
        classifier.threshold = math.nextafter(0.5, 1)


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
    instance, state = object.__new__(ESTIMATORS[value["type"]]), dict(value["state"])
    if isinstance(instance, TunedExtraTrees) and state["forest_"]["type"] == "skops":
        # Format 1 held scikit-learn's trees. They are only copied, and the copy is checked before use.
        instance.forest_ = PlainForest(
            _decoded(state.pop("forest_"), path, [*trust, TREE]), with_values=False
        )
    vars(instance).update({key: _decoded(item, path, trust) for key, item in state.items()})
    return instance


def _schema(columns: list[dict[str, Any]], numbering: list[int] | None, **others: Any) -> Schema:
    others.pop("encoding", None)  # which format 4 took for any later file that was not UTF-8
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
