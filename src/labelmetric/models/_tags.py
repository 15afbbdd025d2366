"""Every class that loading a model file may make without the user's trust."""

from labelmetric.models._parts import PARTS, by_tag
from labelmetric.models.model import Model

ESTIMATORS = by_tag(Model, *PARTS.values())
