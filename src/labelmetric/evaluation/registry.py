"""The measures' titles and directions."""

from typing import NamedTuple


class Measure(NamedTuple):
    title: str
    higher_is_better: bool


LABEL_MEASURES = {
    "ranking_loss": Measure("Ranking loss", False),
    "coverage": Measure("Coverage", False),
    "average_precision": Measure("Average precision", True),
    "micro_f1": Measure("Micro-F1", True),
    "macro_f1": Measure("Macro-F1", True),
    "macro_f1_strict": Measure("Macro-F1 with 0/0 = 0", True),
    "example_f1": Measure("Example-F1", True),
    "hamming_loss": Measure("Hamming loss", False),
    "one_error": Measure("One-error", False),
}
REGRESSION_MEASURES = {"rrmse": Measure("RRMSE", False)}


def describe(measure: str) -> Measure:
    """Also for the image studies' `accuracy`, `precision` and `accuracy_<label>`."""
    known = LABEL_MEASURES | REGRESSION_MEASURES
    return known.get(measure) or Measure(measure.replace("accuracy_", "accuracy, ", 1).capitalize(), True)
