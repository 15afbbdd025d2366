"""What classifiers with a distance for each label share: PCA, the search for each label, and the votes."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from labelmetric._utils import validation
from labelmetric._utils.arrays import Booleans, Floats, Integers, Matrix, dense
from labelmetric._utils.cost import Cost, Shape, machine_megabytes, search_seconds
from labelmetric.classifiers._label_pairs import Pairs, label_pairs
from labelmetric.classifiers.base import LabelClassifier
from labelmetric.classifiers.mlknn import MLkNN
from labelmetric.neighbors.local import search_by_group
from labelmetric.neighbors.search import Neighbors

FEWEST_ROWS = 2  # on either side of a label that gets a distance of its own


class LabelSpecificClassifier(LabelClassifier):
    """Label l measures the way to a training row of group c by ‖(x − t)(shared_ + local_[l, c])‖."""

    vote: str
    n_neighbors: int
    n_pairs: int
    n_components: float | None
    copies: ClassVar[int]  # of all the matrices, that the solver holds
    most_terms = 2000
    array_axes: ClassVar = {
        "axes_": "features dimensions",
        "centre_": "dimensions",
        "train_": "rows dimensions",
        "relevant_": "rows labels",
        "groups_": "rows labels",
        "shared_": "dimensions dimensions",
        "local_": "labels groups dimensions dimensions",
        "posterior_": "labels counts",
    }

    def _n_groups(self) -> int:
        return 1

    def _most_steps(self) -> int:
        raise NotImplementedError

    def _groups(self, X: Floats, Y: Booleans) -> Integers:
        """Rows × labels: the group that a row is in."""
        return np.zeros(Y.shape, np.intp)

    def _solve(
        self, X: Floats, Y: Booleans, groups: Integers, pairs: list[Pairs]
    ) -> tuple[Floats, list[float]]:
        """The shared matrix stacked on the local ones, and the objective from step 0 on."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        validation.require_counts(self, "n_neighbors", "n_pairs")
        validation.require_choice(self, "vote", "brknn", "mlknn")
        X = validation.training_features(self, X)
        labels = self._fit_labels(X, y)
        self.n_neighbors_ = min(self.n_neighbors, X.shape[0] - 1)
        self.train_ = X = self._fit_reduction(X, labels.shape[1])
        self.relevant_ = Y = dense(labels) > 0
        self.groups_ = self._groups(X, Y)
        learned = np.minimum(Y.sum(axis=0), (~Y).sum(axis=0)) >= FEWEST_ROWS
        size = X.shape[1]
        self.shared_, path = np.eye(size), [0.0]
        self.local_ = np.zeros((Y.shape[1], self._n_groups(), size, size))
        if learned.any():
            pairs = [label_pairs(X, relevant, self.n_pairs) for relevant in Y.T[learned]]
            matrices, path = self._solve(X, Y[:, learned], self.groups_[:, learned], pairs)
            self.shared_, self.local_[learned] = (
                matrices[0].copy(),
                matrices[1:].reshape(len(pairs), -1, size, size),
            )
        self.n_iter_, self.objective_path_ = len(path) - 1, np.array(path)
        self.posterior_ = None
        if self.vote == "mlknn":
            by_label = zip(Y.T, self._neighbors(None), strict=True)
            voters = (
                MLkNN(self.n_neighbors_).fit_neighbors(sparse.csr_array(one[:, None] * 1.0), found)
                for one, found in by_label
            )
            self.posterior_ = np.vstack([voter.posterior_ for voter in voters])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The scores, kept from exactly 0 and 1. Those that differ only by rounding are equal."""
        return self._probabilities(self._scores(X).round(10).clip(1e-12, 1 - 1e-12))

    def predict(self, X: Any) -> Any:
        scores = self._scores(X)
        return self._predictions(scores, self.decide(scores))

    def decide(self, scores: Floats) -> Booleans:
        """The weighted vote predicts from one half, and ML-kNN above it."""
        return scores.round(10) > 0.5 if self.vote == "mlknn" else scores.round(10) >= 0.5

    def _scores(self, X: Any) -> Floats:
        columns = []
        for label, found in enumerate(self._neighbors(self._reduced(validation.query_features(self, X)))):
            votes = self.relevant_[found.rows, label]
            if self.posterior_ is None:
                columns.append(_weighted_share(votes, found.distances**2))
            else:
                columns.append(self.posterior_[label, votes.sum(axis=1)])
        return np.column_stack(columns)

    def _neighbors(self, query: Floats | None) -> Iterator[Neighbors]:
        if self.groups_.max() >= self.local_.shape[1] or (
            self.posterior_ is not None and self.posterior_.shape[1] != self.n_neighbors_ + 1
        ):
            raise ValueError("The fitted arrays are not those of these parameters; fit again.")
        for groups, matrices in zip(self.groups_.T, self.local_, strict=True):
            parts = ((np.flatnonzero(groups == at), self.shared_ + own) for at, own in enumerate(matrices))
            yield search_by_group(self.train_, query, self.n_neighbors_, parts)

    def _fit_reduction(self, X: Matrix, n_labels: int) -> Floats:
        """PCA, of the training rows alone."""
        self.axes_ = self.centre_ = None
        if self.n_components is not None:
            validation.require_positive(self, "n_components")
        if not isinstance(self.n_components, float):
            self._require_room(Shape(X.shape[0], X.shape[1], n_labels))
        if self.n_components is not None and self.n_components < X.shape[1]:
            wanted = min(self.n_components, X.shape[0])
            is_tall = X.shape[0] >= X.shape[1]
            with np.errstate(invalid="ignore"):  # constant features have no share of the variance
                pca = PCA(wanted, svd_solver="covariance_eigh" if is_tall else "full").fit(dense(X))
            self.axes_, self.centre_ = np.ascontiguousarray(pca.components_.T), pca.components_ @ pca.mean_
            self._require_room(Shape(X.shape[0], len(self.centre_), n_labels), len(self.centre_))
        return self._reduced(X)

    def _reduced(self, X: Matrix) -> Floats:
        return dense(X) if self.axes_ is None else X @ self.axes_ - self.centre_

    def _dimensions(self, shape: Shape) -> int:
        """For a share of the variance it is a guess."""
        if self.n_components is None or isinstance(self.n_components, Integral):
            return int(min(self.n_components or shape.features, shape.features))
        return max(int(0.7 * min(shape.features, shape.rows)), 1)

    def _megabytes(self, shape: Shape, size: int) -> float:
        matrices = (shape.labels * self._n_groups() + 1) * size**2
        return 8e-6 * (
            self.copies * matrices
            + 12 * shape.labels * shape.rows * self.n_pairs
            + 2 * shape.rows * shape.features
        )

    def _require_room(self, shape: Shape, size: int | None = None) -> None:
        size = size or self._dimensions(shape)
        if (needed := self._megabytes(shape, size)) > machine_megabytes():
            raise ValueError(
                f"{type(self).__name__} needs about {needed / 1000:,.0f} GB for {shape.labels} labels "
                f"and {size} features, and this machine has {machine_megabytes() / 1000:,.0f}; "
                "reduce the features with n_components."
            )

    def estimate_cost(self, shape: Shape) -> Cost:
        rows, _, labels = shape
        size, groups = self._dimensions(shape), self._n_groups()
        step = (
            rows * size * (8e-11 * groups * size + 7e-10 * self.n_pairs)
            + 3e-9 * self.copies * groups * size**2
        )
        searching = 3 * search_seconds(rows, size)
        return Cost(labels * (self._most_steps() * step + searching), self._megabytes(shape, size))


def _weighted_share(votes: Booleans, squared: Floats) -> Floats:
    """With weights 1 − δ / Σδ, which are equal if every δ is 0 or there is one neighbour."""
    total = squared.sum(axis=1, keepdims=True)
    weights = 1 - squared / np.where((total > 0) & (squared.shape[1] > 1), total, np.inf)
    return (weights * votes).sum(axis=1) / weights.sum(axis=1)
