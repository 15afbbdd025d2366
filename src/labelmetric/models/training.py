"""`fit`: from a table to a model."""

from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from labelmetric._utils import estimators
from labelmetric._utils.arrays import dense
from labelmetric._utils.threads import showing_progress
from labelmetric.classifiers.recommended import KernelNeighbors, LeftOut
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import Origin, read_dataset, source_name, warn
from labelmetric.datasets.preparation import require_text, require_two_labels
from labelmetric.datasets.schema.options import LabelChoice
from labelmetric.errors import InputError
from labelmetric.evaluation.fitting import choose
from labelmetric.evaluation.tuning import Params, Rows
from labelmetric.features.mixed import fitted_preprocessor, inputs
from labelmetric.features.sentences import pinned
from labelmetric.learners.cosine import Cosine
from labelmetric.learners.original import Original
from labelmetric.models._methods import Methods, methods_for
from labelmetric.models._precision import by_cross_validation, choose_threshold
from labelmetric.models._similar import Examples, SimilarRows
from labelmetric.models.evaluation import expected_quality
from labelmetric.models.model import Model

SNIPPET = 100  # characters


class FitOptions(NamedTuple):
    """`fit` describes them."""

    scale: str = "none"
    encoder: str | None = None
    optimize: str | None = None
    precision: float | None = None
    jobs: int | None = None


class TrainingSet(NamedTuple):
    source: str  # the name by which a message calls it
    data: Dataset
    encoder: str | None  # with its revision
    inputs: Any  # what the preprocessor takes


class Trained(NamedTuple):
    model: Model
    params: Params  # that tuning chose
    left_out: LeftOut | None  # the scores of training rows as if each were new, where the fit has them


def fit(
    data: Origin | Dataset,
    labels: LabelChoice = None,
    *,
    learner: Any = None,
    classifier: Any = None,
    scale: str = "none",
    encoder: str | None = None,
    optimize: str | None = None,
    precision: float | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Model:
    """Fit a model that knows its columns by name, on a file, a DataFrame or a loaded data set.

    Parameters
    ----------
    data : str, path-like, DataFrame or Dataset
        The training rows.
    labels : str, list of str or int, optional
        Where the labels are, as for `load`. By default they are inferred.
    learner : str or estimator, optional
        A learner's name in the config, such as "commu", or an unfitted estimator. A name gives what
        `labelmetric fit --learner` gives: the method is tuned as the config says, which includes a
        config.yaml in the working folder. An estimator is fitted with the parameters that it has. By default
        there is none, as the recommended model learns its own distance.
    classifier : str or estimator, optional
        Likewise, such as "br". By default the recommended model, or ML-kNN after a learner.
    scale : {"none", "standard", "minmax", "unit"}, default "none"
        As for `Preprocessor`.
    encoder : str, optional
        A sentence encoder for the text: `name` or `name@revision` on huggingface.co, or a folder.
    optimize : {"micro_f1", "macro_f1", "hamming_loss"}, optional
        The measure that the recommended model's thresholds serve.
    precision : float, optional
        The share of predicted labels that should be right, such as 0.9. The threshold is then learned from
        left-out rows, and a row may get no label. A warning says if it cannot be reached.
    jobs : int, optional
        How many cores to use; by default all. The recommended model is the same on any number.
    **options
        Further arguments of `load`, such as `id="ticket_no"` or `text=["subject", "body"]`.

    Returns
    -------
    Model
        The fitted model.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [(f"my {word} is {fault}", word) for word in ("card", "wifi") for fault in "abcdefghij"]
    >>> model = fit(pd.DataFrame(rows, columns=["body", "tags"]), labels="tags", text="body")
    >>> model.label_names, model.predict(pd.DataFrame({"body": ["No WiFi at home"]})).tolist()
    (['card', 'wifi'], [[0, 1]])
    """
    source, dataset = loaded(data, labels, options)
    methods = methods_for(learner, classifier)
    how = FitOptions(scale, encoder, optimize, precision, jobs)
    return train(training_set(source, dataset, methods, how), methods, how).model


def loaded(data: Origin | Dataset, labels: LabelChoice, options: dict[str, Any]) -> tuple[str, Dataset]:
    """With the name by which an error calls it."""
    if not isinstance(data, Dataset):
        dataset = read_dataset(data, labels, **options)
        warn(dataset.notices)
        return source_name(data), dataset
    if labels is not None or options:
        raise InputError(
            "A loaded data set has its labels and columns already; give those options to `load`."
        )
    return data.name or "The data set", data


def training_set(source: str, data: Dataset, methods: Methods, options: FitOptions) -> TrainingSet:
    """Check the data and the options, and run the encoder. An error here is no failure of a method."""
    require_two_labels(source, data)
    if options.encoder:
        require_text(source, data, "--text")
    _require_sound_options(source, methods.classifier.build({}), options)
    encoder = pinned(options.encoder) if options.encoder else None
    with threadpool_limits(options.jobs):
        return TrainingSet(source, data, encoder, inputs(data, encoder))


def _require_sound_options(source: str, classifier: Any, options: FitOptions) -> None:
    optimize, precision, jobs = options.optimize, options.precision, options.jobs
    if optimize and not hasattr(classifier, "optimize"):
        raise InputError(
            f"{source}: --optimize is for the recommended model, not for {type(classifier).__name__}."
        )
    if precision is not None and not 0 < precision <= 1:
        raise InputError(
            f"{source}: --precision must be above 0 and at most 1, such as 0.9, not {precision:g}."
        )
    if precision is not None and optimize:
        raise InputError(f"{source}: --precision and --optimize both set the threshold; give one of them.")
    if jobs is not None and jobs < 1:
        raise InputError(f"{source}: --jobs must be at least 1, not {jobs}.")


def train(training: TrainingSet, methods: Methods, options: FitOptions) -> Trained:
    data = training.data
    with threadpool_limits(options.jobs), showing_progress():
        untuned = [methods.learner.build({}), methods.classifier.build({})]
        preprocessor = fitted_preprocessor(training.inputs, untuned, scale=options.scale)
        rows = Rows(preprocessor.transform(training.inputs), data.targets)
        for_learner, for_classifier = _tuned_params(methods, rows)
        if options.optimize:
            for_classifier = for_classifier | {"optimize": options.optimize}

        def build() -> tuple[Any, Any]:
            classifier = methods.classifier.build(for_classifier)
            if options.optimize:  # the recipe of a given estimator takes no parameters
                classifier.set_params(optimize=options.optimize)
            return methods.learner.build(for_learner), classifier

        model = Model(data.features, data.label_names, preprocessor, *build(), data.roles, training.encoder)
        model.schema = data.schema
        model.encoder_is_as_published = True
        left_out = _fit_methods(model, rows, has_text=bool(data.text))
        if hasattr(model.classifier, "kneighbors"):
            model.examples = Examples(data.targets, data.ids, _snippets(data))
        model.predict(data.take([0]))  # some faults, such as fewer rows than k, show only now

        if options.precision is not None:
            scores_of = left_out.scores_of if left_out else by_cross_validation(build, rows, methods.seed)
            choose_threshold(training.source, model, rows.Y, scores_of, options.precision)
        elif left_out:
            truth = dense(rows.Y[left_out.sample]) > 0
            predicted = model.classifier.decide(left_out.sample_scores)
            model.expected = expected_quality(truth, predicted, model.label_names)
    return Trained(model, for_learner | for_classifier, left_out)


def _tuned_params(methods: Methods, rows: Rows) -> tuple[Params, Params]:
    """For the learner and for the classifier. A learned threshold becomes one of the classifier's."""
    (chosen,) = choose(methods.learner, [methods.classifier], rows, methods.inner_folds)
    if chosen.rule and "threshold" in methods.classifier.build({}).get_params():
        return chosen.learner, chosen.classifier | {"threshold": round(chosen.rule.threshold, 6)}
    return chosen.learner, chosen.classifier


def _fit_methods(model: Model, rows: Rows, has_text: bool) -> LeftOut | None:
    embedded = estimators.fit_transform(model.learner, *rows)
    if type(model.classifier) is not KernelNeighbors:  # a subclass may have a `fit` of its own
        estimators.fit(model.classifier, embedded, rows.Y)
        return None
    left_out = model.classifier.fit_left_out(embedded, rows.Y)
    model.similar_rows = SimilarRows().fit(embedded, has_text)
    # A learner has seen every row's labels, so after one, no row is like a new one.
    return left_out if isinstance(model.learner, Original | Cosine) else None


def _snippets(data: Dataset) -> list[str] | None:
    """The start of each row's text, if there is text."""
    if not data.text:
        return None
    return [_shortened(" | ".join(filter(None, cells))) for cells in zip(*data.text.values(), strict=True)]


def _shortened(text: str) -> str:
    text = " ".join(text[: 4 * SNIPPET].split())
    return text if len(text) <= SNIPPET else text[: SNIPPET - 1] + "…"
