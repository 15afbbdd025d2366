"""`fit`: from a table to a model."""

from typing import Any, NamedTuple

from sklearn.base import clone
from threadpoolctl import threadpool_limits

from labelmetric._utils import estimators
from labelmetric._utils.arrays import dense
from labelmetric._utils.classes import seeded
from labelmetric._utils.threads import showing_progress
from labelmetric.classifiers.mlknn import MLkNN
from labelmetric.classifiers.recommended import KernelNeighbors, LeftOut, recommended
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import Origin, read_dataset, source_name, warn
from labelmetric.datasets.preparation import require_two_labels
from labelmetric.datasets.schema.options import LabelChoice
from labelmetric.errors import InputError
from labelmetric.evaluation.fitting import Recipe, choose
from labelmetric.evaluation.tuning import InnerFolds, Params, Rows
from labelmetric.features.mixed import fitted_preprocessor, inputs
from labelmetric.features.sentences import pinned
from labelmetric.learners.cosine import Cosine
from labelmetric.learners.original import Original
from labelmetric.models._precision import by_cross_validation, choose_threshold
from labelmetric.models._similar import SimilarRows
from labelmetric.models.evaluation import expected_quality
from labelmetric.models.model import Examples, Model

SNIPPET = 100  # characters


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
    labels, options : as for `load`, such as `id="ticket_no"` or `text=["subject", "body"]`.
    learner, classifier : unfitted estimators. By default the recommended model, or ML-kNN after a learner.
    scale : as for `Preprocessor`.
    encoder : a sentence encoder for the text: `name` or `name@revision` on huggingface.co, or a folder.
    optimize : the measure that the recommended model's thresholds serve, such as "macro_f1".
    precision : the share of predicted labels that should be right, such as 0.9. The threshold is then learned
        from left-out rows, and a row may get no label. A warning says if it cannot be reached.
    jobs : how many cores to use; by default all. The recommended model is the same on any number.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [(f"my {word} is {fault}", word) for word in ("card", "wifi") for fault in "abcdefghij"]
    >>> model = fit(pd.DataFrame(rows, columns=["body", "tags"]), labels="tags", text="body")
    >>> model.label_names, model.predict(pd.DataFrame({"body": ["No WiFi at home"]})).tolist()
    (['card', 'wifi'], [[0, 1]])
    """
    source, dataset = loaded(data, labels, options)
    recipes = recipes_for(learner, classifier)
    trained = train(
        source, dataset, recipes, scale, encoder, optimize=optimize, precision=precision, jobs=jobs
    )
    return trained.model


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


def recipes_for(learner: Any, classifier: Any) -> list[Recipe]:
    if classifier is None:
        classifier = recommended() if learner is None else MLkNN()
    return [_recipe(one) for one in (Original() if learner is None else learner, classifier)]


def _recipe(estimator: Any) -> Recipe:
    if not hasattr(estimator, "fit"):
        raise InputError(f"Expected an estimator such as lm.COMMU(), not {estimator!r}.")
    return Recipe(lambda _: seeded(clone(estimator), 0))


class Trained(NamedTuple):
    model: Model
    params: Params  # that tuning chose
    left_out: LeftOut | None  # the scores of training rows as if each were new, where the fit has them


def train(
    source: str,
    data: Dataset,
    recipes: list[Recipe],
    scale: str,
    encoder: str | None,
    inner_folds: int = 3,
    seed: int = 0,
    optimize: str | None = None,
    precision: float | None = None,
    jobs: int | None = None,
) -> Trained:
    """From a learner's recipe and a classifier's."""
    _require_sound(source, data, recipes[1].build({}), encoder, optimize, precision, jobs)
    encoder = pinned(encoder) if encoder else None
    with threadpool_limits(jobs), showing_progress():
        given = inputs(data, encoder)
        preprocessor = fitted_preprocessor(given, [recipe.build({}) for recipe in recipes], scale=scale)
        rows = Rows(preprocessor.transform(given), data.targets)
        for_learner, for_classifier, rule = choose(
            recipes[0], recipes[1:], rows, InnerFolds(inner_folds, seed)
        )[0]
        if rule and "threshold" in recipes[1].build({}).get_params():
            for_classifier = for_classifier | {"threshold": round(rule.threshold, 6)}
        for_classifier = for_classifier | ({"optimize": optimize} if optimize else {})

        def build() -> tuple[Any, Any]:
            classifier = recipes[1].build(for_classifier)
            if optimize:
                classifier.set_params(optimize=optimize)
            return recipes[0].build(for_learner), classifier

        model = Model(data.features, data.label_names, preprocessor, *build(), data.roles, encoder)
        model.schema, model.encoder_is_as_published = data.schema, True
        left_out = _fit_methods(model, rows, has_text=bool(data.text))
        if hasattr(model.classifier, "kneighbors"):
            joined = (" | ".join(filter(None, cells)) for cells in zip(*data.text.values(), strict=True))
            model.examples = Examples(data.targets, data.ids, list(map(_snippet, joined)) or None)
        model.predict(data.take([0]))  # some faults, such as fewer rows than k, show only now
        if precision is not None:
            scores_of = left_out.scores_of if left_out else by_cross_validation(build, rows, seed)
            choose_threshold(source, model, rows.Y, scores_of, precision)
        elif left_out:
            truth = dense(rows.Y[left_out.sample]) > 0
            predicted = model.classifier.decide(left_out.sample_scores)
            model.expected = expected_quality(truth, predicted, model.label_names)
    return Trained(model, for_learner | for_classifier, left_out)


def _require_sound(
    source: str,
    data: Dataset,
    classifier: Any,
    encoder: str | None,
    optimize: str | None,
    precision: float | None,
    jobs: int | None,
) -> None:
    require_two_labels(source, data)
    if encoder and not data.text:
        raise InputError(f"{source}: has no text for the encoder; name its column with --text.")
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


def _fit_methods(model: Model, rows: Rows, has_text: bool) -> LeftOut | None:
    embedded = estimators.fit_transform(model.learner, *rows)
    if type(model.classifier) is not KernelNeighbors:  # a subclass may have a `fit` of its own
        estimators.fit(model.classifier, embedded, rows.Y)
        return None
    left_out = model.classifier.fit_left_out(embedded, rows.Y)
    model.similar_rows = SimilarRows().fit(embedded, has_text)
    # A learner has seen every row's labels, so after one, no row is like a new one.
    return left_out if isinstance(model.learner, Original | Cosine) else None


def _snippet(text: str) -> str:
    text = " ".join(text[: 4 * SNIPPET].split())
    return text if len(text) <= SNIPPET else text[: SNIPPET - 1] + "…"
