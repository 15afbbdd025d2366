"""Estimates of time and memory, which batch the folds into jobs and size the requests to a cluster.

The constants are fitted to the default run on one core; docs/performance.md says how close they come.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

START_SECONDS = 2.0
START_MEGABYTES = 300
GPU_SPEEDUP = 100  # a guess
JOB_SECONDS = 120  # folds share a job up to about this long
Spec = Mapping[str, Any]


class Shape(NamedTuple):
    rows: int
    features: int
    labels: int


def guessed_shape(file_bytes: int) -> Shape:
    """For a file not yet read: about 500 bytes a row."""
    return Shape(max(file_bytes // 500, 100), 100, 20)


def is_skipped(shape: Shape, *methods: Spec | None) -> bool:
    return any(
        shape.rows >= (method["skip_from_rows"] or math.inf)
        or shape.labels >= (method["skip_from_labels"] or math.inf)
        for method in methods
        if method
    )


def _search_seconds(rows: float, dimensions: float) -> float:
    return 3e-6 * rows + 2.7e-11 * rows**2 * (dimensions + 25)


def _network_seconds(params: Spec, rows: float, values: int) -> float:
    channels = params.get("channels", [192, 256, 512, 1024])
    products = sum(3 * values / 4**block * a * b for block, (a, b) in enumerate(pairwise([3, *channels])))
    return rows * params.get("max_epochs", 200) * (1.5e-10 * products + 5e-4)


def _learner_seconds(learner: Spec, rows: float, shape: Shape) -> float:
    """One fit, and the neighbour search in its space."""
    _, features, labels = shape
    params = learner["params"]
    match learner["class"].removeprefix("labelmetric."):
        case "Original":
            return _search_seconds(rows, min(features, 40))
        case "COMMU":
            steps = 1 if params.get("stop_on_increase", True) else 40
            return 6e-8 * rows * (labels + 150) * steps + _search_seconds(rows, labels)
        case "LM":
            steps = 20 + min(labels, 1000) // 30
            return steps * (7e-10 * labels**3 + 2.5e-8 * rows * (labels + 30)) + _search_seconds(
                rows, labels / 2
            )
        case "NJE":
            return 2.2e-3 * rows * (10 if params.get("forest_per_component") else 1)
        case "BiR":
            return 6e-9 * rows * (features + labels + 1200) * params.get("max_epochs", 100) + _search_seconds(
                rows, 64
            )
        case "BiRDNN":
            return _network_seconds(params, rows, features)
    return 1e-4 * rows + _search_seconds(rows, min(features, 100))


def _classifier_seconds(classifier: Spec, rows: float, shape: Shape) -> float:
    match classifier["class"].removeprefix("labelmetric."):
        case "KNN" | "MLkNN" | "KNNRegressor":
            return 0.0
        case "PLST":
            return 3e-10 * (shape.labels**3 + shape.features**3 / 20) + 3e-8 * rows * shape.labels
        case "MMOC":
            return 1e-5 * rows * 2 ** min(shape.labels, 12)
        case "AttCNN":
            return _network_seconds(classifier["params"], rows, shape.features)
        case "KernelNeighbors":
            return 4e-10 * min(rows, 2000) ** 3 / 2 + (rows > 2000) * 3e-7 * rows * (2000 + shape.labels * 2)
        case "TunedExtraTrees":
            return 3e-3 * rows
    return 5e-6 * rows * (shape.labels + 60)


def fold_seconds(shape: Shape, learner: Spec, classifier: Spec | None, inner_folds: int) -> float:
    if is_skipped(shape, learner, classifier):
        return 0.0

    def once(rows: float) -> float:
        return _learner_seconds(learner, rows, shape) + (
            _classifier_seconds(classifier, rows, shape) if classifier else 0
        )

    grid = [values for method in (learner, classifier) if method for values in method["tune"].values()]
    trials = inner_folds * math.prod(map(len, grid)) if grid else 0
    rows = 0.9 * shape.rows
    return once(rows) + trials * once(rows * (1 - 1 / inner_folds))


def megabytes(shape: Shape) -> int:
    rows, features, labels = shape
    values = 4 * rows * min(features, 600) + 4 * rows * labels + 12 * labels**2 + 3 * min(rows, features) ** 2
    return START_MEGABYTES + math.ceil(8 * values / 1e6)


def image_megabytes(shape: Shape) -> int:
    """PyTorch, a few copies of the pixels, and one batch's activations."""
    return 1000 + math.ceil(shape.features * (5 * shape.rows + 100_000) / 1e6)


def fold_batches(n_folds: int, seconds_per_fold: float) -> list[range]:
    n_jobs = min(max(math.ceil(n_folds * seconds_per_fold / JOB_SECONDS), 1), n_folds)
    return [range(n_folds * job // n_jobs, n_folds * (job + 1) // n_jobs) for job in range(n_jobs)]
