"""BiR: features and labels mapped into one space."""

import logging
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, Matrix, MatrixLike, dense, squared_norms
from labelmetric._utils.cost import Cost, Shape, search_seconds
from labelmetric._utils.products import SparseRows, weighted_sum
from labelmetric._utils.seeds import Seed
from labelmetric.datasets.grouping import held_out_and_train, training_groups
from labelmetric.learners._bir_network import (
    Adam,
    InputRows,
    Weights,
    hidden_layer,
    initial_weights,
    kept_units,
    loss_and_gradient,
)
from labelmetric.learners.base import Learner
from labelmetric.neighbors.search import nearest

log = logging.getLogger(__name__)

EPOCHS_PER_CHECK = 2
MOST_HELD_OUT = 1000  # caps the cost of a check, which keeps a fit linear in the rows
COLLAPSED_BELOW = 0.05  # spread of the embedding, as a share of the spread of the labels
BLOCK = 512


class CollapseWarning(UserWarning):
    """The embedding shrank towards a point, which minimises Eq. 10 and is of no use."""


def spread(points: Matrix) -> float:
    """Root mean squared distance from the centre."""
    return float(np.sqrt(max(squared_norms(points).mean() - np.sum(points.mean(axis=0) ** 2), 0)))


def neighbor_error(train: Floats, train_Y: Matrix, held_out: Floats, held_out_Y: Matrix, k: int) -> float:
    """Mean squared error of the average of each held-out row's neighbours' labels."""
    rows = nearest(train, held_out, min(k, len(train)))
    average = weighted_sum(train_Y, rows) / rows.shape[1]
    return float(squared_norms(average - held_out_Y).mean())


def _batches(rows: Matrix, ends: list[int]) -> Iterator[InputRows]:
    if not sparse.issparse(rows):
        return (rows[first:stop] for first, stop in pairwise(ends))
    whole = SparseRows.of(rows)
    return (whole.between(first, stop) for first, stop in pairwise(ends))


class BiR(Learner):
    """Bidirectional representation: a two-layer network F on the features, and a linear map G on the labels.

    "Multi-Label Metric Learning with Bidirectional Representation Deep Neural Networks", anonymous. The
    paper gives no sizes, loss weights or schedule for this model: see docs/methods.md.

    Parameters
    ----------
    n_components, n_hidden : int
        The dimensions of the embedding and of the hidden layer.
    margin_weight : float
        The weight of Eq. 11 against Eq. 10.
    squared_margin : bool
        Whether Δ of Eq. 11 is the squared distance of the label vectors, or the distance.
    n_neighbors : int
        The neighbours in the batch that Eq. 11 looks at, and that vote in early stopping.
    dropout, learning_rate : float
        Settings of the training by Adam.
    batch_size, max_epochs : int
        The rows in a step, and the most passes over all rows.
    validation_fraction : float
        The share of rows held out to choose the epoch. With 0, training takes `max_epochs`.
    patience : int
        Training stops after so many epochs without a better held-out error.
    regression : bool
        Take y as real-valued targets (§7.2), which are standardised.
    random_state : int, optional
        Seeds the weights, the batches, dropout and the held-out rows.

    Attributes
    ----------
    weights_ : tuple of ndarray
        The weights of the best epoch.
    n_iter_, best_epoch_ : int
        The epochs run, and the one kept.
    validation_path_, spread_path_ : ndarray
        The held-out error and the spread of the embedding at each check.
    collapsed_ : bool
        Whether the kept embedding has collapsed.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> BiR(n_components=4, max_epochs=5, random_state=0).fit(X, Y).transform(X[:5]).shape
    (5, 4)
    """

    squared_margin = True  # for models saved without it

    array_axes: ClassVar = {"mean_": "features"}

    def __init__(
        self,
        n_components: int = 64,
        *,
        n_hidden: int = 512,
        margin_weight: float = 2.0,
        squared_margin: bool = True,
        n_neighbors: int = 10,
        dropout: float = 0.5,
        learning_rate: float = 1e-3,
        batch_size: int = 128,
        max_epochs: int = 100,
        validation_fraction: float = 0.1,
        patience: int = 16,
        regression: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_hidden = n_hidden
        self.margin_weight = margin_weight
        self.squared_margin = squared_margin
        self.n_neighbors = n_neighbors
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.regression = regression
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: MatrixLike, groups: ArrayLike | None = None) -> Self:
        validation.require_counts(
            self, "n_components", "n_hidden", "n_neighbors", "batch_size", "max_epochs", "patience"
        )
        validation.require_positive(self, "learning_rate")
        validation.require_between(self, "margin_weight", 0, np.inf)
        validation.require_between(self, "dropout", 0, 0.99)
        validation.require_between(self, "validation_fraction", 0, 0.5)
        X = validation.training_features(self, X)
        Y = self._fit_targets(X, y)
        # One factor for all features keeps their geometry, and frees the learning rate from their unit.
        self.scale_ = 1 / (spread(X) or 1.0)
        self.mean_ = (X.mean(axis=0) * self.scale_).astype(np.float32)
        rng = validation.generator(self.random_state)
        self._train(self._scaled(X), Y.astype(np.float32), training_groups(X, groups), rng)
        self._n_features_out = self.n_components
        self.collapsed_ = spread(self._embed(self._scaled(X), self.weights_)) < COLLAPSED_BELOW * spread(Y)
        if self.collapsed_:
            warnings.warn(
                "BiR's embedding has collapsed; raise margin_weight.", CollapseWarning, stacklevel=2
            )
        return self

    def transform(self, X: MatrixLike) -> Floats:
        """F(X)."""
        return self._embed(self._scaled(validation.query_features(self, X)), self.weights_, np.float64)

    def transform_labels(self, Y: MatrixLike) -> Floats:
        """G(Y): where label sets, or targets, lie in the space of `transform`."""
        check_is_fitted(self)
        Y = check_array(Y, accept_sparse="csr", dtype=np.float64)
        if self.regression:
            Y = (dense(Y) - self.target_mean_) / self.target_scale_
        return Y @ self.weights_.label + self.weights_.label_bias

    def retrieve(self, Y: MatrixLike, X: MatrixLike, k: int = 10) -> Integers:
        """For each label set in Y, the k rows of X that lie nearest to it (§7.2)."""
        return nearest(self.transform(X), self.transform_labels(Y), k)

    def _fit_targets(self, X: Matrix, y: MatrixLike) -> Matrix:
        if not self.regression:
            Y = validation.training_labels(X, y)[0]
            return Y if Y.shape[1] > 200 else dense(Y)  # slicing sparse batches only pays with many labels
        Y = check_array(dense(y), dtype=np.float64, ensure_2d=False)
        check_consistent_length(X, Y)
        Y = Y.reshape(len(Y), -1)
        self.target_mean_, deviation = Y.mean(axis=0), Y.std(axis=0)
        self.target_scale_ = np.where(deviation > 0, deviation, 1)
        return (Y - self.target_mean_) / self.target_scale_

    def _scaled(self, X: Matrix) -> Matrix:
        return (X * self.scale_).astype(np.float32)

    def _embed(self, X: Matrix, weights: Weights, dtype: Any = np.float32) -> Floats:
        weights = Weights(*(array.astype(dtype, copy=False) for array in weights))
        blocks = _batches(X.astype(dtype, copy=False), [*range(0, X.shape[0], BLOCK), X.shape[0]])
        hidden = (hidden_layer(weights, block, self.mean_) for block in blocks)
        outputs = [layer @ weights.output + weights.output_bias for layer in hidden]
        return np.vstack(outputs).astype(np.float64)

    def _train(self, X: Matrix, Y: Matrix, groups: Integers, rng: np.random.Generator) -> None:
        n_held_out = min(int(self.validation_fraction * X.shape[0]), MOST_HELD_OUT)
        held_out, train = held_out_and_train(groups, n_held_out, rng)
        weights = initial_weights(X.shape[1], self.n_hidden, self.n_components, Y.shape[1], rng)
        adam = Adam(weights, self.learning_rate)
        errors: list[float] = []
        spreads: list[float] = []
        self.weights_, self.best_epoch_ = weights, self.max_epochs
        for epoch in range(1, self.max_epochs + 1):
            loss = self._run_epoch(adam, X, Y, rng.permutation(train), rng)
            if not len(held_out) or (epoch % EPOCHS_PER_CHECK and epoch < self.max_epochs):
                continue
            F = self._embed(X, weights)
            spreads.append(spread(F))
            errors.append(neighbor_error(F[train], Y[train], F[held_out], Y[held_out], self.n_neighbors))
            log.info(
                "BiR epoch %d: loss %.4g, held-out error %.4g, spread %.3g",
                epoch,
                loss,
                errors[-1],
                spreads[-1],
            )
            if errors[-1] < min(errors[:-1], default=np.inf):
                self.weights_, self.best_epoch_ = Weights(*(array.copy() for array in weights)), epoch
            elif epoch - self.best_epoch_ >= self.patience:
                break
        self.n_iter_ = epoch
        self.validation_path_, self.spread_path_ = np.array(errors), np.array(spreads)

    def _run_epoch(
        self, adam: Adam, X: Matrix, Y: Matrix, order: Integers, rng: np.random.Generator
    ) -> float:
        losses = []
        settings = self.dropout, self.n_neighbors, self.margin_weight, self.squared_margin
        n_batches = -(-len(order) // self.batch_size)
        ends = [len(order) * batch // n_batches for batch in range(n_batches + 1)]
        for x, y, size in zip(_batches(X[order], ends), _batches(Y[order], ends), np.diff(ends), strict=True):
            kept = kept_units((int(size), self.n_hidden), self.dropout, rng)
            loss, gradient = loss_and_gradient(adam.weights, x, self.mean_, y, kept, *settings)
            adam.step(gradient)
            losses.append(loss)
        if not np.isfinite(losses).all():
            raise ValueError("BiR's loss diverged; lower learning_rate.")
        return float(np.mean(losses))

    def estimate_cost(self, shape: Shape) -> Cost:
        rows, features, labels = shape
        seconds = 4e-9 * rows * (features + labels + 1200) * self.max_epochs
        return Cost(seconds + search_seconds(rows, self.n_components))
