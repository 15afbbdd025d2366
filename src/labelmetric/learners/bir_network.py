"""BiR's two maps (Eqs. 8–9), their loss (Eqs. 10–11) with its gradient, and Adam."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelmetric.arrays import Floats, Integers, Matrix, dense, squared_norms
from labelmetric.jit import vector_kernel
from labelmetric.neighbors.batch import nearest_in_batch


class Weights(NamedTuple):
    """F(x) = ReLU(x hidden + hidden_bias) output + output_bias, and G(y) = y label + label_bias."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    label: Floats
    label_bias: Floats


def initial_weights(
    features: int, hidden: int, components: int, labels: int, rng: np.random.Generator
) -> Weights:
    """Xavier-uniform matrices and zero biases."""
    arrays = []
    for shape in ((features, hidden), (hidden, components), (labels, components)):
        limit = np.sqrt(6 / sum(shape))
        arrays += [rng.uniform(-limit, limit, shape).astype(np.float32), np.zeros(shape[1], np.float32)]
    return Weights(*arrays)


def hidden_layer(weights: Weights, X: Matrix, mean: Floats) -> Floats:
    """ReLU of the first layer on X − mean. The mean goes into the bias, so that sparse rows stay sparse."""
    active = X @ weights.hidden
    active += weights.hidden_bias - mean @ weights.hidden
    return np.maximum(active, 0, out=active)


def embedding_loss(
    F: Floats, G: Floats, Y: Matrix, n_neighbors: int, margin_weight: float
) -> tuple[float, Floats, Floats]:
    """A batch's loss, and its gradients for F and G.

    The loss is the mean of ‖F_i − G_i‖² (Eq. 10), plus `margin_weight` times the mean of
    [‖y_i − y_j‖² − ‖F_i − F_j‖²]₊ over each row i and its nearest rows j in the batch (Eq. 11).
    """
    residual = F - G
    pull = 2 * residual / len(F)
    rows: Integers = nearest_in_batch(F, n_neighbors)
    anchors = np.arange(len(F))[:, None]
    sizes = squared_norms(Y)
    margins = sizes[anchors] + sizes[rows] - 2 * dense(Y @ Y.T)[anchors, rows]
    gaps = F[:, None] - F[rows]
    shortfall = np.maximum(margins - np.einsum("ijk,ijk->ij", gaps, gaps), 0)
    per_pair = margin_weight / max(rows.size, 1)
    violated = np.zeros((len(F), len(F)), F.dtype)
    violated[anchors, rows] = shortfall > 0
    violated += violated.T
    push = 2 * per_pair * (violated @ F - violated.sum(axis=1)[:, None] * F)
    return float(np.sum(residual**2) / len(F) + per_pair * shortfall.sum()), pull + push, -pull


def loss_and_gradient(
    weights: Weights, X: Matrix, mean: Floats, Y: Matrix, kept: Floats, n_neighbors: int, margin_weight: float
) -> tuple[float, Weights]:
    """Backpropagation on one batch. `kept` is the dropout mask, already scaled."""
    active = hidden_layer(weights, X, mean) * kept
    F = active @ weights.output + weights.output_bias
    G = Y @ weights.label + weights.label_bias
    loss, to_F, to_G = embedding_loss(F, G, Y, n_neighbors, margin_weight)
    to_hidden = (to_F @ weights.output.T) * kept * (active > 0)
    to_bias = to_hidden.sum(axis=0)
    if sparse.issparse(X):
        to_first = X.T @ to_hidden
        _subtract_outer(to_first, mean, to_bias)
    else:
        to_first = (X - mean).T @ to_hidden
    return loss, Weights(to_first, to_bias, active.T @ to_F, to_F.sum(axis=0), Y.T @ to_G, to_G.sum(axis=0))


class Adam:
    """Updates the weights in place."""

    def __init__(self, weights: Weights, learning_rate: float) -> None:
        self.weights, self.learning_rate, self.steps = weights, learning_rate, 0
        self.moments = [np.zeros((2, array.size), np.float32) for array in weights]

    def step(self, gradient: Weights) -> None:
        self.steps += 1
        rate = np.float32(self.learning_rate / (1 - 0.9**self.steps))
        unbias = np.float32(1 / (1 - 0.999**self.steps))
        for array, slope, (mean, square) in zip(self.weights, gradient, self.moments, strict=True):
            _adam(array.reshape(-1), slope.reshape(-1), mean, square, rate, unbias)


@vector_kernel
def _subtract_outer(matrix: Floats, left: Floats, right: Floats) -> None:
    for row in range(len(left)):
        for column in range(len(right)):
            matrix[row, column] -= left[row] * right[column]


@vector_kernel
def _adam(
    weights: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, unbias: float
) -> None:
    single = np.float32
    for at in range(len(weights)):
        slope = gradient[at] + single(1e-16)  # keeps idle moments from becoming slow subnormal numbers
        mean[at] = single(0.9) * mean[at] + single(0.1) * slope
        square[at] = single(0.999) * square[at] + single(0.001) * (slope * slope)
        weights[at] -= rate * mean[at] / (np.sqrt(square[at] * unbias) + single(1e-8))
