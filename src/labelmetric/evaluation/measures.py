"""Multi-label measures under named conventions for ties, empty label sets and 0/0."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from labelmetric._utils.arrays import Floats, Integers, Labels, dense, label_matrix
from labelmetric._utils.ranks import rank_rows
from labelmetric.errors import nearest_name
from labelmetric.evaluation.threshold_free import area_measures, top_measures


@dataclass(frozen=True)
class Convention:
    """The choices on which implementations differ. docs/methods.md tabulates them."""

    ties: Literal["higher_index", "lower_index", "worst"]  # which of two equal scores ranks first
    tied_pair_is_error: bool  # in the ranking loss; else `ties` decides
    any_tied_top_counts: bool  # in the one-error
    coverage: Literal["share", "steps", "rank"]  # (rank − 1)/q, rank − 1 or rank
    trivial_rows: Literal["zhang", "mulan", "sklearn"]  # rows with no label or with all
    zero_division: float  # F1 when nothing is relevant and nothing is predicted
    tie_exceptions: tuple[tuple[str, str], ...] = ()  # measures with one of TIE_RULES of their own


CONVENTIONS = {
    "paper": Convention("higher_index", True, True, "share", "zhang", 1.0),
    "strict": Convention("higher_index", True, True, "share", "zhang", 0.0),
    "mulan": Convention("higher_index", False, False, "steps", "mulan", 1.0),
    "meka": Convention("lower_index", False, False, "steps", "mulan", 0.0, (("average_precision", "worst"),)),
    "sklearn": Convention("worst", True, False, "rank", "sklearn", 0.0),
}
TIE_RULES: dict[str, dict[str, Any]] = {  # as changes to a convention
    "worst": {"ties": "worst"},
    "higher_label": {"ties": "higher_index", "tied_pair_is_error": False},
    "lower_label": {"ties": "lower_index", "tied_pair_is_error": False},
}


def named_convention(name: str, ties: str | Mapping[str, str] | None = None) -> Convention:
    """`ties` is one of TIE_RULES, for every ranking measure or by measure."""
    if isinstance(ties, str):
        return replace(CONVENTIONS[name], **TIE_RULES[ties])
    return replace(
        CONVENTIONS[name], tie_exceptions=(*CONVENTIONS[name].tie_exceptions, *(ties or {}).items())
    )


def evaluate(
    Y_true: Any, scores: Any, predicted: Any, convention: str | Convention = "paper"
) -> dict[str, float]:
    """Every measure, by name. The arguments are rows × labels; `scores` may also be a forest's list.

    A ranking measure is NaN if the convention leaves out every row.

    Examples
    --------
    >>> measures = evaluate([[1, 0, 1]], scores=[[0.9, 0.6, 0.3]], predicted=[[1, 1, 0]])
    >>> measures["ranking_loss"], measures["micro_f1"]
    (0.5, 0.5)
    """
    if isinstance(convention, str):
        if convention not in CONVENTIONS:
            raise ValueError(f"Unknown convention {convention!r}; {nearest_name(convention, CONVENTIONS)}")
        convention = CONVENTIONS[convention]
    truth = label_matrix(Y_true)
    if isinstance(scores, list | tuple) and all(np.ndim(one) == 2 for one in scores):
        # A forest gives one array a label, with one column if it saw only one class; `predicted` tells which.
        pairs = zip(scores, dense(label_matrix(predicted)).T, strict=True)
        scores = np.column_stack(
            [np.asarray(one)[:, 1] if np.shape(one)[1] > 1 else said for one, said in pairs]
        )
    found = ranking_measures(truth, scores, convention) | set_measures(
        truth, label_matrix(predicted), convention
    )
    scores = np.asarray(dense(scores), dtype=np.float64)
    return found | area_measures(truth, scores) | top_measures(truth, scores)


def _ranked_rows(truth: Labels, scores: Any, convention: Convention) -> Floats:
    """For each row: misordered pairs, the last relevant rank, summed precisions, and a wrong top label."""
    scores = np.ascontiguousarray(dense(scores), dtype=np.float64)
    _require_shape(truth, scores, "scores")
    if np.isnan(scores).any():
        raise ValueError("scores contains NaN.")
    tie_direction = {"higher_index": 1, "lower_index": -1, "worst": 0}[convention.ties]
    tie_rules = tie_direction, convention.tied_pair_is_error, convention.any_tied_top_counts
    return rank_rows(scores, truth.indices, truth.indptr, *tie_rules).T


def _mean_precision(truth: Labels, precision: Floats, convention: Convention) -> float:
    relevant = np.diff(truth.indptr)
    counted = (relevant > 0) | (convention.trivial_rows == "sklearn")
    counted &= (relevant < truth.shape[1]) | (convention.trivial_rows != "zhang")
    return _mean(np.where(relevant > 0, precision / np.maximum(relevant, 1), 1.0)[counted])


def mean_average_precision(truth: Labels, scores: Any, convention: Convention) -> float:
    """Tuning calls this alone, so that a change to the other measures refits nothing."""
    return _mean_precision(truth, _ranked_rows(truth, scores, convention)[2], convention)


def ranking_measures(truth: Labels, scores: Any, convention: Convention) -> dict[str, float]:
    found = _under_one_tie_rule(truth, scores, convention)
    for measure, rule in convention.tie_exceptions:
        found[measure] = _under_one_tie_rule(truth, scores, replace(convention, **TIE_RULES[rule]))[measure]
    return found


def _under_one_tie_rule(truth: Labels, scores: Any, convention: Convention) -> dict[str, float]:
    misordered, last_rank, precision, top_is_wrong = _ranked_rows(truth, scores, convention)
    n_labels, relevant = truth.shape[1], np.diff(truth.indptr)
    pairs = relevant * (n_labels - relevant)
    ranked = (pairs > 0) | (convention.trivial_rows != "zhang")
    coverage = last_rank - (convention.coverage != "rank")
    if convention.trivial_rows == "mulan":
        coverage = np.maximum(coverage, 0)
    return {
        "ranking_loss": _mean((misordered / np.maximum(pairs, 1))[ranked]),
        "coverage": _mean(coverage) / (n_labels if convention.coverage == "share" else 1),
        "average_precision": _mean_precision(truth, precision, convention),
        "one_error": _mean(top_is_wrong[ranked]),
    }


def set_measures(truth: Labels, predicted: Labels, convention: Convention) -> dict[str, float]:
    _require_shape(truth, predicted, "predicted")
    hits, both = truth.multiply(predicted), truth + predicted

    def f1(axis: int | None, zero_division: float = convention.zero_division) -> float:
        sizes = np.atleast_1d(both.sum(axis=axis))
        return _mean(np.where(sizes > 0, 2 * hits.sum(axis=axis) / np.maximum(sizes, 1), zero_division))

    n_hits = hits.sum(axis=1)
    n_either = both.sum(axis=1) - n_hits
    return {
        "micro_f1": f1(None),
        "macro_f1": f1(0),
        "macro_f1_strict": f1(0, zero_division=0.0),
        "example_f1": f1(1),
        "hamming_loss": float(both.sum() - 2 * hits.sum()) / (truth.shape[0] * truth.shape[1]),
        "subset_accuracy": _mean(n_hits == n_either),
        "jaccard": _mean(np.where(n_either > 0, n_hits / np.maximum(n_either, 1), convention.zero_division)),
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
