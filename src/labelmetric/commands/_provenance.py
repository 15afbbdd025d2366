"""How two runs of a study differ in what made them, as far as both their folders tell."""

from pathlib import Path
from typing import Any

from labelmetric.migrations.study_folders import undescribed_facts
from labelmetric.report._stored import DESCRIPTION, read_description

NOT_COMPARED = ("written", "format_version", "config", "data_checksums", "unavailable")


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
