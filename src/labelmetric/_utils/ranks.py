"""Where the relevant labels rank among a row's scores."""

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels
from labelmetric._utils.jit import kernel


def mean_precision(truth: Labels, scores: Floats) -> float:
    """Average precision as the papers take it, for a method that tunes itself; NaN with no row to rank."""
    scores, relevant = np.ascontiguousarray(scores, dtype=np.float64), np.diff(truth.indptr)
    precision = rank_rows(scores, truth.indices, truth.indptr, 1, True, True)[:, 2]
    ranked = (relevant > 0) & (relevant < truth.shape[1])
    return float(np.mean(precision[ranked] / relevant[ranked])) if ranked.any() else np.nan


@kernel
def rank_rows(
    scores: Floats,
    labels: Integers,
    starts: Integers,
    tie_direction: int,
    tied_pair_is_error: bool,
    any_tied_top_counts: bool,
) -> Floats:
    """Per row: misordered pairs, the last relevant rank, summed precision, and whether the top is wrong."""
    result = np.zeros((len(scores), 4))
    for i in range(len(scores)):
        row, relevant = scores[i], labels[starts[i] : starts[i + 1]]
        best = row.max()
        top = len(row) - 1 - row[::-1].argmax() if tie_direction > 0 else row.argmax()
        result[i, 3] = 1
        for label in relevant:
            score = row[label]
            rank = at_least = relevant_rank = relevant_at_least = 0
            for other in range(len(row)):
                at_least += row[other] >= score
                rank += (row[other] > score) | (
                    (row[other] == score) & ((other - label) * tie_direction >= 0)
                )
            for other in relevant:
                relevant_at_least += row[other] >= score
                relevant_rank += (row[other] > score) | (
                    (row[other] == score) & ((other - label) * tie_direction >= 0)
                )
            result[i, 0] += at_least - relevant_at_least if tied_pair_is_error else rank - relevant_rank
            result[i, 1] = max(result[i, 1], rank)
            result[i, 2] += relevant_rank / rank
            if label == top or (any_tied_top_counts and score == best):
                result[i, 3] = 0
    return result
