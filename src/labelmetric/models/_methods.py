"""The learner and the classifier that a model is fitted with: estimators, or names in the config."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from labelmetric.classifiers.mlknn import MLkNN
from labelmetric.classifiers.recommended import recommended
from labelmetric.errors import InputError
from labelmetric.evaluation.fitting import Recipe
from labelmetric.evaluation.tuning import InnerFolds
from labelmetric.learners.original import Original
from labelmetric.settings.config import validated, with_defaults
from labelmetric.settings.method import Method, check_method
from labelmetric.settings.recipes import recipe
from labelmetric.settings.studies import unknown


class Methods(NamedTuple):
    learner: Recipe
    classifier: Recipe
    n_inner_folds: int = 3
    seed: int = 0
    protocol: str = "careful"
    scale: str | None = None  # the config's

    @property
    def inner_folds(self) -> InnerFolds:
        return InnerFolds(self.n_inner_folds, self.seed)


def with_default_names(learner: BaseEstimator, classifier: BaseEstimator) -> tuple[Any, Any]:
    """The config's names for what was not given. The recommended model learns a distance of its own."""
    if classifier is None:
        classifier = "recommended" if learner is None else "mlknn"
    return "original" if learner is None else learner, classifier


def methods_for(learner: BaseEstimator, classifier: BaseEstimator) -> Methods:
    """A name is tuned as the config says, and an estimator is fitted as it is. Only a name reads a config."""
    if not isinstance(learner, str) and not isinstance(classifier, str):
        if classifier is None:
            classifier = recommended() if learner is None else MLkNN()
        return Methods(_untuned(Original() if learner is None else learner), _untuned(classifier))

    config = validated(with_defaults())
    learner, classifier = with_default_names(learner, classifier)
    if isinstance(learner, str):
        for_learner = recipe(_checked(config.learners, "learner", learner, "transform"), config.seed)
    else:
        for_learner = _untuned(learner)
    if isinstance(classifier, str):
        for_classifier = recipe(_classifier(config.classifiers, classifier), config.seed)
    else:
        for_classifier = _untuned(classifier)
    return Methods(
        for_learner, for_classifier, config.inner_folds, config.seed, config.protocol, config.scale
    )


def _untuned(estimator: BaseEstimator) -> Recipe:
    if not hasattr(estimator, "fit"):
        raise InputError(
            f"Expected an estimator such as lm.COMMU(), or a name such as 'commu', not {estimator!r}."
        )
    return Recipe.of(estimator, seed=0)


def _classifier(catalogue: Mapping[str, Method], name: str) -> Method:
    method = _checked(catalogue, "classifier", name, "predict")
    if method.decision == "cardinality":
        raise InputError(
            f"config, classifiers.{name}.decision: `cardinality` sets its threshold from all the test rows "
            "together, and a model predicts each row alone; use `learned` or `own`."
        )
    return method


def _checked(catalogue: Mapping[str, Method], kind: str, name: str, ability: str) -> Method:
    if name not in catalogue:
        raise InputError(unknown(kind, name, catalogue))
    check_method(f"{kind}s.{name}", catalogue[name], ability)
    return catalogue[name]
