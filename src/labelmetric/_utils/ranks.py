"""Where the relevant labels rank among a row's scores."""

from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels
from labelmetric._utils.jit import kernel


class TieRule(NamedTuple):
    """What equal scores mean. The defaults are the papers'."""

    direction: int = 1  # 1 ranks the higher index first, −1 the lower, and 0 gives all the worst rank
    tied_pair_is_error: bool = True
    any_tied_top_counts: bool = True


class RankedRows(NamedTuple):
    """Each field has a number for each row."""

    misordered_pairs: Floats  # of a relevant and an irrelevant label
    last_relevant_rank: Floats
    precision_sum: Floats  # of the precision at each relevant label's rank
    top_is_wrong: Floats


def rank_rows(truth: Labels, scores: Floats, ties: TieRule) -> RankedRows:
    scores = np.ascontiguousarray(scores, dtype=np.float64)
    return RankedRows(*_rank_rows(scores, truth.indices, truth.indptr, *ties).T)


def rank_rows_by_chance(truth: Labels, scores: Floats) -> RankedRows:
    """The mean over all orders of the tied labels, so that the order of the columns decides nothing."""
    scores = np.ascontiguousarray(scores, dtype=np.float64)
    return RankedRows(*_rank_rows_by_chance(scores, truth.indices, truth.indptr).T)


def average_precision(
    truth: Labels, ranked: RankedRows, with_empty_rows: bool = False, with_full_rows: bool = False
) -> float:
    """The mean over the rows, or NaN if none counts. A row with no label, or with all, scores 1."""
    n_relevant = np.diff(truth.indptr)
    is_empty, is_full = n_relevant == 0, n_relevant == truth.shape[1]
    by_row = np.where(is_empty, 1.0, ranked.precision_sum / np.maximum(n_relevant, 1))
    counts = (~is_empty | with_empty_rows) & (~is_full | with_full_rows)
    return float(by_row[counts].mean()) if counts.any() else np.nan


def mean_precision(truth: Labels, scores: Floats) -> float:
    """Average precision as the papers take it, for a method that tunes itself; NaN with no row to rank."""
    return average_precision(truth, rank_rows(truth, scores, TieRule()))


@kernel
def _rank_rows(
    scores: Floats,
    labels: Integers,
    starts: Integers,
    tie_direction: int,
    tied_pair_is_error: bool,
    any_tied_top_counts: bool,
) -> Floats:
    """Rows × the fields of `RankedRows`."""
    result = np.zeros((len(scores), 4))
    for i in range(len(scores)):
        row, relevant = scores[i], labels[starts[i] : starts[i + 1]]
        best = row.max()
        top = len(row) - 1 - row[::-1].argmax() if tie_direction > 0 else row.argmax()
        misordered_pairs, last_rank, precision_sum, top_is_wrong = 0, 0, 0.0, True
        for label in relevant:
            score = row[label]
            # `rank` breaks ties by the rule, and `worst_rank` puts the label after all its equals.
            rank = worst_rank = 0
            for other in range(len(row)):
                wins_tie = (other - label) * tie_direction >= 0
                rank += (row[other] > score) | ((row[other] == score) & wins_tie)
                worst_rank += row[other] >= score
            rank_in_relevant = worst_rank_in_relevant = 0
            for other in relevant:
                wins_tie = (other - label) * tie_direction >= 0
                rank_in_relevant += (row[other] > score) | ((row[other] == score) & wins_tie)
                worst_rank_in_relevant += row[other] >= score
            if tied_pair_is_error:
                misordered_pairs += worst_rank - worst_rank_in_relevant
            else:
                misordered_pairs += rank - rank_in_relevant
            last_rank = max(last_rank, rank)
            precision_sum += rank_in_relevant / rank
            if label == top or (any_tied_top_counts and score == best):
                top_is_wrong = False
        result[i, 0], result[i, 1] = misordered_pairs, last_rank
        result[i, 2], result[i, 3] = precision_sum, top_is_wrong
    return result


@kernel
def _rank_rows_by_chance(scores: Floats, labels: Integers, starts: Integers) -> Floats:
    """Rows × the fields of `RankedRows`. The counts of tied labels include the label itself."""
    result = np.zeros((len(scores), 4))
    for i in range(len(scores)):
        row, relevant = scores[i], labels[starts[i] : starts[i + 1]]
        misordered_pairs, last_rank, precision_sum, top_is_wrong = 0.0, 0.0, 0.0, 1.0
        for label in relevant:
            above = tied = relevant_above = relevant_tied = 0
            for other in range(len(row)):
                above += row[other] > row[label]
                tied += row[other] == row[label]
            for other in relevant:
                relevant_above += row[other] > row[label]
                relevant_tied += row[other] == row[label]
            misordered_pairs += above - relevant_above + (tied - relevant_tied) / 2
            # The last of r labels among t places lies at r(t + 1) / (r + 1), on average.
            last_rank = max(last_rank, above + relevant_tied * (tied + 1) / (relevant_tied + 1))
            relevant_share = (relevant_tied - 1) / max(tied - 1, 1)  # of the others that it ties with
            for before in range(tied):
                precision_sum += (relevant_above + 1 + before * relevant_share) / (above + 1 + before) / tied
            if above == 0:
                top_is_wrong = 1 - relevant_tied / tied
        result[i, 0], result[i, 1] = misordered_pairs, last_rank
        result[i, 2], result[i, 3] = precision_sum, top_is_wrong
    return result
