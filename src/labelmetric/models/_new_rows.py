"""The forms in which a model takes new rows: a file, a frame, records, texts or a matrix."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labelmetric._utils.frames import as_pandas
from labelmetric.datasets.readers.formats import DATA_FILE_SUFFIXES
from labelmetric.datasets.readers.names import matching
from labelmetric.datasets.schema.definition import INPUT_ROLES, Role, Schema
from labelmetric.errors import InputError, excerpt, listing

FILE_NAME = re.compile(rf"(\S+|[.~]*/.*)({'|'.join(map(re.escape, DATA_FILE_SUFFIXES))})", re.IGNORECASE)
SEVERAL = list | tuple | np.ndarray | pd.Series | pd.Index


class NewRows(NamedTuple):
    origin: Any  # a path, a DataFrame or a list of records; None if the rows have no names
    pandas_index: pd.Index | None = None  # for the result


def new_rows(given: Any, schema: Schema) -> NewRows:
    given = as_pandas(given)
    if isinstance(given, pd.DataFrame):
        has_names = not isinstance(given.columns, pd.RangeIndex) or "0" in _names(schema)
        return NewRows(given if has_names else None, given.index)
    if isinstance(given, str) and _takes_bare_texts(schema):
        return NewRows(_one_text(given, schema))
    if isinstance(given, str) and schema.having(Role.TEXT) and not os.path.isfile(given):  # noqa: PTH113
        return NewRows(_texts([given], schema))  # which says what else it needs
    if isinstance(given, str | os.PathLike):
        return NewRows(given)
    if isinstance(given, Mapping):
        return NewRows(_records(given, schema))
    if isinstance(given, pd.Series) and _is_one_row(given, schema):
        return NewRows([given.to_dict()], None if given.name is None else pd.Index([given.name]))
    if isinstance(given, SEVERAL) and getattr(given, "ndim", 1) == 1 and len(given):
        return _from_items(list(given), given.index if isinstance(given, pd.Series) else None, schema)
    return NewRows(None)


def _from_items(items: list[Any], index: pd.Index | None, schema: Schema) -> NewRows:
    """Records, texts, or else the rows of a matrix."""
    if all(isinstance(item, Mapping) for item in items):
        return NewRows(list(map(dict, items)), index)
    if schema.having(Role.TEXT) and all(isinstance(item, str) or pd.isna(item) is True for item in items):
        return NewRows(_texts(items, schema), index)
    return NewRows(None, index)


def _names(schema: Schema) -> list[str]:
    return [column.name for column in schema.having(*INPUT_ROLES)]


def _takes_bare_texts(schema: Schema) -> bool:
    return bool(schema.having(Role.TEXT)) and len(_names(schema)) == 1


def _one_text(text: str, schema: Schema) -> list[dict[str, Any]]:
    """It may come from anyone, so the disk has no say. What looks like a file's name is not tagged either."""
    if FILE_NAME.fullmatch(text):
        raise InputError(
            f"{excerpt(text)} looks like a file's name, but this model takes a string for a text. "
            f"Give Path({excerpt(text)}) for the file, or [{excerpt(text)}] for the text."
        )
    return _texts([text], schema)


def _is_one_row(series: pd.Series, schema: Schema) -> bool:
    return series.index.inferred_type == "string" and all(matching(_names(schema), list(series.index)))


def _texts(texts: list[Any], schema: Schema) -> list[dict[str, Any]]:
    names = _names(schema)
    if len(names) > 1:
        raise InputError(
            f"This model reads {listing(map(excerpt, names))}, so a text alone is not enough; give it a dict "
            f"or a DataFrame. If {excerpt(str(texts[0]))} is a path, that file does not exist."
        )
    return [{names[0]: text} for text in texts]


def _records(mapping: Mapping[str, Any], schema: Schema) -> Any:
    """One row; or several, if it has a list where a row has one value."""
    single = [column.name for column in schema.having(Role.TEXT, Role.NUMBER, Role.FLAG, Role.CATEGORY)]
    keys = filter(None, matching(single, list(map(str, mapping))))
    if not any(isinstance(mapping.get(key), SEVERAL) for key in keys):
        return [dict(mapping)]
    try:
        return pd.DataFrame(mapping)
    except ValueError as error:
        raise InputError(f"The dict is neither one row nor a list for each column ({error}).") from None
