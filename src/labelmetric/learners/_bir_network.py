"""BiR's two maps (Eqs. 8–9), their loss (Eqs. 10–11) with its gradient, and Adam."""

from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Booleans, Floats, Integers
from labelmetric._utils.jit import kernel, vector_kernel
from labelmetric._utils.products import SparseRows, times
from labelmetric.neighbors.batch import nearest_in_batch

InputRows = Floats | SparseRows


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


def kept_units(shape: tuple[int, int], dropout: float, rng: np.random.Generator) -> Booleans:
    """Which hidden units of each row survive dropout. One draw serves four units."""
    size = shape[0] * shape[1]
    draws = rng.bit_generator.random_raw(-(-size // 4)).view(np.uint16)[:size]
    return draws.reshape(shape) >= round(dropout * 2**16)


def hidden_layer(weights: Weights, X: InputRows, mean: Floats) -> Floats:
    """ReLU of the first layer on X − mean. The mean goes into the bias, so that sparse rows stay sparse."""
    active = times(X, weights.hidden)
    _rectify(active, weights.hidden_bias - mean @ weights.hidden)
    return active


def embedding_loss(
    F: Floats, G: Floats, Y: InputRows, n_neighbors: int, margin_weight: float, squared_margin: bool = True
) -> tuple[float, Floats, Floats]:
    """A batch's loss, and its gradients for F and G.

    The loss is the mean of ‖F_i − G_i‖² (Eq. 10), plus `margin_weight` times the mean of
    [Δ(y_i, y_j) − ‖F_i − F_j‖²]₊ over each row i and its nearest rows j in the batch (Eq. 11).
    """
    residual = F - G
    pull = 2 * residual / len(F)
    rows = nearest_in_batch(F, n_neighbors)
    margins = _sparse_distances(Y, rows) if isinstance(Y, SparseRows) else _dense_distances(Y, rows)
    shortfall = np.maximum((margins if squared_margin else np.sqrt(margins)) - _dense_distances(F, rows), 0)
    per_pair = margin_weight / max(rows.size, 1)
    push = 2 * per_pair * _attraction(F, rows, shortfall)
    return float(np.vdot(residual, residual) / len(F) + per_pair * shortfall.sum()), pull + push, -pull


def loss_and_gradient(
    weights: Weights,
    X: InputRows,
    mean: Floats,
    Y: InputRows,
    kept: Booleans,
    dropout: float,
    n_neighbors: int,
    margin_weight: float,
    squared_margin: bool = True,
) -> tuple[float, Weights]:
    """Backpropagation on one batch."""
    active = hidden_layer(weights, X, mean)
    boost = active.dtype.type(1 / (1 - dropout))
    _drop(active, kept, boost)
    F = active @ weights.output + weights.output_bias
    G = times(Y, weights.label) + weights.label_bias
    loss, to_F, to_G = embedding_loss(F, G, Y, n_neighbors, margin_weight, squared_margin)
    to_hidden = (boost * to_F) @ weights.output.T
    _drop(to_hidden, active > 0, active.dtype.type(1))
    to_hidden_bias, to_label_bias = to_hidden.sum(axis=0), to_G.sum(axis=0)
    return loss, Weights(
        _centred_outer_sum(X, mean, to_hidden, to_hidden_bias),
        to_hidden_bias,
        active.T @ to_F,
        to_F.sum(axis=0),
        _centred_outer_sum(Y, np.zeros(len(weights.label), to_G.dtype), to_G, to_label_bias),
        to_label_bias,
    )


def _centred_outer_sum(X: InputRows, centre: Floats, W: Floats, column_sums: Floats) -> Floats:
    """(X − centre)ᵀW."""
    return _sparse_outer_sum(X, centre, W, column_sums) if isinstance(X, SparseRows) else (X - centre).T @ W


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
def _sparse_distances(points: SparseRows, rows: Integers) -> Floats:
    values, columns, starts = points
    width = 1
    for entry in range(starts[0], starts[-1]):
        width = max(width, columns[entry] + 1)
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
def _sparse_outer_sum(X: SparseRows, centre: Floats, W: Floats, sums: Floats) -> Floats:
    product = np.empty((len(centre), W.shape[1]), W.dtype)
    for column in range(len(centre)):
        for at in range(W.shape[1]):
            product[column, at] = -centre[column] * sums[at]
    for row in range(len(W)):
        for entry in range(X.starts[row], X.starts[row + 1]):
            value, target = X.values[entry], X.columns[entry]
            for at in range(W.shape[1]):
                product[target, at] += value * W[row, at]
    return product


@vector_kernel
def _drop(values: Floats, kept: Booleans, boost: float) -> None:
    for row in range(len(values)):
        for unit in range(values.shape[1]):
            values[row, unit] *= boost * kept[row, unit]


@vector_kernel
def _rectify(active: Floats, bias: Floats) -> None:
    zero = active.dtype.type(0)
    for row in range(len(active)):
        for unit in range(len(bias)):
            value = active[row, unit] + bias[unit]
            active[row, unit] = zero if value < 0 else value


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
