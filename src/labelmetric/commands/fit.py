"""`labelmetric fit`."""

from argparse import Namespace
from collections.abc import Mapping

from labelmetric._utils.classes import check_method
from labelmetric.commands.options import read_data, refuse_overwriting
from labelmetric.errors import InputError
from labelmetric.models.file import save_model
from labelmetric.models.training import train
from labelmetric.pipeline.fit_jobs import estimator
from labelmetric.pipeline.steps.fit import recipe
from labelmetric.settings.config import validated, with_defaults
from labelmetric.settings.schema import Method
from labelmetric.settings.studies import unknown


def _method(catalogue: Mapping[str, Method], kind: str, name: str, ability: str) -> Method:
    if name not in catalogue:
        raise InputError(unknown(kind, name, catalogue))
    check_method(f"{kind}s.{name}", catalogue[name], ability)
    return catalogue[name]


def main(options: Namespace) -> int:
    refuse_overwriting(options)
    config = validated(with_defaults())
    names = (
        options.learner or "original",
        options.classifier or ("mlknn" if options.learner else "recommended"),
    )
    learner = _method(config.learners, "learner", names[0], "transform")
    classifier = _method(config.classifiers, "classifier", names[1], "predict")
    data = read_data(options)
    recipes = [recipe(estimator(method), config.seed) for method in (learner, classifier)]
    try:
        model, params, _ = train(
            str(options.file),
            data,
            recipes,
            options.scale,
            options.encoder,
            config.inner_folds,
            config.seed,
            options.optimize,
            options.precision,
            options.jobs,
        )
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) and str(error).startswith((str(options.file), "The encoder")):
            raise
        raise InputError(f"{options.file}: cannot fit {' with '.join(names)}: {error}") from error
    save_model(model, options.output)
    if model.threshold is not None:
        params = params | {"threshold": f"{model.threshold:.3g}"}
    chosen = ", ".join(f"{key} = {value}" for key, value in params.items())
    what = " with ".join(name for name in names if name != "original") + (f" ({chosen})" if chosen else "")
    inputs = ", ".join(
        [f"{data.X.shape[1]} features"] * bool(data.X.shape[1])
        + [f"the text in '{name}'" for name in data.text]
    )
    print(
        f"Wrote {options.output}: {what}, on {data.X.shape[0]} rows, "
        f"{inputs} and {len(data.label_names)} labels."
    )
    if model.expected:
        print(model.expected)
    return 0
