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
from labelmetric.evaluation.scores import CELL
from labelmetric.migrations.results import papers_protocol
from labelmetric.pipeline.digests import digest
from labelmetric.pipeline.layout import PROTOCOL, SPARE_COLORS, study_layout
from labelmetric.report._stored import (
    DESCRIPTION,
    load,
    read_frame,
    read_frames,
    read_scores,
    require_whole_scores,
)
from labelmetric.report.layout import Entry, Layout, StudyPart
from labelmetric.report.score_tables import STATISTICS
from labelmetric.report.study import Results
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


def load_study(folder: Path) -> Results:
    """Of any release."""
    return load(folder) if (folder / DESCRIPTION).is_file() else _described(folder)


def undescribed_facts(folder: Path) -> list[dict[str, Any]]:
    """What its provenance tells of the run, for a comparison with another."""
    provenance = read_provenance(folder.resolve().parent)
    files = {
        f"the files of {dataset}": [checksum[:12] for checksum in checksums.values()]
        for dataset, checksums in provenance.get("data_checksums", {}).items()
    }
    config = provenance.get("config", {})
    return [provenance, {key: config[key] for key in sorted(PROTOCOL) if key in config}, files]


def _described(folder: Path) -> Results:
    name, scores = folder.resolve().name, read_scores(folder)
    require_whole_scores(folder, scores, None)
    provenance = read_provenance(folder.resolve().parent)
    if name not in provenance.get("config", {}).get("studies", {}):  # a later run of other studies wrote it
        provenance = {}
    config = _config(name, scores, provenance.get("config", {}))
    layout = _matched_to_scores(study_layout(config, name), scores)
    layout = replace(layout, **papers_protocol(name, layout.protocol))
    for measure in scores.measure.unique():
        try:
            describe(measure)
        except InputError as error:
            raise InputError(f"{folder}: {error}") from error
    if not layout.paper and (cells := _own_cells(folder, layout.caveat)):
        layout = replace(layout, paper="comparison.csv", own_papers={"comparison.csv": cells})
    with_scores = set(scores.dataset[scores.status == "ok"])
    ran = [dataset for dataset in layout.datasets if dataset in with_scores]
    sizes = _sizes(folder)
    splits = {"repeats": config.repeats, "test_share": 1 / config.folds} if provenance else {}
    return Results(
        layout if provenance else _unconfirmed(layout),
        scores,
        **read_frames(folder),
        statistics={dataset: sizes.get(dataset, {}) | splits for dataset in ran},
        digests={
            dataset: {"data files": digest(sorted(files.values()))}
            for dataset, files in provenance.get("data_checksums", {}).items()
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
    datasets = list(scores.dataset.unique())
    study = dict(raw["studies"].get(name) or {"datasets": datasets, "pairs": _pairs(scores)})
    study["protocol"] = "paper"  # there was no other
    raw["studies"][name] = study
    if study.get("learners"):  # the provenance spells their pairs out as well
        study["pairs"] = []
    for other in filter(None, raw["studies"].values()):
        if other.get("paper") not in papers.names():  # a user's file, which may be anywhere by now
            other["paper"] = None
    unknown: dict[str, dict[str, Any]] = {
        "datasets": {key: {} for key in datasets},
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


def _matched_to_scores(layout: Layout, scores: pd.DataFrame) -> Layout:
    """Without what the config has and the scores lack, and with what only the scores have."""
    datasets, pairs = list(scores.dataset.unique()), _pairs(scores)

    def narrowed(part: StudyPart) -> StudyPart:
        return part._replace(
            datasets=[name for name in part.datasets if name in datasets],
            pairs=[pair for pair in part.pairs if pair in pairs],
        )

    main = narrowed(layout.main)
    extras = {key: narrowed(part) for key, part in layout.extras.items()}
    extras = {key: part for key, part in extras.items() if part.datasets and part.pairs}
    learners, classifiers = dict(layout.learners), dict(layout.classifiers)
    if layout.main.pairs:
        placed = [pair for part in (main, *extras.values()) for pair in part.pairs]
        others = [pair for pair in pairs if pair not in placed]
        if others:
            main = main._replace(pairs=main.pairs + others, is_crossed=False)
        for at, (learner, classifier) in enumerate(others):
            color = SPARE_COLORS[at % len(SPARE_COLORS)]
            learners.setdefault(learner, {"title": learner, "color": color})
            classifiers.setdefault(classifier, {"title": classifier, "color": color})
        main = main._replace(
            datasets=main.datasets + [name for name in datasets if name not in layout.datasets]
        )
    options_run = {option for pair in pairs for label in pair for option in _options_in(label)}
    plain = Entry(domain="", regression=False, max_features=None, images=False)
    return replace(
        layout,
        main=main,
        varied=[
            varied._replace(options=[option for option in varied.options if option.name in options_run])
            for varied in layout.varied
        ],
        extras=extras,
        learners=learners,
        classifiers=classifiers,
        datasets={name: layout.datasets.get(name, plain) for name in datasets},
    )


def _options_in(label: str) -> list[str]:
    """The scores name a method under a reading with its options, as in knn@unweighted+ties-worst."""
    return label.partition("@")[2].split("+")


def _unconfirmed(layout: Layout) -> Layout:
    """Without the settings that were only assumed, so that a merge neither trusts nor refuses them."""

    def shown(entries: dict[str, Any]) -> dict[str, Any]:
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
        if "Rows" not in table:
            continue
        for row in table.to_dict("records"):
            is_ours = row.get("Source", "ours") == "ours"  # and not the paper's own count
            if is_ours and str(row["Rows"]).isdigit():
                sizes[from_csv_text(str(row["Data set"]))] = {
                    key: float(row[heading])
                    for key, (heading, _) in STATISTICS.items()
                    if pd.notna(row[heading])
                }
    return sizes
