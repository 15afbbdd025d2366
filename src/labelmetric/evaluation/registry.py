"""Every measure, with its title, its direction and the function that computes it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from labelmetric.errors import InputError, nearest_name

RANKING, SETS, AREAS, TOP = (
    f"labelmetric.evaluation.{name}"
    for name in (
        "measures.ranking_measures",
        "measures.set_measures",
        "threshold_free.area_measures",
        "threshold_free.top_measures",
    )
)


class Measure(NamedTuple):
    title: str
    higher_is_better: bool
    function: str = ""  # ours gives several measures at once; a user's takes (Y, scores, predicted)


LABEL_MEASURES = {
    "ranking_loss": Measure("Ranking loss", False, RANKING),
    "coverage": Measure("Coverage", False, RANKING),
    "average_precision": Measure("Average precision", True, RANKING),
    "micro_f1": Measure("Micro-F1", True, SETS),
    "macro_f1": Measure("Macro-F1", True, SETS),
    "macro_f1_strict": Measure("Macro-F1 with 0/0 = 0", True, SETS),
    "example_f1": Measure("Example-F1", True, SETS),
    "hamming_loss": Measure("Hamming loss", False, SETS),
    "one_error": Measure("One-error", False, RANKING),
    "subset_accuracy": Measure("Subset accuracy", True, SETS),
    "jaccard": Measure("Jaccard index", True, SETS),
    "macro_auc": Measure("Macro-AUC", True, AREAS),
    "micro_auc": Measure("Micro-AUC", True, AREAS),
    **{f"precision_at_{k}": Measure(f"P@{k}", True, TOP) for k in (1, 3, 5)},
    **{f"ndcg_at_{k}": Measure(f"nDCG@{k}", True, TOP) for k in (3, 5)},
}
RANKING_MEASURES = [name for name, measure in LABEL_MEASURES.items() if measure.function == RANKING]
REGRESSION_MEASURES = {"rrmse": Measure("RRMSE", False)}
ON_REQUEST = [  # these get a table only in a study that names them
    "subset_accuracy",
    "jaccard",
    *(name for name, measure in LABEL_MEASURES.items() if measure.function in (AREAS, TOP)),
]
_own: dict[str, Measure] = {}


def register(measures: Mapping[str, Measure]) -> None:
    """Make a user's measures known to `describe`."""
    _own.update(measures)


def describe(measure: str) -> Measure:
    """An unknown name is an error, since its direction cannot be guessed."""
    known = _own | LABEL_MEASURES | REGRESSION_MEASURES
    if measure in known:
        return known[measure]
    if re.fullmatch(r"precision|accuracy(_.+)?", measure):  # of the image studies, also by label
        return Measure(measure.replace("accuracy_", "accuracy, ", 1).capitalize(), True)
    raise InputError(
        f"the measure '{measure}' is neither built in nor in the config; {nearest_name(measure, known)}"
    )
