"""AUC, P@k and nDCG@k. Tied labels share their places equally, so no convention changes them."""

from typing import Any

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels
from labelmetric._utils.jit import kernel


def _area(scores: Floats, positives: Floats) -> float:
    """The share of positive-negative pairs in the right order (Mann and Whitney); NaN with no pair."""
    n_pairs = len(positives) * (len(scores) - len(positives))
    ordered = np.sort(scores)
    ranks = (ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right") + 1) / 2
    return float(ranks.sum() - len(positives) * (len(positives) + 1) / 2) / n_pairs if n_pairs else np.nan


def area_measures(truth: Labels, scores: Floats, convention: Any = None) -> dict[str, float]:
    """The macro average leaves out labels that every row has, or none."""
    by_label = truth.tocsc()
    carriers = np.split(by_label.indices, by_label.indptr[1:-1])
    areas = np.array([_area(column, column[rows]) for column, rows in zip(scores.T, carriers, strict=True)])
    return {
        "macro_auc": float(np.nanmean(areas)) if np.isfinite(areas).any() else np.nan,
        "micro_auc": _area(scores.ravel(), scores[truth.nonzero()]),
    }


@kernel
def _places(scores: Floats, labels: Integers, starts: Integers) -> Integers:
    """For each relevant label, how many of its row's scores are higher, and how many at least as high."""
    places = np.zeros((2, len(labels)), np.int64)
    for i in range(len(scores)):
        for entry in range(starts[i], starts[i + 1]):
            own, higher, at_least = scores[i, labels[entry]], 0, 0
            for other in range(scores.shape[1]):
                higher += scores[i, other] > own
                at_least += scores[i, other] >= own
            places[0, entry], places[1, entry] = higher, at_least
    return places


def top_measures(truth: Labels, scores: Floats, convention: Any = None) -> dict[str, float]:
    """Means over all rows; a row with no label counts 0."""
    first, last = _places(np.ascontiguousarray(scores, dtype=np.float64), truth.indices, truth.indptr)
    relevant = np.diff(truth.indptr)

    def gain(discounts: Floats, start: Any, stop: Any) -> Floats:
        summed = np.r_[0, discounts.cumsum()]
        return summed[np.minimum(stop, len(discounts))] - summed[np.minimum(start, len(discounts))]

    found = {f"precision_at_{k}": gain(np.ones(k), first, last) / k for k in (1, 3, 5)}
    for k in (3, 5):
        discounts = 1 / np.log2(np.arange(k) + 2)
        found[f"ndcg_at_{k}"] = gain(discounts, first, last) / gain(discounts, 0, relevant.repeat(relevant))
    return {name: float((gains / (last - first)).sum() / len(scores)) for name, gains in found.items()}
