"""Average precision on the test folds as one parameter varies. It describes, and chooses nothing."""

import logging
from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric.measures import CONVENTIONS
from labelmetric.pipeline.classes import instantiate
from labelmetric.pipeline.experiment import Experiment
from labelmetric.seeds import derive_seed
from labelmetric.tuning import score_candidates

log = logging.getLogger(__name__)


def run(
    output: Path,
    dataset: str,
    prepared: str,
    folds: str,
    preprocessing: dict[str, Any],
    seed: int,
    learner: dict[str, Any],
    classifiers: list[dict[str, Any]],
    values: dict[str, list[Any]],
    convention: str,
) -> None:
    experiment = Experiment(prepared, folds)
    settings = [(parameter, setting) for parameter, options in values.items() for setting in options]
    candidates = [dict([setting]) for setting in settings]
    rows = []
    for fold in range(experiment.n_folds):
        log.info("fold %d", fold)
        train, test = experiment.split(fold, preprocessing)
        for classifier in classifiers:
            pair = [
                instantiate(spec["class"], spec["params"], derive_seed(seed, dataset, fold))
                for spec in (learner, classifier)
            ]
            precision, fell_back = score_candidates(
                pair[0], pair[1], candidates, [{}], train, test, CONVENTIONS[convention]
            )
            key = {
                "dataset": dataset,
                "learner": learner["name"],
                "classifier": classifier["name"],
                "fold": fold,
            }
            rows += [
                key
                | {
                    "parameter": parameter,
                    "setting": setting,
                    "average_precision": value,
                    "fell_back": fallback,
                }
                for (parameter, setting), value, fallback in zip(
                    settings, precision[:, 0], fell_back, strict=True
                )
            ]
    storage.write(output, "sweep", rows)
