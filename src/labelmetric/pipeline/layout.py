"""What the report needs to know of a study's config. Finding it out imports no method."""

import re
from itertools import cycle
from pathlib import Path
from typing import Any

from labelmetric import papers
from labelmetric.report.layout import Layout, Part, Varied
from labelmetric.settings.schema import Comparison, Config, Method, Study
from labelmetric.settings.studies import (
    comparisons,
    options_of,
    own_measures,
    spelled_out,
    study_datasets,
    study_method,
)

SPARE_COLORS = ("#EE7733", "#33BBEE", "#AA3377", "#117733", "#EE3377", "#004488", "#997700")  # Paul Tol's
PROTOCOL = {"seed", "folds", "repeats", "stratify", "inner_folds", "search"}


def study_layout(config: Config, name: str) -> Layout:
    study = spelled_out(config, name)
    bases = {base: spelled_out(config, base) for base in study.readings_of} or {"": study}
    used = {
        method
        for base in bases.values()
        for part in comparisons(base)
        for pair in part.pairs
        for method in pair
    }
    spare = cycle(SPARE_COLORS)
    styles: dict[str, Any] = {"learners": {}, "classifiers": {}}
    for kind, catalogue in (("learners", config.learners), ("classifiers", config.classifiers)):
        for key, method in catalogue.items():
            color = method.color or next(spare)  # over the whole catalogue, so that studies agree
            if key in used:
                styles[kind][key] = _style(study_method(catalogue, study, key), key, color)
    own_papers = {base.paper for base in bases.values() if base.paper and base.paper not in papers.names()}
    return Layout(
        name=name,
        paper=_paper_name(study),
        caveat=study.caveat,
        convention=study.convention or config.convention,
        main=_part(study, name),
        extras={key: _part(extra, key) for key, extra in study.extras.items()},
        focus=study.focus or _claimed_or_own(config, study),
        measures=study.measures,
        own_measures={
            key: measure._replace(function=_without_folder(measure.function))
            for key, measure in own_measures(config).items()
        },
        own_papers={Path(file).name: papers.read_cells(file) for file in sorted(own_papers)},
        retrieval=study.retrieval,
        against_best_published=study.against_best_published,
        datasets={key: _about(config, study, key) for key in study_datasets(study)},
        convergence=study.convergence,
        varied=[
            Varied(
                study=key,
                paper=_paper_name(base),
                datasets=study_datasets(base),
                options=options_of(base) if key else [],
                infer_on=base.infer_on,
                claims=base.claims,
                measures=base.measures,
            )
            for key, base in bases.items()
            if base.paper or base.claims
        ],
        protocol=config.model_dump(include=PROTOCOL)
        | {"folds": study.folds or config.folds}
        | study.model_dump(include={"tune_by", "ties", "decision", "enough_held_out"}),
        order=study_datasets(config._declared[name]),
        **styles,
    )


def _part(part: Comparison, name: str) -> Part:
    return Part(part.title or name, part.datasets, part.pairs, is_crossed=bool(part.learners))


def _paper_name(study: Study) -> str | None:
    return study.paper and Path(study.paper).name


def _without_folder(class_path: str) -> str:
    """`folder/file.py:Name` as `file.Name`, since the folder differs between machines."""
    return re.sub(r"(\.py)?:", ".", class_path.rpartition("/")[2])


def _style(method: Method, key: str, color: str) -> dict[str, Any]:
    shown = {"title": method.title or key, "color": color, "class": _without_folder(method.class_path)}
    return shown | method.model_dump(
        include={"latex", "cite", "params", "tune", "tuning", "fallback_may_win", "while_tuning", "decision"}
    )


def _about(config: Config, study: Study, name: str) -> dict[str, Any]:
    entry = config.datasets[name]
    return entry.model_dump(include={"domain", "regression", "max_features", "cite"}) | {
        "images": bool(entry.images),
        "scale": study.scale_of(name) or entry.scale or config.scale,
        "encoder": entry.encoder and Path(entry.encoder).name,
    }


def _claimed_or_own(config: Config, study: Study) -> list[str]:
    """The methods that the paper's claims are about, and then the user's own."""
    claimed = [claim.learner for claim in papers.read_paper(study.paper).claims.values()]
    methods = [*config.learners.items(), *config.classifiers.items()]
    own = [key for key, one in methods if one.class_path and not one.class_path.startswith("labelmetric.")]
    compared = {method for pair in study.pairs for method in pair}
    return [key for key in dict.fromkeys(claimed + own) if key in compared]
