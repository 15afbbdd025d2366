"""`labelmetric list`."""

from argparse import Namespace

from labelmetric.evaluation.registry import LABEL_MEASURES, REGRESSION_MEASURES
from labelmetric.settings.config import validated, with_defaults
from labelmetric.settings.schema import Config
from labelmetric.settings.studies import own_measures

Lines = list[list[str]]  # the first is the header


def _datasets(config: Config) -> Lines:
    lines = [["Data set", "Rows", "Features", "Labels", "Domain"]]
    for name, entry in config.datasets.items():
        sizes = [f"{size:,}" for size in entry.shape] if entry.shape else ["", "", ""]
        lines.append([name, *sizes, entry.domain])
    return lines


def _methods(config: Config) -> Lines:
    lines = [["Method", "Kind", "Title", "Tunes"]]
    for kind, catalogue in (("learner", config.learners), ("classifier", config.classifiers)):
        lines += [
            [name, kind, method.title or name, ", ".join(method.tune)] for name, method in catalogue.items()
        ]
    return lines


def _measures(config: Config) -> Lines:
    lines = [["Measure", "Title", "Better"]]
    for name, measure in (LABEL_MEASURES | REGRESSION_MEASURES | own_measures(config)).items():
        lines.append([name, measure.title, "higher" if measure.higher_is_better else "lower"])
    return lines


def _studies(config: Config) -> Lines:
    lines = [["Study", "Data sets", "In `run`", "Title"]]
    for name, study in config.studies.items():
        lines.append(
            [name, str(len(study.datasets)), "yes" if name in config.run else "no", study.title or ""]
        )
    return lines


TABLES = {"datasets": _datasets, "methods": _methods, "measures": _measures, "studies": _studies}


def _aligned(lines: Lines) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def main(options: Namespace) -> int:
    config = validated(with_defaults())
    kinds = [options.kind] if options.kind else list(TABLES)
    print(*(_aligned(TABLES[kind](config)) for kind in kinds), sep="\n\n")
    return 0
