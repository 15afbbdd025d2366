"""What the rivals share: their base estimator, and how it is fitted and asked."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels, Matrix, MatrixLike
from labelmetric._utils.classes import seeded
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.estimators import features_for
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers._logistic import LogisticModel, logistic_models
from labelmetric.classifiers.base import LabelClassifier


class ClassModel:
    """A fitted estimator for the classes 0 to `n_classes` − 1. It is None if training showed only one."""

    def __init__(
        self, estimator: BaseEstimator | LogisticModel | None, seen: Integers, n_classes: int
    ) -> None:
        self.estimator, self.seen, self.n_classes = estimator, seen, n_classes

    def probabilities(self, X: Matrix) -> Floats:
        """Rows × classes. A margin goes through the logistic function, and a bare prediction is 0 or 1."""
        found, estimator = np.zeros((X.shape[0], self.n_classes)), self.estimator
        if estimator is None:
            found[:, self.seen] = 1
        elif isinstance(estimator, LogisticModel):
            found[:, self.seen] = estimator.predict_proba(X)
        elif hasattr(estimator, "predict_proba"):
            found[:, self.seen] = estimator.predict_proba(features_for(estimator, X))
        elif hasattr(estimator, "decision_function") and len(self.seen) == 2:
            margins = estimator.decision_function(features_for(estimator, X))
            found[:, self.seen] = np.column_stack([expit(-margins), expit(margins)])
        else:
            found[np.arange(len(found)), estimator.predict(features_for(estimator, X))] = 1
        return found


class Rival(LabelClassifier):
    """A subclass has `_fit` and `_scores`, and may have another default for its base estimator."""

    estimator: BaseEstimator
    C: float | None
    threshold: float | None
    random_state: Seed
    decision_params: tuple[str, ...] = ("threshold",)
    most_terms = 20_000
    models_per_label = 1.0  # in the time of one binary logistic regression, for the planner

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        if self.C is not None:
            validation.require_positive(self, "C")
        X = validation.training_features(self, X)
        self._fit(X, self._fit_labels(X, y), validation.generator(self.random_state))
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each label's score, from 0 to 1, as rows × labels."""
        scores = self._scores(validation.query_features(self, X))
        return self._probabilities(scores + 1e-12) if self.single_label_ else scores

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The labels that `decide` picks, as rows × labels of 0 and 1."""
        scores = self._scores(validation.query_features(self, X))
        return self._predictions(scores, self.decide(scores))

    def decide(self, scores: Floats) -> Booleans:
        """Which labels these scores predict: those from `threshold` on, or else those above 0.5."""
        return scores > 0.5 if self.threshold is None else scores >= self.threshold

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def _default_estimator(self) -> BaseEstimator | None:
        """None stands for our logistic regression."""
        return None

    def _class_models(
        self,
        X: Matrix,
        targets: Sequence[Integers],
        rng: np.random.Generator,
        counts: Integers | None = None,
        widths: Sequence[int] | None = None,
        fewest_classes: int = 2,
    ) -> list[ClassModel]:
        """One for each vector of classes. With `widths`, each sees only so many of the first features.

        `counts` says how often each row was drawn for a bootstrap sample.
        """
        widths = [X.shape[1]] * len(targets) if widths is None else widths
        base = self._default_estimator() if self.estimator is None else self.estimator
        seen = [np.flatnonzero(np.bincount(classes)) for classes in targets]
        varying = [at for at in range(len(targets)) if len(seen[at]) > 1]
        if base is None:
            renumbered = [np.searchsorted(seen[at], targets[at]) for at in varying]
            models = logistic_models(X, renumbered, self.C or 1.0, counts, [widths[at] for at in varying])
            fitted = dict(zip(varying, models, strict=True))
        else:
            seeds = [int(rng.integers(2**31)) for _ in targets]
            fitted = {}
            for at in varying:
                features = X if widths[at] == X.shape[1] else X[:, : widths[at]]
                fitted[at] = _fitted(self._new_estimator(base, seeds[at]), features, targets[at], counts)
        n_classes = [max(int(classes[-1]) + 1, fewest_classes) for classes in seen]
        return [ClassModel(fitted.get(at), seen[at], n_classes[at]) for at in range(len(targets))]

    def _new_estimator(self, base: BaseEstimator, seed: int) -> BaseEstimator:
        estimator = clone(base)
        if self.C is None:
            return seeded(estimator, seed)
        if type(estimator).__name__ == "LogisticRegression" and "alpha" in estimator.get_params():
            estimator.set_params(alpha=1 / self.C)  # its name from scikit-learn 1.10 on
        elif "C" in estimator.get_params():
            estimator.set_params(C=self.C)
        return seeded(estimator, seed)

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        one_model = 5e-4 + 1e-6 * shape.rows
        return Cost(self.models_per_label * shape.labels * one_model, 8e-6 * shape.rows * shape.features)


def _fitted(estimator: BaseEstimator, X: Matrix, classes: Integers, counts: Integers | None) -> BaseEstimator:
    weights = {}
    if counts is not None and has_fit_parameter(estimator, "sample_weight"):
        weights = {"sample_weight": counts}
    elif counts is not None:
        rows = np.repeat(np.arange(len(counts)), counts)
        X, classes = X[rows], classes[rows]
    with warnings.catch_warnings():  # one warning for each label would say no more than the scores do
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        estimator.fit(features_for(estimator, X), classes, **weights)
    return estimator
