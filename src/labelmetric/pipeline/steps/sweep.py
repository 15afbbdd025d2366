"""Scores on the test folds as one parameter varies. It describes, and chooses nothing."""

import logging
from functools import partial
from pathlib import Path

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
    experiment, rows = Experiment(data, folds), []
    changes = [{name: value} for name, values in spec.values.items() for value in values]
    for_learner: list[Params] = [{}] if spec.of_classifier else changes
    for_classifier: list[Params] = changes if spec.of_classifier else [{}]
    conventions = [named_convention(spec.convention, pair.ties) for pair in spec.pairs]
    scorers = [partial(Output.measured, functions=spec.measures, convention=one) for one in conventions]
    for fold in range(experiment.n_folds):
        log.info("fold %d", fold)
        learner, *classifiers = (
            instantiate(method.class_path, method.params, derive_seed(spec.seed, spec.dataset, fold))
            for method in filter(None, (spec.learner, *(pair.voter for pair in spec.pairs)))
        )
        trials = Trials(learner, *experiment.split(fold, spec.preprocessing, [learner, *classifiers]))
        grids = [
            ClassifierGrid(one, for_classifier, score)
            for one, score in zip(classifiers, scorers, strict=True)
        ]
        for params in for_learner:
            found, _, fell_back = trials.run(params, grids)
            for pair, by_setting in zip(spec.pairs, found, strict=True):
                key = {
                    "dataset": spec.dataset,
                    "learner": pair.learner,
                    "classifier": pair.classifier,
                    "fold": fold,
                }
                for settings, values in zip(for_classifier, by_setting, strict=True):
                    ((name, value),) = (params | settings).items()
                    rows.append(
                        key | {"parameter": name, "setting": value} | values | {"fell_back": fell_back}
                    )
    storage.write(output, "sweep", rows)
