"""Average precision on the test folds as one parameter varies. It describes, and chooses nothing."""

import logging
from pathlib import Path

from labelmetric import storage
from labelmetric._utils.classes import instantiate
from labelmetric._utils.seeds import derive_seed
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.measures import named_convention
from labelmetric.evaluation.tuning import Judge, Trials, average_precision
from labelmetric.pipeline.specs import SweepSpec

log = logging.getLogger(__name__)


def run(output: Path, data: Path, folds: Path, spec: SweepSpec) -> None:
    experiment, rows = Experiment(data, folds), []
    merits = [average_precision(named_convention(spec.convention, pair.ties)) for pair in spec.pairs]
    for fold in range(experiment.n_folds):
        log.info("fold %d", fold)
        learner, *classifiers = (
            instantiate(method.class_path, method.params, derive_seed(spec.seed, spec.dataset, fold))
            for method in filter(None, (spec.learner, *(pair.voter for pair in spec.pairs)))
        )
        trials = Trials(learner, *experiment.split(fold, spec.preprocessing))
        judges = [
            Judge(classifier, [{}], merit) for classifier, merit in zip(classifiers, merits, strict=True)
        ]
        for parameter, setting in ((name, value) for name, values in spec.values.items() for value in values):
            found, fell_back = trials.run({parameter: setting}, judges)
            rows += [
                {
                    "dataset": spec.dataset,
                    "learner": pair.learner,
                    "classifier": pair.classifier,
                    "fold": fold,
                }
                | {
                    "parameter": parameter,
                    "setting": setting,
                    "average_precision": value,
                    "fell_back": fell_back,
                }
                for pair, (value,) in zip(spec.pairs, found, strict=True)
            ]
    storage.write(output, "sweep", rows)
