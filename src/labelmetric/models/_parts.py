"""The classes that a model is made of, by the tags under which its file holds them.

A class's tag is its name when it was first stored. No tag says where a class lies, so any may move.
"""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from labelmetric.classifiers._decision import Rule
from labelmetric.datasets.schema.definition import Feature
from labelmetric.learners._bir_network import Weights
from labelmetric.migrations.models import FIRST_NAMES, Roles, WideRegression
from labelmetric.models._similar import Examples, SimilarRows
from labelmetric.models.evaluation import Expected

SOURCE = Path(__file__).parents[1]
METHOD_PACKAGES = ("learners", "classifiers", "features", "trees")
CLASS_NAME = re.compile(r"^class (\w+)(?!\w|\(NamedTuple)", re.M)
# These are stored with their fields by position, and any other part with its attributes by name.
RECORDS = {kind.__name__: kind for kind in (Feature, Weights, Roles, Examples, Expected, Rule)}


def tag_of(name: str) -> str:
    return FIRST_NAMES.get(name, name)


def is_part(kind: type) -> bool:
    return _places().get(tag_of(kind.__name__)) == (kind.__module__, kind.__name__)


def part(tag: str) -> type:
    module, name = _places()[tag]
    return getattr(import_module(module), name)


@cache
def _places() -> dict[str, tuple[str, str]]:
    """Read from the source, so that a new method needs no entry here, and a model imports only its own."""
    classes = [(kind.__module__, kind.__name__) for kind in (SimilarRows, WideRegression)]
    for package in METHOD_PACKAGES:
        for file in (SOURCE / package).rglob("*.py"):
            module = ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts)
            classes += [(module, name) for name in CLASS_NAME.findall(file.read_text(encoding="utf-8"))]
    return {tag_of(name): (module, name) for module, name in classes}
