"""`labelmetric fit`."""

from argparse import Namespace
from collections.abc import Mapping

from labelmetric._utils import estimators
from labelmetric._utils.classes import check_method
from labelmetric.commands.options import read_data, refuse_overwriting
from labelmetric.datasets.preparation import require_two_labels
from labelmetric.errors import InputError, nearest_name
from labelmetric.evaluation.fitting import choose
from labelmetric.evaluation.tuning import Rows
from labelmetric.models.file import save_model
from labelmetric.models.model import Model
from labelmetric.pipeline.fit_jobs import estimator
from labelmetric.pipeline.steps.fit import recipe
from labelmetric.preprocessing import Preprocessor
from labelmetric.settings.config import validated, with_defaults
from labelmetric.settings.schema import Method


def _method(catalogue: Mapping[str, Method], kind: str, name: str, ability: str) -> Method:
    if name not in catalogue:
        raise InputError(f"unknown {kind} '{name}'; {nearest_name(name, catalogue)}")
    check_method(f"{kind}s.{name}", catalogue[name], ability)
    return catalogue[name]


def main(options: Namespace) -> int:
    refuse_overwriting(options.output, options.file)
    config = validated(with_defaults())
    names = (
        options.learner or "original",
        options.classifier or ("mlknn" if options.learner else "recommended"),
    )
    learner = _method(config.learners, "learner", names[0], "transform")
    classifier = _method(config.classifiers, "classifier", names[1], "predict")
    data = read_data(options)
    require_two_labels(options.file, data)

    recipes = [recipe(estimator(method), config.seed) for method in (learner, classifier)]
    try:
        preprocessor = Preprocessor(options.scale).fit(data.X)
        train = Rows(preprocessor.transform(data.X), data.targets)
        for_learner, for_classifier, _ = choose(
            recipes[0], recipes[1:], train, config.inner_folds, config.seed
        )[0]
        built = recipes[0].build(for_learner), recipes[1].build(for_classifier)
        model = Model(data.features, data.label_names, preprocessor, *built)
        estimators.fit(model.classifier, estimators.fit_transform(model.learner, *train), train.Y)
        model.predict(data.X[:1])  # some faults, such as fewer rows than k, show only now
    except (ValueError, TypeError) as error:
        raise InputError(f"{options.file}: cannot fit {' with '.join(names)}: {error}") from error
    save_model(model, options.output)
    chosen = ", ".join(f"{key} = {value}" for key, value in (for_learner | for_classifier).items())
    what = " with ".join(name for name in names if name != "original") + (f" ({chosen})" if chosen else "")
    print(
        f"Wrote {options.output}: {what}, on {data.X.shape[0]} rows, "
        f"{data.X.shape[1]} features and {len(data.label_names)} labels."
    )
    return 0
