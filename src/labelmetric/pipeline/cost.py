"""Estimates of time and memory, which batch the folds into jobs and size the requests to a cluster.

Each method states its own in `estimate_cost`. docs/performance.md says how close they come.
"""

import math
from collections.abc import Iterable
from itertools import pairwise

from labelmetric._utils.classes import import_class, instantiate
from labelmetric._utils.cost import Cost, Shape, search_seconds
from labelmetric.pipeline.specs import Estimator, FitSpec

START_SECONDS = 2.0
START_MEGABYTES = 300
GPU_SPEEDUP = 100  # a guess
JOB_SECONDS = 120  # folds share a job up to about this long


def guessed_shape(file_bytes: int) -> Shape:
    """For a file not yet read: about 500 bytes a row."""
    return Shape(max(file_bytes // 500, 100), 100, 20)


def megabytes(shape: Shape) -> int:
    """The data, and the scores of a test fold."""
    return START_MEGABYTES + math.ceil(8e-6 * shape.rows * (4 * min(shape.features, 600) + shape.labels))


def method_cost(method: Estimator, shape: Shape) -> Cost:
    kind = import_class(method.class_path)
    if hasattr(kind, "estimate_cost"):
        try:
            return instantiate(method.class_path, method.params, 0).estimate_cost(shape)
        except Exception:  # a bad parameter is for the fit to report
            return Cost(0)
    rows, features, labels = shape
    seconds = (
        1e-4 * rows + search_seconds(rows, 100) if hasattr(kind, "transform") else 5e-6 * rows * (labels + 60)
    )
    return Cost(seconds, 8e-6 * rows * (2 * features + 3 * labels))


def fold_cost(spec: FitSpec, shape: Shape) -> Cost:
    def costs(share: float) -> list[Cost]:
        part = shape._replace(rows=int(share * shape.rows))
        return [method_cost(method, part) for method in (spec.learner, *spec.classifiers)]

    def n_candidates(method: Estimator) -> int:
        sizes = [len(values) for values in method.tune.values()]
        return sum(sizes) if method.tuning == "coordinate" and sizes else math.prod(sizes)

    whole = costs(0.9)
    seconds = sum(cost.seconds for cost in whole) * max(len(spec.classifiers), 1)
    if any(method.tune or method.learns_threshold for method in (spec.learner, *spec.classifiers)):
        learner, *others = costs(0.9 * (1 - 1 / spec.inner_folds))
        judging = sum(
            cost.seconds * n_candidates(one) for cost, one in zip(others, spec.classifiers, strict=True)
        )
        trial = (learner.candidate_seconds or learner.seconds) + judging
        n_held_out = 0.9 * shape.rows / spec.inner_folds
        n_inner = min(spec.inner_folds, math.ceil((spec.enough_held_out or shape.rows) / n_held_out))
        seconds += n_inner * n_candidates(spec.learner) * trial
    return Cost(seconds, megabytes(shape) + sum(cost.megabytes for cost in whole))


def fold_batches(n_folds: int, seconds_per_fold: float, stored: Iterable[range] = ()) -> list[range]:
    """Batches that are stored stay as they are, so that a new estimate refits nothing."""
    n_jobs = min(max(math.ceil(n_folds * seconds_per_fold / JOB_SECONDS), 1), n_folds)
    cuts, taken = {n_folds * job // n_jobs for job in range(n_jobs + 1)}, 0
    for batch in sorted(stored, key=lambda batch: (batch.start, -batch.stop)):
        if batch.start >= taken:
            cuts, taken = cuts - set(batch) | {batch.start, batch.stop}, batch.stop
    return [range(*ends) for ends in pairwise(sorted(cuts))]


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
