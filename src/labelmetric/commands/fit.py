"""`labelmetric fit`."""

from argparse import Namespace

from labelmetric.commands.options import read_data
from labelmetric.datasets.dataset import Dataset
from labelmetric.errors import InputError
from labelmetric.models._methods import methods_for, with_default_names
from labelmetric.models._saving import require_room_for_model, save_model
from labelmetric.models.model import Model
from labelmetric.models.training import FitOptions, Training, require_sound_options


def _described_methods(names: tuple[str, str], training: Training, model: Model) -> str:
    params = training.chosen.learner | training.chosen.classifier if training.chosen else {}
    threshold = model.rule.threshold if model.rule and model.threshold is None else model.threshold
    if threshold is not None:
        params["threshold"] = f"{threshold:.3g}"
    methods = " with ".join(name for name in names if name != "original")
    chosen = ", ".join(f"{key} = {value}" for key, value in params.items())
    return f"{methods} ({chosen})" if chosen else methods


def _described_data(data: Dataset) -> str:
    n_rows, n_features = data.X.shape
    inputs = [f"{n_features} features"] if n_features else []
    inputs += [f"the text in '{name}'" for name in data.text]
    return f"{n_rows} rows, {', '.join(inputs)} and {len(data.label_names)} labels"


def main(options: Namespace) -> int:
    require_room_for_model(options.output)
    names = with_default_names(options.learner or None, options.classifier or None)
    methods = methods_for(*names)
    how = FitOptions(*(getattr(options, name) for name in FitOptions._fields))
    require_sound_options(str(options.file), methods, how)
    data = read_data(options)
    training = None
    try:
        training = Training(str(options.file), data, methods, how)
        model = training.model()
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) and training is None:  # it names the file or the encoder
            raise
        # A method's own error knows neither the file nor the method's name.
        raise InputError(f"{options.file}: cannot fit {' with '.join(names)}: {error}") from error
    save_model(model, options.output)
    print(
        f"Wrote {options.output}: {_described_methods(names, training, model)}, on {_described_data(data)}."
    )
    if model.expected:
        print(*filter(None, [str(training.grouping), str(model.expected)]), sep="\n")
    return 0
