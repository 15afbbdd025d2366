"""Multi-label measures under named conventions for ties, empty label sets and 0/0."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from labelmetric.arrays import Floats, Integers, Labels, dense, label_matrix
from labelmetric.errors import nearest_name
from labelmetric.jit import kernel


@dataclass(frozen=True)
class Convention:
    """The choices on which implementations differ. docs/methods.md tabulates them."""

    ties: Literal["higher_index", "lower_index", "worst"]  # which of two equal scores ranks first
    tied_pair_is_error: bool  # in the ranking loss; else `ties` decides
    any_tied_top_counts: bool  # in the one-error
    coverage: Literal["share", "steps", "rank"]  # (rank − 1)/q, rank − 1 or rank
    trivial_rows: Literal["zhang", "mulan", "sklearn"]  # rows with no label or with all
    zero_division: float  # F1 when nothing is relevant and nothing is predicted


CONVENTIONS = {
    "paper": Convention("higher_index", True, True, "share", "zhang", 1.0),
    "mulan": Convention("higher_index", False, False, "steps", "mulan", 1.0),
    "sklearn": Convention("worst", True, False, "rank", "sklearn", 0.0),
}


def evaluate(
    Y_true: Any, scores: Any, predicted: Any, convention: str | Convention = "paper"
) -> dict[str, float]:
    """Every measure, by name. The arguments are rows × labels.

    A ranking measure is NaN if the convention leaves out every row.
    """
    if isinstance(convention, str):
        if convention not in CONVENTIONS:
            raise ValueError(f"Unknown convention {convention!r}; {nearest_name(convention, CONVENTIONS)}")
        convention = CONVENTIONS[convention]
    truth = label_matrix(Y_true)
    return ranking_measures(truth, scores, convention) | set_measures(
        truth, label_matrix(predicted), convention
    )


def ranking_measures(truth: Labels, scores: Any, convention: Convention) -> dict[str, float]:
    scores = np.ascontiguousarray(dense(scores), dtype=np.float64)
    _require_shape(truth, scores, "scores")
    if np.isnan(scores).any():
        raise ValueError("scores contains NaN.")
    n_labels = truth.shape[1]
    tie_direction = {"higher_index": 1, "lower_index": -1, "worst": 0}[convention.ties]
    misordered, last_rank, precision, top_is_wrong = _rank_rows(
        scores,
        truth.indices,
        truth.indptr,
        tie_direction,
        convention.tied_pair_is_error,
        convention.any_tied_top_counts,
    ).T

    relevant = np.diff(truth.indptr)
    pairs = relevant * (n_labels - relevant)
    ranking_loss = misordered / np.maximum(pairs, 1)
    average_precision = np.where(relevant > 0, precision / np.maximum(relevant, 1), 1.0)
    coverage = last_rank - (convention.coverage != "rank")
    ranked = with_precision = np.ones(len(scores), dtype=bool)
    if convention.trivial_rows == "zhang":
        ranked = with_precision = pairs > 0
    elif convention.trivial_rows == "mulan":
        with_precision = relevant > 0
        coverage = np.maximum(coverage, 0)
    return {
        "ranking_loss": _mean(ranking_loss[ranked]),
        "coverage": _mean(coverage) / (n_labels if convention.coverage == "share" else 1),
        "average_precision": _mean(average_precision[with_precision]),
        "one_error": _mean(top_is_wrong[ranked]),
    }


def set_measures(truth: Labels, predicted: Labels, convention: Convention) -> dict[str, float]:
    _require_shape(truth, predicted, "predicted")
    hits, both = truth.multiply(predicted), truth + predicted

    def f1(axis: int | None, zero_division: float = convention.zero_division) -> float:
        sizes = np.atleast_1d(both.sum(axis=axis))
        return _mean(np.where(sizes > 0, 2 * hits.sum(axis=axis) / np.maximum(sizes, 1), zero_division))

    return {
        "micro_f1": f1(None),
        "macro_f1": f1(0),
        "macro_f1_strict": f1(0, zero_division=0.0),
        "example_f1": f1(1),
        "hamming_loss": float(both.sum() - 2 * hits.sum()) / (truth.shape[0] * truth.shape[1]),
    }


def accuracy_measures(truth: Labels, predicted: Labels, label_names: list[str]) -> dict[str, float]:
    """The rows of BiR's Table 4: accuracy per label and overall, and TP/(TP + FP)."""
    accuracy = 1 - abs(truth - predicted).mean(axis=0)
    by_label = {f"accuracy_{name}": float(value) for name, value in zip(label_names, accuracy, strict=True)}
    precision = float(truth.multiply(predicted).sum() / max(predicted.sum(), 1))
    return by_label | {"accuracy": _mean(accuracy), "precision": precision}


def rrmse(truth: Floats, predicted: Floats, training_mean: Floats) -> float:
    """Mean over targets of the RMSE relative to always predicting the training mean."""
    error, baseline = (((truth - guess) ** 2).sum(axis=0) for guess in (predicted, training_mean))
    return _mean(np.sqrt(error[baseline > 0] / baseline[baseline > 0]))


def retrieval_precision(queries: Labels, items: Labels, retrieved: Integers) -> float:
    """Share of the retrieved items that carry every label of their query."""
    shared = [queries.multiply(items[column]).sum(axis=1) for column in retrieved.T]
    return _mean(np.array(shared) == queries.sum(axis=1))


def _require_shape(truth: Labels, other: Any, name: str) -> None:
    if other.shape != truth.shape or 0 in truth.shape:
        raise ValueError(
            f"{name} has shape {other.shape} and Y_true {truth.shape}: they must be equal, not empty."
        )


def _mean(values: Any) -> float:
    return float(values.mean()) if values.size else float("nan")


@kernel
def _rank_rows(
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
