"""A study's methods with its settings, and the checks that their code is there and takes those."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from labelmetric._utils.classes import check_method, import_class
from labelmetric.errors import InputError
from labelmetric.papers import read_paper
from labelmetric.settings.schema import Config, Method, Study


def study_method(catalogue: Mapping[str, Method], study: Study, name: str, *options: str) -> Method:
    """The method with the study's settings and then the options'. A fixed parameter is not tuned."""
    method, fixed = catalogue[name], study.params.get(name, {})
    changes: list[dict[str, Any]] = [{"params": fixed}]
    if study.decision:
        changes.append({"decision": study.decision})
    if limits := study.skip_from.get(name):
        changes.append({"skip_from_rows": limits.rows, "skip_from_labels": limits.labels})
    for option in (study.readings[option] for option in options):
        change = (option.learners | option.classifiers).get(name)
        changes += [change.model_dump(exclude_unset=True)] if change else []
    for update in changes:
        params = update.get("params", {})
        tune = {key: values for key, values in method.tune.items() if key not in params} | update.get(
            "tune", {}
        )
        method = method.model_copy(update=update | {"params": method.params | params, "tune": tune})
    return method


def check_code(config: Config, place: str, study: Study) -> None:
    parts = {place: study} | {f"{place}.extras.{key}": extra for key, extra in study.extras.items()}
    for at, part in parts.items():
        for learner, classifier in part.pairs if part.datasets else ():
            _require_extra(at, config.learners[learner].input or config.classifiers[classifier].input)
            check_method(f"learners.{learner}", study_method(config.learners, study, learner), "transform")
            if not (method := study_method(config.classifiers, study, classifier)).predictions:
                check_method(f"classifiers.{classifier}", method, "predict")
    if sweep := study.sweep:
        if sweep.classifier:
            swept, ability = config.classifiers[sweep.classifier], "predict"
        else:
            swept, ability = config.learners[str(sweep.learner)], "transform"
        check_method(f"{place}.sweep", swept.model_copy(update={"tune": sweep.values}), ability)
    try:
        for name in {study.tune_by, *study.measures} & set(config.measures):
            import_class(config.measures[name].function)
        read_paper(study.paper)
    except InputError as error:
        raise InputError(f"config, {place}: {error}") from error


def check_options_code(config: Config, name: str, base: Study) -> None:
    for key, option in base.readings.items():
        at = f"studies.{name}.readings.{key}"
        for learner in option.learners:
            check_method(at, study_method(config.learners, base, learner, key), "transform")
        for classifier in option.classifiers:
            check_method(at, study_method(config.classifiers, base, classifier, key), "predict")


def _require_extra(place: str, form: str | None) -> None:
    needed = {"pixels": ["torch"], "backbone": ["torch", "transformers"]}.get(form or "", [])
    if not all(map(find_spec, needed)):
        raise InputError(
            f"config, {place}: images need the `deep` extra; "
            "in labelmetric's folder, run: pip install '.[deep]'"
        )
