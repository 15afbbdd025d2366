"""A study's folder from before there was a study.json, described from whatever else is there."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from labelmetric import papers
from labelmetric._utils.escaping import from_csv_text
from labelmetric.errors import InputError
from labelmetric.evaluation.registry import describe
from labelmetric.pipeline.digests import digest
from labelmetric.pipeline.layout import SPARE_COLORS, study_layout
from labelmetric.report._stored import read_frame, read_frames, read_scores
from labelmetric.report.layout import Layout, Part
from labelmetric.report.score_tables import STATISTICS
from labelmetric.report.study import CELL, Results
from labelmetric.settings.config import validated, with_defaults
from labelmetric.settings.schema import Config

RUN_KEYS = ("written", "labelmetric", "code_digest", "python", "platform", "libraries")
SHOWN_ONLY = ("title", "color", "latex", "cite", "domain", "regression", "images")
NO_DESCRIPTION = "Its folder is from an earlier release, so it has only the tables that its files allow."
NO_PROVENANCE = "It has no provenance.json, so its names are taken to mean what they mean in today's config."


def read_provenance(results: Path) -> dict[str, Any]:
    """Empty if the results folder has none."""
    file = results / "provenance.json"
    try:
        return dict(json.loads(file.read_bytes())) if file.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{file}: is damaged ({error}).") from error


def earlier_results(folder: Path) -> Results:
    name, scores = folder.resolve().name, read_scores(folder)
    provenance = read_provenance(folder.resolve().parent)
    if name not in provenance.get("config", {}).get("studies", {}):  # a later run of other studies wrote it
        provenance = {}
    config = _config(name, scores, provenance.get("config", {}))
    layout = _fitted(study_layout(config, name), scores)
    for measure in scores.measure.unique():
        try:
            describe(measure)
        except InputError as error:
            raise InputError(f"{folder}: {error}") from error
    if not layout.paper and (cells := _own_cells(folder, layout.caveat)):
        layout = replace(layout, paper="comparison.csv", own_papers={"comparison.csv": cells})
    ran = [name for name in layout.datasets if (scores.status[scores.dataset == name] == "ok").any()]
    sizes = _sizes(folder)
    splits = {"repeats": config.repeats, "test_share": 1 / config.folds} if provenance else {}
    return Results(
        layout if provenance else _unconfirmed(layout),
        scores,
        **read_frames(folder),
        statistics={name: sizes.get(name, {}) | splits for name in ran},
        digests={
            name: {"data files": digest(sorted(files.values()))}
            for name, files in provenance.get("data_checksums", {}).items()
        },
        runs=[{key: provenance.get(key) for key in RUN_KEYS}] if provenance else [],
        notices=[NO_DESCRIPTION] if provenance else [NO_DESCRIPTION, NO_PROVENANCE],
    )


def _config(name: str, scores: pd.DataFrame, as_run: dict[str, Any]) -> Config:
    """Today's config under the one that ran, with an entry for every name in the scores."""
    raw = with_defaults()
    for kind in ("studies", "datasets", "learners", "classifiers", "measures"):
        raw[kind] = (raw.get(kind) or {}) | as_run.get(kind, {})
    raw |= {key: value for key, value in as_run.items() if not isinstance(value, dict)} | {"only": []}
    bare = {"datasets": list(scores.dataset.unique()), "pairs": _pairs(scores)}
    study = raw["studies"][name] = dict(raw["studies"].get(name) or bare)
    if study.get("learners"):  # the provenance spells their pairs out as well
        study["pairs"] = []
    for other in filter(None, raw["studies"].values()):
        if other.get("paper") not in papers.names():  # a user's file, which may be anywhere by now
            other["paper"] = None
    unknown: dict[str, dict[str, Any]] = {
        "datasets": {key: {} for key in bare["datasets"]},
        "learners": {key: {"class": "unknown"} for key in scores.learner.unique()},
        "classifiers": {key: {"class": "unknown"} for key in scores.classifier.unique()},
    }
    for kind, entries in unknown.items():
        raw[kind] |= {key: entry for key, entry in entries.items() if raw[kind].get(key) is None}
    config = validated(raw)
    config._declared = config.studies
    return config


def _pairs(scores: pd.DataFrame) -> list[tuple[str, str]]:
    return list(dict.fromkeys(zip(scores.learner, scores.classifier, strict=True)))


def _fitted(layout: Layout, scores: pd.DataFrame) -> Layout:
    """Without what the config has and the scores lack, and with what only the scores have."""
    datasets, pairs = list(scores.dataset.unique()), _pairs(scores)

    def narrowed(part: Part) -> Part:
        return part._replace(
            datasets=[name for name in part.datasets if name in datasets],
            pairs=[pair for pair in part.pairs if pair in pairs],
        )

    main, extras = narrowed(layout.main), {key: narrowed(part) for key, part in layout.extras.items()}
    extras = {key: part for key, part in extras.items() if part.datasets and part.pairs}
    learners, classifiers = dict(layout.learners), dict(layout.classifiers)
    if layout.main.pairs:
        placed = [pair for part in (main, *extras.values()) for pair in part.pairs]
        if others := [pair for pair in pairs if pair not in placed]:
            main = main._replace(pairs=main.pairs + others, is_crossed=False)
        for at, (learner, classifier) in enumerate(others):
            color = SPARE_COLORS[at % len(SPARE_COLORS)]
            learners.setdefault(learner, {"title": learner, "color": color})
            classifiers.setdefault(classifier, {"title": classifier, "color": color})
        main = main._replace(
            datasets=main.datasets + [name for name in datasets if name not in layout.datasets]
        )
    taken = {name for pair in pairs for label in pair for name in label.partition("@")[2].split("+")}
    plain = {"domain": "", "regression": False, "max_features": None, "images": False}
    return replace(
        layout,
        main=main,
        varied=[
            varied._replace(options=[option for option in varied.options if option.name in taken])
            for varied in layout.varied
        ],
        extras=extras,
        learners=learners,
        classifiers=classifiers,
        datasets={name: layout.datasets.get(name, plain) for name in datasets},
    )


def _unconfirmed(layout: Layout) -> Layout:
    """Without the settings that were only assumed, so that a merge neither trusts nor refuses them."""

    def shown(entries: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {
            name: {key: value for key, value in entry.items() if key in SHOWN_ONLY}
            for name, entry in entries.items()
        }

    return replace(
        layout,
        protocol={},
        datasets=shown(layout.datasets),
        learners=shown(layout.learners),
        classifiers=shown(layout.classifiers),
    )


def _own_cells(folder: Path, caveat: str) -> list[papers.Cell]:
    cells = read_frame(folder, "comparison")
    if cells.empty:
        return []
    cells["note"] = [note.removeprefix(caveat).strip() for note in cells.note]
    return list(map(papers.Cell._make, cells[[*CELL, "published_mean", "published_std", "note"]].to_numpy()))


def _sizes(folder: Path) -> dict[str, dict[str, float]]:
    """From the table of the data sets."""
    sizes = {}
    for file in folder.glob("tables/*datasets.csv"):
        table = read_frame(file.parent, file.stem)
        for row in table.to_dict("records") if "Rows" in table else ():
            if row.get("Source", "ours") == "ours" and str(row["Rows"]).isdigit():
                known = {
                    key: row[heading] for key, (heading, _) in STATISTICS.items() if pd.notna(row[heading])
                }
                sizes[from_csv_text(str(row["Data set"]))] = {
                    key: float(value) for key, value in known.items()
                }
    return sizes
