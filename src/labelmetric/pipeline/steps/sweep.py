"""Scores on the test folds as one parameter varies. It describes, and chooses nothing."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from labelmetric import storage
from labelmetric._utils.classes import instantiate
from labelmetric._utils.seeds import derive_seed
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.measures import named_convention
from labelmetric.evaluation.outputs import Output
from labelmetric.evaluation.trials import ClassifierGrid, Params, Trials
from labelmetric.pipeline.specs import SweepSpec

log = logging.getLogger(__name__)


def run(output: Path, data: Path, folds: Path, spec: SweepSpec) -> None:
    experiment = Experiment(data, folds)
    rows: list[dict[str, Any]] = []
    for fold in range(experiment.n_folds):
        log.info("fold %d", fold)
        rows += _swept_fold(experiment, fold, spec)
    storage.write(output, "sweep", rows)


def _swept_fold(experiment: Experiment, fold: int, spec: SweepSpec) -> Iterator[dict[str, Any]]:
    """A row for each value of each parameter, and for each pair."""
    changes = [{name: value} for name, values in spec.values.items() for value in values]
    for_learner: list[Params] = [{}] if spec.of_classifier else changes
    for_classifier: list[Params] = changes if spec.of_classifier else [{}]
    seed = derive_seed(spec.seed, spec.dataset, fold)
    learner = instantiate(spec.learner.class_path, spec.learner.params, seed)
    grids = []
    for pair in spec.pairs:
        assert pair.voter
        classifier = instantiate(pair.voter.class_path, pair.voter.params, seed)
        convention = named_convention(spec.convention, pair.ties)
        score = partial(Output.measured, functions=spec.measures, convention=convention)
        grids.append(ClassifierGrid(classifier, for_classifier, score))
    methods = [learner, *(grid.classifier for grid in grids)]
    trials = Trials(learner, *experiment.split(fold, spec.preprocessing, methods))

    for params in for_learner:
        by_pair, _, fell_back = trials.run(params, grids)
        for pair, by_setting in zip(spec.pairs, by_pair, strict=True):
            key = {
                "dataset": spec.dataset,
                "learner": pair.learner,
                "classifier": pair.classifier,
                "fold": fold,
            }
            for settings, measures in zip(for_classifier, by_setting, strict=True):
                ((name, value),) = (params | settings).items()  # one of the two is empty
                yield key | {"parameter": name, "setting": value} | measures | {"fell_back": fell_back}
