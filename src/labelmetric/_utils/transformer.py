"""The base of our transformers, which give data frames on request as scikit-learn's do."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Self

import narwhals
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin

from labelmetric._utils.arrays import MatrixLike, dense
from labelmetric._utils.estimators import with_plain_output

MOST_FRAME_COLUMNS = 2000


class Transformer(TransformerMixin):
    """Where scikit-learn's `set_output` would refuse sparse rows, wide ones stay sparse here."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})
        for name in ("transform", "fit_transform"):
            if name in vars(cls):
                setattr(cls, name, _with_chosen_output(vars(cls)[name]))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` gives: "default", "pandas" or "polars".

        Sparse rows of more than 2000 columns, as text has, stay sparse.
        """
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # the name that `clone` copies
        return self


def _with_chosen_output(transform: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(transform)
    def wrapped(self: Any, X: MatrixLike, *arguments: Any, **options: Any) -> Any:
        library = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        if library == "default" and get_config()["transform_output"] == "default":
            return transform(self, X, *arguments, **options)
        with with_plain_output():
            rows = transform(self, X, *arguments, **options)
        if library == "default" or (sparse.issparse(rows) and rows.shape[1] > MOST_FRAME_COLUMNS):
            return rows
        names = list(self.get_feature_names_out())
        if library == "pandas":
            index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
            return pd.DataFrame(dense(rows), index, names)
        return narwhals.from_numpy(dense(rows), names, backend=library).to_native()

    return wrapped
