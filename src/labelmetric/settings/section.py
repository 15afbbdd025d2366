"""What the config's sections share: their keys are checked, and text becomes the value that it spells."""

import re
from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from labelmetric.errors import nearest_name

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}


def typed(value: Any) -> Any:
    """Numbers and booleans from their text: `--config` gives only text, and YAML takes 1e-3 for text."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, date):  # YAML made a date of some text
        return value.isoformat()
    return WORDS.get(value, value) if isinstance(value, str) else value


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: item for key, item in value.items() if item not in (None, "null")}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


NamesSetting = Annotated[list[str], BeforeValidator(_listed)]
ParamsSetting = Annotated[dict[str, Any], BeforeValidator(typed)]
GridSetting = Annotated[
    dict[str, Annotated[list[Any], Field(min_length=1)]],
    BeforeValidator(lambda grid: _without_nulls(typed(grid))),
]


class ConfigSection(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values:
            if key not in keys:
                raise ValueError(f"unknown key '{key}'; {nearest_name(key, keys)}")
        # Since mappings merge, null is the only way to remove an entry.
        cleaned = {key: value if key == "params" else _without_nulls(value) for key, value in values.items()}
        return _without_nulls(cleaned)
