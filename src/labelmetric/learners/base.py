"""What scikit-learn needs to know about every learner."""

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin
from sklearn.utils import Tags

from labelmetric._utils.transformer import Transformer


class ZeroWeightsWarning(UserWarning):
    """The penalty removed the whole learned distance, and the learner fell back to the original one."""


class Learner(ClassNamePrefixFeaturesOutMixin, Transformer, BaseEstimator):
    """A supervised transformer of dense or sparse rows. Users' learners need not inherit from it."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags
