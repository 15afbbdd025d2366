"""The classes that a model is made of, by the tags under which its file holds them.

A class's tag is its name when it was first stored. No tag says where a class lies, so any may move.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

from labelmetric import classifiers, features, learners, trees
from labelmetric.classifiers._decision import Rule
from labelmetric.datasets.schema.definition import Feature
from labelmetric.learners._bir_network import Weights
from labelmetric.migrations.models import FIRST_NAMES, Roles, WideRegression
from labelmetric.models._similar import Examples, SimilarRows
from labelmetric.models.evaluation import Expected


def tag_of(kind: type) -> str:
    return FIRST_NAMES.get(kind.__name__, kind.__name__)


def by_tag(*kinds: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for kind in kinds:
        if found.setdefault(tag_of(kind), kind) is not kind:
            raise TypeError(f"Two classes have the tag {tag_of(kind)}; rename the newer one.")
    return found


def _method_classes() -> Iterator[type]:
    """Every class that these packages define, so that a new method needs no entry here."""
    for package in (learners, classifiers, features, trees):
        for found in walk_packages(package.__path__, f"{package.__name__}."):
            for kind in vars(import_module(found.name)).values():
                if isinstance(kind, type) and kind.__module__ == found.name and not issubclass(kind, tuple):
                    yield kind


PARTS = by_tag(SimilarRows, WideRegression, *_method_classes())  # stored with their attributes by name
RECORDS = by_tag(Feature, Weights, Roles, Examples, Expected, Rule)  # stored with their fields by position
