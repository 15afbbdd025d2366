"""`labelmetric diff`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from labelmetric.errors import InputError, listing
from labelmetric.evaluation.registry import register
from labelmetric.evaluation.scores import CELL, SCORE_COLUMNS
from labelmetric.migrations.study_folders import undescribed_facts
from labelmetric.report import _stored
from labelmetric.report._stored import DESCRIPTION, read_description
from labelmetric.report.comparison import cell_summary, compare, verdict_counts
from labelmetric.report.published import cell_frame, published_cells
from labelmetric.report.study import PAIR_ON_DATASET
from labelmetric.settings.config import read_yaml, validated, with_defaults
from labelmetric.settings.studies import own_measures

BETWEEN_RUNS = 1e-5
NOT_COMPARED = ("written", "format_version", "config", "data_checksums", "unavailable")


def _studies(folder: Path) -> dict[str, Path]:
    """By name, from a results folder or from one study's."""
    return {study.resolve().name: study for study in _stored.study_folders(folder)}


def _published(study: Path, paper: str | None) -> pd.DataFrame:
    """The cells that the study was compared with, or else those of the paper that the config gives it."""
    if (study / _stored.DESCRIPTION).is_file():
        layout = _stored.read_description(study).layout
        return cell_frame(layout.cells(layout.paper))
    return published_cells(paper)


def _recall_config(folder: Path) -> dict[str, str | None]:
    """Register the user's measures and return each study's paper: the working folder's, else as they ran."""
    config = with_defaults()
    for file in (folder / "provenance.json", folder.resolve().parent / "provenance.json"):
        ran = read_yaml(file).get("config", {}) if file.is_file() else {}
        for key in ("measures", "studies"):
            config[key] = ran.get(key, {}) | (config.get(key) or {})
    # Only the measures are checked, as the rest of the working folder's config may be another tool's.
    empty = {"run": "any", "studies": {}, "datasets": {}, "learners": {}, "classifiers": {}}
    register(own_measures(validated(empty | {"measures": config["measures"]})))
    for study in _stored.study_folders(folder):
        if (study / _stored.DESCRIPTION).is_file():
            register(_stored.read_description(study).layout.own_measures)
    return {name: (study or {}).get("paper") for name, study in config["studies"].items()}


def _tolerance(text: str | None, against_paper: bool) -> float | None:
    """None stands for the rule by which a cell matches a paper's."""
    if text is None:
        return None if against_paper else BETWEEN_RUNS
    if text == "paper":
        return None
    try:
        return abs(float(text))
    except ValueError:
        raise InputError(f"--tolerance must be a number or 'paper', not '{text}'.") from None


def _folds_differ(name: str, first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Say so if the means of some cell rest on different numbers of folds."""
    counts = [scores[scores.status == "ok"].groupby(CELL).size() for scores in (first, second)]
    both = pd.concat(counts, axis=1, join="inner", keys=["A", "B"]).query("A != B")
    if len(both):
        cell, (in_first, in_second) = " ".join(both.index[0]), both.iloc[0]
        print(
            f"{name}: in {len(both)} cells one side has fewer folds than the other; "
            f"{cell} has {in_first} in A and {in_second} in B."
        )
    return bool(len(both))


def _losses(
    study: Path, scores: pd.DataFrame, other: pd.DataFrame | None, counts_failures: bool
) -> list[str]:
    """Why a run cannot vouch for its cells. Without a study.json, only the other run tells what it lost."""
    has_description = (study / _stored.DESCRIPTION).is_file()
    found = []
    try:
        _stored.require_whole_scores(
            study, scores, _stored.read_description(study) if has_description else None
        )
    except _stored.Incomplete as error:
        found.append(str(error))
    if other is not None and not has_description:
        ran = other[other.dataset.isin(scores.dataset) & (other.status == "ok")]
        if lost := _pairs(ran) - _pairs(scores):
            found.append(f"{study}: has no scores for {listing(sorted(lost))}.")
    if counts_failures and (failed := _pairs(scores[scores.status == "failed"])):
        found.append(f"{study}: failed for {listing(sorted(failed))}.")
    return found


def _pairs(scores: pd.DataFrame) -> set[str]:
    return set(map(" ".join, scores[PAIR_ON_DATASET].drop_duplicates().to_numpy()))


def _counterparts(first: dict[str, Path], folder: Path, strict: bool) -> dict[str, Path]:
    """B's studies, by their names in A. Two single studies are compared whatever their names."""
    second = _studies(folder)
    if len(first) == len(second) == 1:
        second = dict(zip(first, second.values(), strict=True))
    return {name: study for name, study in second.items() if name in first or strict}


def _print_verdicts(name: str, cells: pd.DataFrame, counts: dict[str, int]) -> None:
    differing = cells[cells.verdict.isin(["better", "worse"])]
    if len(differing):
        shown = differing.rename(columns={"mean": "A", "published_mean": "B"})
        print(
            shown[[*CELL, "A", "B", "delta", "verdict"]].to_string(index=False, float_format="{:.5f}".format)
        )
    listed = ", ".join(f"{count} {verdict.replace('_', ' ')}" for verdict, count in counts.items())
    print(f"{name}: {listed}")


def _failing_verdicts(options: Namespace) -> list[str]:
    failing = ["worse"]
    if not options.allow_better:
        failing.append("better")
    if options.strict:
        failing.append("not_run")
    return failing


def _print_provenance(first: dict[str, Path], second: dict[str, Path]) -> None:
    lines = []
    for name, study in second.items():
        if name in first:
            lines += provenance_differences(first[name], study)
    if lines:
        print("The runs differ in:", *(f"  {line}" for line in dict.fromkeys(lines)), sep="\n")


def main(options: Namespace) -> int:
    against_paper = options.second == "published" or Path(options.second).is_file()
    first = _studies(options.first)
    papers = _recall_config(options.first)
    second = {} if against_paper else _counterparts(first, Path(options.second), options.strict)
    scores_of_first = {
        name: _stored.read_scores(study) for name, study in first.items() if against_paper or name in second
    }
    scores_of_second = {name: _stored.read_scores(study) for name, study in second.items()}
    if options.second == "published":
        references = {name: _published(study, papers.get(name)) for name, study in first.items()}
    elif against_paper:
        references = dict.fromkeys(first, published_cells(options.second))
    else:
        references = {name: cell_summary(scores).assign(note="") for name, scores in scores_of_second.items()}

    no_scores = pd.DataFrame(columns=SCORE_COLUMNS).astype({"value": float})
    n_compared, has_failed = 0, False
    for name, reference in references.items():
        if reference.empty:
            continue
        scores = scores_of_first.get(name, no_scores)
        cells = compare(scores, reference[reference.note == ""], _tolerance(options.tolerance, against_paper))
        counts = verdict_counts(cells)
        _print_verdicts(name, cells, counts)
        folds_differ = name in second and _folds_differ(name, scores, scores_of_second[name])
        if any(counts[verdict] for verdict in _failing_verdicts(options)) or (
            folds_differ and options.strict
        ):
            has_failed = True
        n_compared += len(cells) - counts["not_run"]
    losses = []
    for name, scores in scores_of_first.items():
        losses += _losses(first[name], scores, scores_of_second.get(name), counts_failures=True)
    for name, scores in scores_of_second.items():
        losses += _losses(second[name], scores, None, counts_failures=not options.allow_better)
    for loss in dict.fromkeys(losses):
        print(loss)
    if not n_compared and not losses:
        raise InputError(f"{options.first} and {options.second} have no cell in common.")
    _print_provenance(first, second)
    return 1 if has_failed or losses else 0


def provenance_differences(first: Path, second: Path) -> list[str]:
    ours, theirs = _facts(first), _facts(second)
    return [
        f"{name}: {_listed(values)} in A, {_listed(theirs[name])} in B"
        for name, values in ours.items()
        if name in theirs and theirs[name] != values
    ]


def _listed(values: set[str]) -> str:
    return " and ".join(sorted(values))


def _facts(study: Path) -> dict[str, set[str]]:
    """A merged study has several runs, and so may have several values of a fact."""
    sources = _from_description(study) if (study / DESCRIPTION).is_file() else undescribed_facts(study)
    facts: dict[str, set[str]] = {}
    for source in sources:
        for name, value in _flat(source).items():
            values = value if isinstance(value, list) else [value]
            facts.setdefault(name, set()).update(map(str, values))
    return {name: values for name, values in facts.items() if values}


def _from_description(study: Path) -> list[dict[str, Any]]:
    described = read_description(study)
    layout = described.layout
    digests = {
        f"the {kind} of {dataset}": digest
        for dataset, by_kind in described.digests.items()
        for kind, digest in by_kind.items()
    }
    sources = [*described.runs, layout.protocol, {"convention": layout.convention}, digests]
    methods = {}
    for name, style in (*layout.learners.items(), *layout.classifiers.items()):
        if "params" in style:
            settings = {key: style[key] for key in ("params", "tune") if style[key]}
            methods[f"the settings of {name}"] = str(settings)
    return [*sources, methods]


def _flat(source: dict[str, Any]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for key, value in source.items():
        if key in NOT_COMPARED:
            continue
        if isinstance(value, dict):
            facts |= {f"{key}, {name}": item for name, item in value.items()}
        else:
            facts[key] = value
    return facts
