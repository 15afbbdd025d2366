"""The baseline that learns nothing."""

from typing import Self

from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from labelmetric._utils.arrays import Matrix, MatrixLike
from labelmetric._utils.cost import Cost, Shape, search_seconds
from labelmetric._utils.transformer import Transformer


class Original(OneToOneFeatureMixin, Transformer, BaseEstimator):
    """Euclidean distance on the features as they are.

    Examples
    --------
    >>> Original().fit_transform([[1, 2]]).tolist()
    [[1, 2]]
    """

    most_terms = 200_000
    needs_scaling = False  # that is up to the classifier

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        validate_data(self, X, accept_sparse="csr")
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def estimate_cost(self, shape: Shape) -> Cost:
        return Cost(search_seconds(shape.rows, min(shape.features, 40)))
