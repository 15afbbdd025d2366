"""BiR's two maps (Eqs. 8–9), their loss (Eqs. 10–11) with its gradient, and Adam."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Integers, Matrix
from labelmetric._utils.jit import kernel, vector_kernel
from labelmetric.learners._sparse_products import times, transposed_times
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
    active = times(X, weights.hidden)
    active += weights.hidden_bias - mean @ weights.hidden
    return np.maximum(active, 0, out=active)


def embedding_loss(
    F: Floats, G: Floats, Y: Matrix, n_neighbors: int, margin_weight: float, squared_margin: bool = True
) -> tuple[float, Floats, Floats]:
    """A batch's loss, and its gradients for F and G.

    The loss is the mean of ‖F_i − G_i‖² (Eq. 10), plus `margin_weight` times the mean of
    [Δ(y_i, y_j) − ‖F_i − F_j‖²]₊ over each row i and its nearest rows j in the batch (Eq. 11).
    """
    residual = F - G
    pull = 2 * residual / len(F)
    rows = np.ascontiguousarray(nearest_in_batch(F, n_neighbors))
    if sparse.issparse(Y):
        margins = _sparse_distances(Y.data, Y.indices, Y.indptr, Y.shape[1], rows)
    else:
        margins = _dense_distances(Y, rows)
    shortfall = np.maximum((margins if squared_margin else np.sqrt(margins)) - _dense_distances(F, rows), 0)
    per_pair = margin_weight / max(rows.size, 1)
    push = 2 * per_pair * _attraction(F, rows, shortfall)
    return float(np.vdot(residual, residual) / len(F) + per_pair * shortfall.sum()), pull + push, -pull


def loss_and_gradient(
    weights: Weights,
    X: Matrix,
    mean: Floats,
    Y: Matrix,
    kept: Floats,
    n_neighbors: int,
    margin_weight: float,
    squared_margin: bool = True,
) -> tuple[float, Weights]:
    """Backpropagation on one batch. `kept` is the dropout mask, already scaled."""
    active = hidden_layer(weights, X, mean)
    active *= kept
    F = active @ weights.output + weights.output_bias
    G = times(Y, weights.label) + weights.label_bias
    loss, to_F, to_G = embedding_loss(F, G, Y, n_neighbors, margin_weight, squared_margin)
    to_hidden = to_F @ weights.output.T
    _gate(to_hidden.reshape(-1), active.reshape(-1), kept.reshape(-1))
    return loss, Weights(
        transposed_times(X, to_hidden, shift=mean),
        to_hidden.sum(axis=0),
        active.T @ to_F,
        to_F.sum(axis=0),
        transposed_times(Y, to_G),
        to_G.sum(axis=0),
    )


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
def _dense_distances(points: Floats, rows: Integers) -> Floats:
    """Squared, from each point to its `rows`."""
    distances = np.zeros(rows.shape, points.dtype)
    for i in range(len(rows)):
        for at in range(rows.shape[1]):
            j, total = np.uint64(rows[i, at]), distances[i, at]
            for axis in range(points.shape[1]):
                gap = points[i, axis] - points[j, axis]
                total += gap * gap
            distances[i, at] = total
    return distances


@kernel
def _sparse_distances(
    values: Floats, columns: Integers, starts: Integers, width: int, rows: Integers
) -> Floats:
    distances, own = np.zeros(rows.shape, values.dtype), np.zeros(width)
    for i in range(len(rows)):
        length = 0.0
        for entry in range(starts[i], starts[i + 1]):
            own[columns[entry]] = values[entry]
            length += values[entry] ** 2
        for at, j in enumerate(rows[i]):
            total = length
            for entry in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                total += values[entry] * (values[entry] - 2 * own[np.uint64(columns[entry])])
            distances[i, at] = total
        for entry in range(starts[i], starts[i + 1]):
            own[columns[entry]] = 0
    return distances


@vector_kernel
def _attraction(F: Floats, rows: Integers, shortfall: Floats) -> Floats:
    """Per row, Σ (F_j − F_i) over the pairs with a shortfall that it is part of."""
    total = np.zeros_like(F)
    for i in range(len(rows)):
        for at in range(rows.shape[1]):
            if shortfall[i, at] > 0:
                j = np.uint64(rows[i, at])
                for axis in range(F.shape[1]):
                    total[i, axis] += F[j, axis] - F[i, axis]
                for axis in range(F.shape[1]):
                    total[j, axis] += F[i, axis] - F[j, axis]
    return total


@vector_kernel
def _gate(gradient: Floats, active: Floats, kept: Floats) -> None:
    for at in range(len(gradient)):
        gradient[at] *= kept[at] * (active[at] > 0)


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
