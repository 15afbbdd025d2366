"""Plain classifiers, tuned on training rows, with the recommended model's scaling and decision rule."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesRegressor

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Labels, Matrix, MatrixLike, dense, label_columns
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.ranks import mean_precision
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers._decision import decide, learn_rule
from labelmetric.classifiers._logistic import logistic_models
from labelmetric.classifiers.base import LabelClassifier
from labelmetric.datasets.grouping import group_folds, training_groups
from labelmetric.features._scaling import Scaler, suitable_scalings
from labelmetric.trees.label_forests import (
    label_projection,
    leaf_averaging,
    split_targets,
    splits_of,
    sum_over_trees,
)

INNER_FOLDS = 3
ENOUGH_HELD_OUT = 1000  # rows; the remaining inner folds are then skipped
MOST_HELD_OUT = 3000  # rows of one fold
TREE_CANDIDATES = ((1, 2), (1, 6), (3, 2), (3, 6))  # features per split over √features, and rows in a leaf
PRIOR_TREES = 0.1  # the weight of the labels' prior in a forest's vote


class _Tuned(LabelClassifier):
    """Picks the candidate of best held-out average precision, whose scores then set the decision rule."""

    random_state: Seed
    needs_scaling = False

    def _trials(self, X: Matrix, Y: Labels, held_out: Matrix, seed: int) -> Iterator[tuple[Any, Floats]]:
        """Each candidate, with its scores of the held-out rows."""
        raise NotImplementedError

    def _refit(self, X: Matrix, Y: Labels, seed: int) -> None:
        """Fit `chosen_` on all rows."""
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def fit(self, X: MatrixLike, y: MatrixLike, groups: ArrayLike | None = None) -> Self:
        """Choose the settings and the threshold on inner folds, then fit on all rows.

        The rows of one of the `groups` stay in one fold. By default, duplicates do.
        """
        X = validation.training_features(self, X, min_rows=INNER_FOLDS)
        Y = self._fit_labels(X, y)
        rng = validation.generator(self.random_state)
        fold_of_row = group_folds(training_groups(X, groups), INNER_FOLDS, rng)
        seed = int(rng.integers(2**31))

        by_fold: dict[Any, list[Floats]] = {}  # each candidate's scores of the held-out rows
        rows: list[int] = []
        for fold in np.unique(fold_of_row):
            train, held_out = fold_of_row != fold, np.flatnonzero(fold_of_row == fold)[:MOST_HELD_OUT]
            for candidate, scores in self._trials(X[train], Y[train], X[held_out], seed):
                by_fold.setdefault(candidate, []).append(scores)
            rows.extend(held_out)
            if len(rows) >= ENOUGH_HELD_OUT:
                break

        truth = Y[rows]
        self.chosen_ = max(
            by_fold, key=lambda candidate: mean_precision(truth, np.vstack(by_fold[candidate]))
        )
        self.threshold_, self.at_least_one_ = learn_rule(np.vstack(by_fold[self.chosen_]), dense(truth) > 0)
        self._refit(X, Y, seed)
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each label's probability, as rows × labels."""
        return self._probabilities(self._scores(validation.query_features(self, X)))

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The labels that the learned threshold picks, as rows × labels of 0 and 1."""
        scores = self._scores(validation.query_features(self, X))
        return self._predictions(scores, decide(scores, self.threshold_, self.at_least_one_))


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits, -60, 60)))


def logistic_weights(X: Matrix, Y: Labels, C: float) -> Floats:
    """A column for each label. Row 0 is the intercept."""
    models = logistic_models(X, list(label_columns(Y)), C)
    return np.hstack([np.vstack([model.intercepts, model.weights]) for model in models])


class TunedLogistic(_Tuned):
    """Per-label logistic regression. It tunes the scaling of the features, and C among `Cs`.

    Parameters
    ----------
    Cs : sequence of float
        The inverse penalties to try.
    random_state : int, optional
        Seeds the inner folds.

    Attributes
    ----------
    chosen_ : tuple of (str, float)
        The scaling and the C of the best held-out average precision.
    threshold_ : float
        The probability from which a label is predicted, of the best held-out micro-F1.
    at_least_one_ : bool
        Whether a row always gets its top label.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> TunedLogistic().fit(X, Y).predict_proba(X[:5]).shape
    (5, 3)
    """

    most_terms = 20_000

    def __init__(
        self, Cs: Sequence[float] = (0.1, 0.3, 1.0, 3.0, 10.0, 100.0), random_state: Seed = 0
    ) -> None:
        self.Cs = Cs
        self.random_state = random_state

    def _trials(self, X: Matrix, Y: Labels, held_out: Matrix, seed: int) -> Iterator[tuple[Any, Floats]]:
        for kind in suitable_scalings(X)[:2]:
            scaler = Scaler(kind).fit(X)
            train, test = scaler.transform(X), scaler.transform(held_out)
            for C in sorted(self.Cs):
                weights = logistic_weights(train, Y, C)
                yield (kind, C), _sigmoid(test @ weights[1:] + weights[0])

    def _refit(self, X: Matrix, Y: Labels, seed: int) -> None:
        kind, C = self.chosen_
        self.view_ = Scaler(kind).fit(X)
        self.weights_ = logistic_weights(self.view_.transform(X), Y, C)

    def _scores(self, X: Matrix) -> Floats:
        return _sigmoid(self.view_.transform(X) @ self.weights_[1:] + self.weights_[0])


class TunedExtraTrees(_Tuned):
    """Extremely randomised trees. It tunes the features per split and the leaf size, on quarter-size forests.

    With more than `most_outputs` labels the splits see a random projection of them (Joly, Geurts and
    Wehenkel, 2014), as time and memory grow with the outputs. The leaves always hold the true labels.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    most_outputs : int
        The most labels that the splits see as they are, and the size of the projection of more.
    random_state : int, optional
        Seeds the inner folds, the projection and the trees.

    Attributes
    ----------
    chosen_ : tuple of (int, int)
        The features per split, as a multiple of the root of their number, and the fewest rows in a leaf.
    threshold_ : float
        The probability from which a label is predicted, of the best held-out micro-F1.
    at_least_one_ : bool
        Whether a row always gets its top label.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> TunedExtraTrees(n_estimators=8).fit(X, Y).predict_proba(X[:5]).shape
    (5, 3)
    """

    array_axes: ClassVar = {"leaf_labels_": "nodes labels", "prior_": "labels"}

    def __init__(self, n_estimators: int = 100, most_outputs: int = 40, random_state: Seed = 0) -> None:
        self.n_estimators = n_estimators
        self.most_outputs = most_outputs
        self.random_state = random_state

    def _trials(self, X: Matrix, Y: Labels, held_out: Matrix, seed: int) -> Iterator[tuple[Any, Floats]]:
        for candidate in TREE_CANDIDATES:
            self._grow(X, Y, candidate, max(self.n_estimators // 4, 1), seed)
            yield candidate, self._scores(held_out)

    def _refit(self, X: Matrix, Y: Labels, seed: int) -> None:
        self._grow(X, Y, self.chosen_, self.n_estimators, seed)

    def _grow(self, X: Matrix, Y: Labels, candidate: tuple[int, int], n_trees: int, seed: int) -> None:
        split_factor, leaf_size = candidate
        n_rows, n_features = X.shape
        per_split = min(split_factor * int(np.sqrt(n_features)), n_features)
        projection = label_projection(Y.shape[1], self.most_outputs, np.random.default_rng(seed))
        forest = ExtraTreesRegressor(
            n_trees, max_features=per_split, min_samples_leaf=leaf_size, random_state=seed
        )
        self.forest_ = splits_of(forest.fit(X, split_targets(Y, projection)).estimators_)
        leaves = self.forest_.leaves(X)
        self.leaf_labels_ = leaf_averaging(self.forest_, leaves, np.arange(n_rows)[:, None], n_rows) @ Y
        self.prior_ = Y.mean(axis=0)

    def _scores(self, X: Matrix) -> Floats:
        # A little of the prior breaks the ties that the paper's ranking loss counts as errors.
        votes = dense(sum_over_trees(self.forest_, X, self.leaf_labels_)) + PRIOR_TREES * self.prior_
        return votes / (len(self.forest_.roots) + PRIOR_TREES)

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        return Cost(3e-5 * shape.rows * self.n_estimators, 2e-4 * shape.rows * self.n_estimators)
