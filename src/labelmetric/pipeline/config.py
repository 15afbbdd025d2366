"""Checking a config, and narrowing its studies to what will run."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from labelmetric.errors import InputError, excerpt, nearest_name
from labelmetric.pipeline.classes import check_method
from labelmetric.pipeline.schema import Comparison, Config, Method, Pair, Study

FOLDER_NAME = re.compile(r"\w[\w.-]*")
QUOTED = re.compile(r"'(.*?)'")
RESERVED_FOLDERS = ("store", "logs", "report.html", "provenance.json")


def workflow_root() -> Path:
    """The folder with the Snakefile: inside the package once installed, else the repository."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


def shipped_or_own(path: str) -> str:
    """Lets `workflow/...` name a shipped profile or config from any folder."""
    shipped = workflow_root() / path
    return (
        str(shipped)
        if path.startswith("workflow/") and not Path(path).exists() and shipped.exists()
        else path
    )


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{place}: is not valid YAML ({getattr(error, 'problem', error)}).") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: must hold keys and values, such as `run: [commu]`.")
    return content or {}


def merged(base: Mapping[str, Any], update: Mapping[str, Any]) -> dict[str, Any]:
    """As Snakemake merges: mappings add up, and all else is replaced."""
    result = dict(base)
    for key, value in update.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


def with_defaults(*updates: Mapping[str, Any]) -> dict[str, Any]:
    """The built-in config, then the working folder's, then the updates: the order of the Snakefile."""
    config, own = read_yaml(workflow_root() / "config.yaml"), Path("config.yaml")
    for update in (read_yaml(own) if own.is_file() else {}, *updates):
        config = merged(config, update)
    return config


def validated(raw: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(dict(raw))
    except ValidationError as error:
        raise _config_error(error.errors()[0]) from None


def parse_config(raw: Mapping[str, Any]) -> Config:
    """The config with only the studies that run, each narrowed and with its `pairs` spelled out."""
    config = validated(raw)
    config.mirror = config.mirror or os.environ.get("LABELMETRIC_MIRROR") or None
    config.offline |= os.environ.get("LABELMETRIC_OFFLINE", "").lower() not in ("", "0", "false", "no")
    _require_known("run", "study", config.run, config.studies)
    _require_known("only", "data set", config.only, config.datasets)
    studies = {name: _resolved(config, name, config.studies[name]) for name in config.run}
    config.studies = {name: study for name, study in studies.items() if study_datasets(study)}
    used = {dataset for study in config.studies.values() for dataset in study_datasets(study)}
    if unused := [name for name in config.only if name not in used]:
        raise InputError(
            f"config, only: '{unused[0]}' is in none of the studies that run ({', '.join(config.run)})."
        )
    if not used:
        raise InputError("config, run: these studies have no data set.")
    return config


def comparisons(study: Study) -> list[Comparison]:
    return [study, *study.extras.values()]


def study_datasets(study: Study) -> list[str]:
    swept = study.sweep.datasets if study.sweep else []
    return list(dict.fromkeys([*(name for part in comparisons(study) for name in part.datasets), *swept]))


def pairs_on(study: Study, dataset: str) -> list[Pair]:
    return list(
        dict.fromkeys(pair for part in comparisons(study) if dataset in part.datasets for pair in part.pairs)
    )


def study_method(catalogue: Mapping[str, Method], study: Study, name: str) -> Method:
    """The method with the study's settings, which also take a parameter out of the tuning."""
    method, fixed = catalogue[name], study.params.get(name, {})
    tune = {key: values for key, values in method.tune.items() if key not in fixed}
    return method.model_copy(update={"params": method.params | fixed, "tune": tune})


def _config_error(error: Any) -> InputError:
    place = ".".join(str(part) for part in error["loc"] if part not in ("int", "str"))
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        cause = "is required."
    elif error["type"] == "literal_error":
        options = re.findall(QUOTED, error["ctx"]["expected"])
        cause = f"cannot be '{error['input']}'; {nearest_name(error['input'], options)}"
    else:
        expected = re.sub(r" or instance of \w+", "", error["msg"].split(", ")[0])
        cause = f"{expected[0].lower()}{expected[1:]}, not {excerpt(str(error['input']))}."
    return InputError(f"config{', ' * bool(place)}{place}: {cause}")


def _require_known(place: str, what: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"config, {place}: unknown {what} '{name}'; {nearest_name(name, known)}")


def _resolved(config: Config, name: str, study: Study) -> Study:
    place = f"studies.{name}"
    for folder in (name, *study.extras):
        if not FOLDER_NAME.fullmatch(folder) or name.lower() in RESERVED_FOLDERS:
            raise InputError(
                f"config, {place}: '{folder}' cannot name a folder of results; choose another name."
            )
    methods = {**config.learners, **config.classifiers}
    _require_known(f"{place}.params", "method", study.params, methods)
    _require_known(f"{place}.focus", "method", study.focus, methods)
    study = study.model_copy(deep=True)
    study.classifiers = study.classifiers or ["knn", "mlknn"]
    _spell_out(config, place, study, study)
    learners = {learner for learner, _ in study.pairs}
    for key, extra in study.extras.items():
        _spell_out(config, f"{place}.extras.{key}", extra, study)
    # An extra or a sweep is about its first learner, and goes when that leaves the study.
    study.extras = {
        key: extra for key, extra in study.extras.items() if extra.datasets and extra.pairs[0][0] in learners
    }
    if study.sweep:
        _require_known(f"{place}.sweep", "learner", [study.sweep.learner], config.learners)
        study.sweep.datasets = _narrowed(config, f"{place}.sweep", study.sweep.datasets)
        swept = config.learners[study.sweep.learner].model_copy(update={"tune": study.sweep.values})
        check_method(f"{place}.sweep", swept, "transform")
        if not study.sweep.datasets or study.sweep.learner not in learners:
            study.sweep = None
    return study


def _spell_out(config: Config, place: str, part: Comparison, study: Study) -> None:
    part.datasets = _narrowed(config, place, part.datasets)
    if part.pairs:
        part.learners = []  # a part has learners only if it is a full cross product
    part.pairs = list(
        dict.fromkeys(part.pairs or product(part.learners, part.classifiers or study.classifiers))
    )
    if not part.pairs:
        raise InputError(f"config, {place}: needs `learners` or `pairs`.")
    _check_inputs(config, place, part)
    for at, kind, ability in ((0, "learner", "transform"), (1, "classifier", "predict")):
        catalogue = config.classifiers if at else config.learners
        names = dict.fromkeys(pair[at] for pair in part.pairs)
        for name in names:
            method = study_method(catalogue, study, name)
            if part.datasets:
                check_method(f"{kind}s.{name}", method, ability)
            if method.tune and any(config.datasets[dataset].regression for dataset in part.datasets):
                raise InputError(
                    f"config, {place}: '{name}' is tuned by average precision, which needs labels."
                )


def _narrowed(config: Config, place: str, datasets: list[str]) -> list[str]:
    _require_known(f"{place}.datasets", "data set", datasets, config.datasets)
    return [name for name in dict.fromkeys(datasets) if not config.only or name in config.only]


def _check_inputs(config: Config, place: str, part: Comparison) -> None:
    """Image data goes with methods that say in what form they take it, and other data with the rest."""
    for at, kind, catalogue in ((0, "learner", config.learners), (1, "classifier", config.classifiers)):
        _require_known(place, kind, (pair[at] for pair in part.pairs), catalogue)
    for dataset, (learner, classifier) in product(part.datasets, part.pairs):
        form = config.learners[learner].input or config.classifiers[classifier].input
        if bool(form) != bool(config.datasets[dataset].images):
            cause = (
                f"needs images, which {dataset} lacks"
                if form
                else f"needs an `input` to read the images of {dataset}"
            )
            raise InputError(f"config, {place}: {learner} with {classifier} {cause}.")
        needed = {"pixels": ["torch"], "backbone": ["torch", "transformers"]}.get(form or "", [])
        if not all(map(find_spec, needed)):
            raise InputError(
                f"config, {place}: images need the `deep` extra; "
                "in labelmetric's folder, run: pip install '.[deep]'"
            )
