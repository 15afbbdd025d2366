"""A table's features as a scikit-learn transformer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from labelmetric._utils.arrays import Matrix, MatrixLike
from labelmetric._utils.frames import as_pandas
from labelmetric._utils.transformer import Transformer
from labelmetric.datasets.loading import read_features, read_inputs, warn
from labelmetric.datasets.preparation import require_text
from labelmetric.datasets.schema.options import COLUMN_LISTS, Names
from labelmetric.errors import InputError
from labelmetric.features.mixed import fitted_preprocessor, inputs
from labelmetric.features.sentences import pinned


class TableFeatures(Transformer, BaseEstimator):
    """From a DataFrame of text, numbers and categories to the features that `fit` would make of it.

    The frame must not hold the labels, unless they are in `drop`. Each column's role is inferred in `fit`,
    as by `load`, and `transform` finds the columns by name.

    Parameters
    ----------
    text : str or sequence of str, optional
        The columns of free text.
    categories : str or sequence of str, optional
        The columns in which each value is a category, even if it is a number.
    lists : str or sequence of str, optional
        The columns whose cells list several items. Each item becomes a 0/1 feature.
    numbers : str or sequence of str, optional
        The columns that are numbers, even if they look like ids.
    drop : str or sequence of str, optional
        The columns to leave out.
    scale : {"auto", "none", "standard", "minmax", "unit"}, default="auto"
        How the numbers are scaled, as by `Preprocessor`. Beside text, "auto" means "standard".
    max_terms : int, default=200_000
        The largest size of the vocabulary. Learners of a distance need a small one, such as 5000.
    encoder : str, optional
        A sentence encoder whose embeddings of the text are added: its name on the Hugging Face hub, or
        its folder. It needs the extra `text`.

    Attributes
    ----------
    schema_ : Schema
        Each column's role, and how its cells are read.

    Examples
    --------
    >>> rows = pd.DataFrame({"body": ["red car", "red bus", "blue car"], "kg": [900, 9000, 1100]})
    >>> TableFeatures(text="body").fit(rows).get_feature_names_out()[:3].tolist()
    ['kg', 'words=car', 'words=red']
    """

    numbers: Names = None  # also in a pipeline of an earlier format

    def __init__(
        self,
        text: Names = None,
        *,
        categories: Names = None,
        lists: Names = None,
        numbers: Names = None,
        drop: Names = None,
        scale: str = "auto",
        max_terms: int = 200_000,
        encoder: str | None = None,
    ) -> None:
        self.text = text
        self.categories = categories
        self.lists = lists
        self.numbers = numbers
        self.drop = drop
        self.scale = scale
        self.max_terms = max_terms
        self.encoder = encoder

    @property
    def most_terms(self) -> int:
        """The name by which `fitted_preprocessor` asks a method."""
        return self.max_terms

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Infer each column's role, and learn the vocabulary and the scaling.

        Parameters
        ----------
        X : DataFrame or Series
            The training rows.
        y : None
            Ignored.

        Returns
        -------
        TableFeatures
            This transformer, fitted.
        """
        roles = {name: getattr(self, name) for name in COLUMN_LISTS}
        data = read_features(_frame(X), **roles)
        warn(data.notices)
        if self.encoder:
            require_text("The DataFrame", data, "`text`")
        self.encoder_ = pinned(self.encoder) if self.encoder else None
        self.preprocessor_ = fitted_preprocessor(inputs(data, self.encoder_), [self], scale=self.scale)
        self.schema_ = data.schema
        self.columns_ = replace(data.take([]), notices=[])  # a data set with no rows, to read new ones like
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        """Make the features of some rows.

        Parameters
        ----------
        X : DataFrame or Series
            Rows with the columns that `fit` kept, in any order.

        Returns
        -------
        ndarray or sparse array of shape (n_rows, n_features)
            Sparse if there is text, or if the training rows were mostly zero.
        """
        check_is_fitted(self)
        (data,) = read_inputs(_frame(X), self.columns_)
        warn(data.notices)
        return self.preprocessor_.transform(inputs(data, self.encoder_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str, of shape (n_features,)
            Names such as "kg", "colour=red" and "words=car".
        """
        check_is_fitted(self)
        return np.array(self.preprocessor_.feature_names(self.columns_.feature_names), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags


def _frame(X: MatrixLike) -> pd.DataFrame:
    X = as_pandas(X)
    if not isinstance(X, pd.DataFrame | pd.Series):
        raise InputError(
            f"TableFeatures needs a DataFrame, whose columns have names, not a {type(X).__name__}."
        )
    return pd.DataFrame(X)
