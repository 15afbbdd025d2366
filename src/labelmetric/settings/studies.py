"""Resolving a study: its pairs spelled out and checked, and the variants that its readings need."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from labelmetric.errors import InputError, nearest_name
from labelmetric.evaluation.readings import Option, combinations
from labelmetric.evaluation.registry import LABEL_MEASURES, REGRESSION_MEASURES, Measure, register
from labelmetric.papers import read_paper
from labelmetric.settings._methods import check_code, check_options_code
from labelmetric.settings._methods import study_method as study_method
from labelmetric.settings.schema import Comparison, Config, Method, Pair, Study

FOLDER_NAME = re.compile(r"\w[\w.-]*")
RESERVED_FOLDERS = ("store", "logs", "report.html", "provenance.json")


class Variant(NamedTuple):
    """A pair of a study, under the options of a reading that change it."""

    study: Study
    pair: Pair
    learner: Method
    classifier: Method
    ties: str | dict[str, str] | None = None


def comparisons(study: Study) -> list[Comparison]:
    return [study, *study.extras.values()]


def study_datasets(study: Study) -> list[str]:
    swept = study.sweep.datasets if study.sweep else []
    return list(dict.fromkeys([*(name for part in comparisons(study) for name in part.datasets), *swept]))


def pairs_on(study: Study, dataset: str) -> list[Pair]:
    return list(
        dict.fromkeys(pair for part in comparisons(study) if dataset in part.datasets for pair in part.pairs)
    )


def options_of(study: Study) -> list[Option]:
    return [
        Option(
            name,
            one.choice,
            tuple(one.learners),
            tuple(one.classifiers),
            one.ties,
            tuple(one.datasets),
            tuple(one.ties_for),
            one.evidence,
            one.by_agreement,
        )
        for name, one in study.readings.items()
    ]


def variants(config: Config, study: Study, dataset: str, swept: bool = False) -> dict[Pair, Variant]:
    """What a study scores on a data set, or sweeps, by its names in the scores."""
    found = {}
    for name, base in ({name: resolved(config, name) for name in study.readings_of} or {"": study}).items():
        pairs = pairs_on(base, dataset)
        if swept:
            pairs = _swept_pairs(config, base) if base.sweep and dataset in base.sweep.datasets else []
        if name:
            claims = (read_paper(base.paper).claims | base.claims).values()
            claimed = {pair for claim in claims for group in claim.groups() for pair in group}
            pairs = [pair for pair in pairs if pair in claimed]
        for pair, reading in product(pairs, combinations(options_of(base) if name else [], name)):
            if (labels := reading.labels(dataset, pair)) not in found:
                fitting, scoring = reading.changing(dataset, pair)
                found[labels] = Variant(
                    base,
                    pair,
                    study_method(config.learners, base, pair[0], *(option.name for option in fitting)),
                    study_method(config.classifiers, base, pair[1], *(option.name for option in scoring)),
                    next((option.ties for option in scoring if option.changes_ties_of(pair[0])), base.ties),
                )
    return dict(sorted(found.items(), key=lambda item: item[0][0])) if study.readings_of else found


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    return f"unknown {what} '{name}'; {nearest_name(name, known)} See `labelmetric list`."


def require_known(place: str, what: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"config, {place}: {unknown(what, name, known)}")


def spelled_out(config: Config, name: str) -> Study:
    """The study narrowed to `only`, with its `pairs` spelled out; or an error that names the place."""
    study, place = config._declared[name].model_copy(deep=True), f"studies.{name}"
    for folder in (name, *study.extras, *study.readings):
        if not FOLDER_NAME.fullmatch(folder) or name.lower() in RESERVED_FOLDERS:
            raise InputError(f"config, {place}: '{folder}' cannot name results; choose another name.")
    (_check_readings if study.readings_of else _resolve)(config, place, study)
    return study


def resolved(config: Config, name: str) -> Study:
    """The study spelled out, once it is known that its code and its paper are there."""
    if name not in config._resolved:
        study = spelled_out(config, name)
        if study.readings_of:
            for base in study.readings_of:
                check_options_code(config, base, resolved(config, base))
        else:
            check_code(config, f"studies.{name}", study)
        config._resolved[name] = study
    return config._resolved[name]


def _check_readings(config: Config, place: str, study: Study) -> None:
    plain = [
        name
        for name, other in config._declared.items()
        if (other.paper or other.claims) and not other.readings_of
    ]
    require_known(f"{place}.readings_of", "study of a paper", study.readings_of, plain)
    study.datasets = _narrowed(config, place, study.datasets)
    for name in study.readings_of:
        for key, option in config._declared[name].readings.items():
            at = f"studies.{name}.readings.{key}"
            require_known(at, "data set", option.datasets, config.datasets)
            require_known(at, "learner", [*option.ties_for, *option.learners], config.learners)
            require_known(at, "classifier", option.classifiers, config.classifiers)


def _resolve(config: Config, place: str, study: Study) -> None:
    methods = {**config.learners, **config.classifiers}
    require_known(f"{place}.params", "method", study.params, methods)
    require_known(f"{place}.skip_from", "method", study.skip_from, methods)
    require_known(f"{place}.focus", "method", study.focus, methods)
    _check_claims(config, place, study)
    study.classifiers = study.classifiers or ["knn", "mlknn"]
    _spell_out(config, place, study, study)
    learners = {learner for learner, _ in study.pairs}
    for key, extra in study.extras.items():
        _spell_out(config, f"{place}.extras.{key}", extra, study)
    # An extra or a sweep is about its first learner, and goes when that leaves the study.
    study.extras = {
        key: extra for key, extra in study.extras.items() if extra.datasets and extra.pairs[0][0] in learners
    }
    _check_measures(config, place, study)
    if sweep := study.sweep:
        if not (sweep.learner or sweep.classifier):
            raise InputError(f"config, {place}.sweep: needs a `learner` or a `classifier`.")
        require_known(f"{place}.sweep", "classifier", filter(None, [sweep.classifier]), config.classifiers)
        require_known(f"{place}.sweep", "learner", filter(None, [sweep.learner]), config.learners)
        sweep.datasets = _narrowed(config, f"{place}.sweep", sweep.datasets)
        if not sweep.datasets or not _swept_pairs(config, study):
            study.sweep = None


def _check_claims(config: Config, place: str, study: Study) -> None:
    for name, claim in study.claims.items():
        at = f"{place}.claims.{name}"
        if not FOLDER_NAME.fullmatch(name):
            raise InputError(f"config, {at}: cannot name a file; choose another name.")
        pairs = [pair for group in claim.groups() for pair in group]
        require_known(at, "learner", (learner for learner, _ in pairs), config.learners)
        require_known(at, "classifier", (classifier for _, classifier in pairs), config.classifiers)
        require_known(at, "data set", [*claim.datasets, *claim.favoured], config.datasets)
        require_known(at, "measure", claim.measures, [*LABEL_MEASURES, *config.measures])


def _swept_pairs(config: Config, study: Study) -> list[Pair]:
    sweep, own = study.sweep, [pair for pair in study.pairs if not config.classifiers[pair[1]].predictions]
    return [
        pair
        for pair in own
        if sweep and sweep.learner in (None, pair[0]) and sweep.classifier in (None, pair[1])
    ]


def own_measures(config: Config) -> dict[str, Measure]:
    return {
        name: Measure(one.title or name, one.higher_is_better, one.function)
        for name, one in config.measures.items()
    }


def _check_measures(config: Config, place: str, study: Study) -> None:
    known = [*LABEL_MEASURES, *REGRESSION_MEASURES]
    for name in config.measures:
        if name in known or not FOLDER_NAME.fullmatch(name):
            raise InputError(
                f"config, measures: '{name}' is built in or cannot name a file; choose another name."
            )
    require_known(f"{place}.measures", "measure", study.measures, [*known, *config.measures])
    require_known(f"{place}.tune_by", "measure", [study.tune_by], [*LABEL_MEASURES, *config.measures])
    register(own_measures(config))


def _spell_out(config: Config, place: str, part: Comparison, study: Study) -> None:
    part.datasets = _narrowed(config, place, part.datasets)
    pairs = part.pairs or list(product(part.learners, part.classifiers or study.classifiers))
    outside = {name for name, method in config.classifiers.items() if method.predictions}
    if part.pairs or outside & {name for _, name in pairs}:
        part.learners = []  # a part has learners only if it is a full cross product
    part.pairs = list(dict.fromkeys(("original", pair[1]) if pair[1] in outside else pair for pair in pairs))
    if not part.pairs:
        raise InputError(f"config, {place}: needs `learners` or `pairs`.")
    _check_inputs(config, place, part)
    has_targets = any(config.datasets[dataset].regression for dataset in part.datasets)
    for pair in part.pairs if has_targets else ():
        for catalogue, name in zip((config.learners, config.classifiers), pair, strict=True):
            if (method := study_method(catalogue, study, name)).tune or method.decision != "own":
                raise InputError(f"config, {place}: '{name}' is tuned by a measure that needs labels.")


def _narrowed(config: Config, place: str, datasets: list[str]) -> list[str]:
    require_known(f"{place}.datasets", "data set", datasets, config.datasets)
    return [name for name in dict.fromkeys(datasets) if not config.only or name in config.only]


def _check_inputs(config: Config, place: str, part: Comparison) -> None:
    """Image data goes with methods that say in what form they take it, and other data with the rest."""
    for at, kind, catalogue in ((0, "learner", config.learners), (1, "classifier", config.classifiers)):
        require_known(place, kind, (pair[at] for pair in part.pairs), catalogue)
    for dataset, (learner, classifier) in product(part.datasets, part.pairs):
        form = config.learners[learner].input or config.classifiers[classifier].input
        if bool(form) != bool(config.datasets[dataset].images):
            cause = (
                f"needs images, which {dataset} lacks"
                if form
                else f"needs an `input` to read the images of {dataset}"
            )
            raise InputError(f"config, {place}: {learner} with {classifier} {cause}.")
