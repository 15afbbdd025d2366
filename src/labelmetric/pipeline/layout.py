"""What the report needs to know of a study's config, as plain values."""

from itertools import cycle
from typing import Any

from labelmetric.pipeline.config import comparisons, study_datasets, study_method
from labelmetric.pipeline.schema import Comparison, Config

SPARE_COLORS = ("#EE7733", "#33BBEE", "#AA3377", "#117733", "#EE3377", "#004488", "#997700")  # Paul Tol's


def study_layout(config: Config, name: str) -> dict[str, Any]:
    """The fields of `labelmetric.report.study.Layout`."""
    study = config.studies[name]
    used = {method for part in comparisons(study) for pair in part.pairs for method in pair}
    main = list(dict.fromkeys(method for pair in study.pairs for method in pair))
    spare = cycle(SPARE_COLORS)
    styles: dict[str, dict[str, Any]] = {"learners": {}, "classifiers": {}}
    own = []
    for kind, catalogue in (("learners", config.learners), ("classifiers", config.classifiers)):
        for key, method in catalogue.items():
            color = method.color or next(spare)  # over the whole catalogue, so that studies agree
            if key in used:
                params = study_method(catalogue, study, key).params
                styles[kind][key] = {"title": method.title or key, "color": color, "params": params}
            if key in main and not method.class_path.startswith("labelmetric."):
                own.append(key)
    first_learned = [learner for learner, _ in study.pairs if learner != "original"][:1]
    focus = (
        [key for key in dict.fromkeys(study.focus + own) if key in main]
        or first_learned
        or [study.pairs[0][1]]
    )
    return {
        "name": name,
        "paper": study.paper,
        "caveat": study.caveat,
        "convention": study.convention or config.convention,
        "main": _part(study, name),
        "extras": {key: _part(extra, key) for key, extra in study.extras.items()},
        "focus": focus,
        "retrieval": study.retrieval,
        "against_best_published": study.against_best_published,
        "datasets": {
            key: config.datasets[key].model_dump(include={"domain", "regression", "max_features", "images"})
            for key in study_datasets(study)
        },
    } | styles


def _part(part: Comparison, name: str) -> dict[str, Any]:
    return {
        "title": part.title or name,
        "datasets": part.datasets,
        "pairs": part.pairs,
        "is_crossed": bool(part.learners),
    }
