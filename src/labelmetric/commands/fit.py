"""`labelmetric fit`."""

from argparse import Namespace

from labelmetric.commands.options import read_data, refuse_overwriting
from labelmetric.datasets.dataset import Dataset
from labelmetric.errors import InputError
from labelmetric.models._methods import Methods, methods_for, with_default_names
from labelmetric.models.file import save_model
from labelmetric.models.training import FitOptions, Trained, train, training_set


def _trained(options: Namespace, data: Dataset, methods: Methods, names: tuple[str, str]) -> Trained:
    """A method's own error knows neither the file nor the method's name, so it is given both."""
    how = FitOptions(options.scale, options.encoder, options.optimize, options.precision, options.jobs)
    failure = f"{options.file}: cannot fit {' with '.join(names)}"
    try:
        training = training_set(str(options.file), data, methods, how)
    except InputError:  # it names the file or the encoder
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"{failure}: {error}") from error
    try:
        return train(training, methods, how)
    except (ValueError, TypeError) as error:
        raise InputError(f"{failure}: {error}") from error


def _described_methods(names: tuple[str, str], trained: Trained) -> str:
    params = dict(trained.params)
    if trained.model.threshold is not None:
        params["threshold"] = f"{trained.model.threshold:.3g}"
    methods = " with ".join(name for name in names if name != "original")
    chosen = ", ".join(f"{key} = {value}" for key, value in params.items())
    return f"{methods} ({chosen})" if chosen else methods


def _described_data(data: Dataset) -> str:
    n_rows, n_features = data.X.shape
    inputs = [f"{n_features} features"] if n_features else []
    inputs += [f"the text in '{name}'" for name in data.text]
    return f"{n_rows} rows, {', '.join(inputs)} and {len(data.label_names)} labels"


def main(options: Namespace) -> int:
    refuse_overwriting(options)
    names = with_default_names(options.learner or None, options.classifier or None)
    methods = methods_for(*names)
    data = read_data(options)
    trained = _trained(options, data, methods, names)
    save_model(trained.model, options.output)
    print(f"Wrote {options.output}: {_described_methods(names, trained)}, on {_described_data(data)}.")
    if trained.model.expected:
        print(trained.model.expected)
    return 0
