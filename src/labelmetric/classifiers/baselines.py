"""Plain classifiers, tuned on training rows, with the recommended model's scaling and decision rule."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import optimize, sparse
from scipy.special import logit
from sklearn.ensemble import ExtraTreesRegressor

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Labels, Matrix, dense
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.ranks import mean_precision
from labelmetric.classifiers._decision import decide, learn_rule
from labelmetric.classifiers.base import LabelClassifier
from labelmetric.features._views import View, suitable_views
from labelmetric.trees.forest import PlainForest

INNER_FOLDS = 3
ENOUGH_HELD_OUT = 1000  # rows; the remaining inner folds are then skipped


class _Tuned(LabelClassifier):
    """Picks the candidate of best held-out average precision, whose scores then set the decision rule."""

    random_state: Any

    def _trials(self, X: Matrix, Y: Labels, held_out: Matrix, seed: int) -> Iterator[tuple[Any, Floats]]:
        raise NotImplementedError

    def _refit(self, X: Matrix, Y: Labels, seed: int) -> None:
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        X = validation.training_features(self, X, min_rows=INNER_FOLDS)
        Y = self._fit_labels(X, y)
        rng = validation.generator(self.random_state)
        folds, seed = rng.permutation(X.shape[0]) % INNER_FOLDS, int(rng.integers(2**31))
        scores: dict[Any, list[Floats]] = {}
        rows: list[int] = []
        for fold in range(INNER_FOLDS):
            if len(rows) < ENOUGH_HELD_OUT:
                held_out = np.flatnonzero(folds == fold)[: 3 * ENOUGH_HELD_OUT]
                rows += list(held_out)
                for candidate, found in self._trials(X[folds != fold], Y[folds != fold], X[held_out], seed):
                    scores.setdefault(candidate, []).append(found)

        self.chosen_ = max(
            scores, key=lambda candidate: mean_precision(Y[rows], np.vstack(scores[candidate]))
        )
        self.threshold_, self.at_least_one_ = learn_rule(np.vstack(scores[self.chosen_]), dense(Y[rows]) > 0)
        self._refit(X, Y, seed)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._probabilities(self._scores(validation.query_features(self, X)))

    def predict(self, X: Any) -> Any:
        scores = self._scores(validation.query_features(self, X))
        return self._predictions(scores, decide(scores, self.threshold_, self.at_least_one_))


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits, -60, 60)))


def logistic_weights(
    X: Matrix, Y: Labels, C: float, start: Floats | None = None, tol: float = 1e-5
) -> Floats:
    """One L2 logistic regression a label, all in one L-BFGS run. Row 0 is the intercept."""
    n_rows = X.shape[0]
    X, positives = X.astype(np.float32), Y.tocoo()
    mean = np.asarray(X.mean(axis=0), dtype=np.float32)
    prior = (Y.sum(axis=0) + 0.5) / (n_rows + 1)
    # Centring and the curvature at the start put rare and common labels on one footing.
    squares = (X.multiply(X) if sparse.issparse(X) else X**2).sum(axis=0) - n_rows * mean**2
    scale = 1 / np.sqrt(np.outer(np.append(n_rows, np.maximum(squares, 0)), prior * (1 - prior)) + 1 / C)
    if start is None:
        start = np.vstack([logit(prior), np.zeros((X.shape[1], Y.shape[1]))])
    else:
        start = np.vstack([start[0] + mean @ start[1:], start[1:]])

    def objective(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled.reshape(scale.shape) * scale
        single = weights.astype(np.float32)
        logits = X @ single[1:] + (single[0] - mean @ single[1:])
        odds = np.exp(np.clip(logits, -60, 60, out=logits))
        of_positives = logits[positives.row, positives.col]
        loss = np.log(odds + 1).sum(dtype=np.float64) - of_positives.sum(dtype=np.float64)
        odds /= odds + 1
        odds[positives.row, positives.col] -= 1
        total = odds.sum(axis=0)
        gradient = np.vstack([total, X.T @ odds - np.outer(mean, total) + weights[1:] / C])
        return loss + np.sum(weights[1:] ** 2) / (2 * C), (gradient * scale).ravel()

    options = {"ftol": tol, "maxiter": 200, "maxcor": 5}
    found = optimize.minimize(
        objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    weights = found.x.reshape(scale.shape) * scale
    return np.vstack([weights[0] - mean @ weights[1:], weights[1:]])


class TunedLogistic(_Tuned):
    """Per-label logistic regression. It tunes the view of the features, and C among `Cs`.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> TunedLogistic().fit(X, Y).predict_proba(X[:5]).shape
    (5, 3)
    """

    most_terms = 20_000

    def __init__(
        self, Cs: Sequence[float] = (0.1, 0.3, 1.0, 3.0, 10.0, 100.0), random_state: Any = 0
    ) -> None:
        self.Cs = Cs
        self.random_state = random_state

    def _trials(self, X: Matrix, Y: Labels, held_out: Matrix, seed: int) -> Iterator[tuple[Any, Floats]]:
        for kind in suitable_views(X)[:2]:
            view, weights = View(kind).fit(X), None
            for C in sorted(self.Cs):
                weights = logistic_weights(view.transform(X), Y, C, weights, tol=1e-4)
                yield (kind, C), _sigmoid(view.transform(held_out) @ weights[1:] + weights[0])

    def _refit(self, X: Matrix, Y: Labels, seed: int) -> None:
        self.view_ = View(self.chosen_[0]).fit(X)
        self.weights_ = logistic_weights(self.view_.transform(X), Y, self.chosen_[1])

    def _scores(self, X: Matrix) -> Floats:
        return _sigmoid(self.view_.transform(X) @ self.weights_[1:] + self.weights_[0])


class TunedExtraTrees(_Tuned):
    """Extremely randomised trees. It tunes the features per split and the leaf size, on quarter-size forests.

    With more than `most_outputs` labels the splits see a random projection of them (Joly, Geurts and
    Wehenkel, 2014), as time and memory grow with the outputs. The leaves always hold the true labels.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> TunedExtraTrees(n_estimators=8).fit(X, Y).predict_proba(X[:5]).shape
    (5, 3)
    """

    array_axes: ClassVar = {"leaf_labels_": "nodes labels", "prior_": "labels"}

    def __init__(self, n_estimators: int = 100, most_outputs: int = 40, random_state: Any = 0) -> None:
        self.n_estimators = n_estimators
        self.most_outputs = most_outputs
        self.random_state = random_state

    def _trials(self, X: Matrix, Y: Labels, held_out: Matrix, seed: int) -> Iterator[tuple[Any, Floats]]:
        for candidate in ((1, 2), (1, 6), (3, 2), (3, 6)):
            self._grow(X, Y, candidate, max(self.n_estimators // 4, 1), seed)
            yield candidate, self._scores(held_out)

    def _refit(self, X: Matrix, Y: Labels, seed: int) -> None:
        self._grow(X, Y, self.chosen_, self.n_estimators, seed)

    def _grow(self, X: Matrix, Y: Labels, candidate: tuple[int, int], n_trees: int, seed: int) -> None:
        roots, leaf_size = candidate
        if Y.shape[1] > self.most_outputs:
            targets = Y @ np.random.default_rng(seed).normal(size=(Y.shape[1], self.most_outputs))
        else:
            targets = dense(Y) if Y.shape[1] > 1 else dense(Y).ravel()
        per_split = min(roots * int(np.sqrt(X.shape[1])), X.shape[1])
        forest = ExtraTreesRegressor(
            n_trees, max_features=per_split, min_samples_leaf=leaf_size, random_state=seed
        )
        self.forest_ = PlainForest(forest.fit(X, targets), with_values=False)
        members = self._leaves(X).T.tocsr()
        self.leaf_labels_ = sparse.diags_array(1 / np.maximum(members.sum(axis=1), 1)) @ members @ Y
        self.prior_ = Y.mean(axis=0)

    def _leaves(self, X: Matrix) -> sparse.csr_array:
        """Rows × nodes of all trees, with a 1 at each leaf that a row reaches."""
        leaves = self.forest_.leaves(X)
        entries = np.ones(leaves.size), leaves.ravel(), np.arange(len(leaves) + 1) * leaves.shape[1]
        return sparse.csr_array(entries, shape=(len(leaves), len(self.forest_.feature)))

    def _scores(self, X: Matrix) -> Floats:
        # The prior, as a tenth of a tree, breaks the ties that the paper's ranking loss counts as errors.
        return (dense(self._leaves(X) @ self.leaf_labels_) + 0.1 * self.prior_) / (
            len(self.forest_.roots) + 0.1
        )

    def estimate_cost(self, shape: Shape) -> Cost:
        return Cost(3e-5 * shape.rows * self.n_estimators, 2e-4 * shape.rows * self.n_estimators)
