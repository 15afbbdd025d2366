"""Other libraries' tables, such as those of polars and Arrow, as pandas' own."""

from typing import Any

import narwhals
import pandas as pd


def as_pandas(given: Any) -> Any:
    """A table as a DataFrame, and a column as a Series. Anything else is returned as it is."""
    if isinstance(given, pd.DataFrame | pd.Series):
        return given
    wrapped = narwhals.from_native(given, pass_through=True, allow_series=True)
    if isinstance(wrapped, narwhals.LazyFrame):
        wrapped = wrapped.collect()
    if isinstance(wrapped, narwhals.DataFrame):
        return pd.DataFrame({column.name: _series(column) for column in wrapped.iter_columns()})
    return _series(wrapped) if isinstance(wrapped, narwhals.Series) else given


def _series(column: narwhals.Series[Any]) -> pd.Series:
    """Not by `to_pandas`, which rounds long ids that stand beside a missing one."""
    name = column.name or None
    if column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count()):
        return pd.Series(column.to_numpy(), name=name)
    is_categorical = column.dtype in (narwhals.Categorical, narwhals.Enum)
    return pd.Series(column.to_list(), name=name, dtype="category" if is_categorical else object)
