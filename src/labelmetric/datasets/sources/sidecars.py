"""Where the files lie that go with a data file."""

import os
import re
from pathlib import Path

# Only a `labels` with one of these endings can name a second file.
LABEL_FILE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".npz",
    ".npy",
    ".mat",
    ".xlsx",
    ".json",
    ".jsonl",
    ".parquet",
    ".gz",
)


def sidecar_names(name: str) -> list[str]:
    """For scene-train.arff.gz: scene-train.xml, then scene.xml."""
    stem = re.sub(r"(\.arff)?(\.(gz|bz2|zip|rar))?$", "", name, count=1, flags=re.I)
    shared = re.sub(r"([-_](train|test|sparse))+$", "", stem, flags=re.I)
    return [f"{option}{suffix}" for option in dict.fromkeys([stem, shared]) for suffix in (".xml", ".XML")]


def xml_beside(path: Path) -> Path | None:
    candidates = map(path.with_name, sidecar_names(path.name))
    return next((xml for xml in candidates if xml.is_file()), None)


def label_file(labels: object, beside: object = None) -> Path | None:
    """The second file that `labels` names, or starts with, here or in the data's folder."""
    if isinstance(labels, list | tuple) and labels:
        labels = labels[0]
    if not isinstance(labels, str | os.PathLike) or Path(labels).suffix.lower() not in LABEL_FILE_SUFFIXES:
        return None
    candidates = [Path(labels)]
    if isinstance(beside, str | os.PathLike):
        candidates.append(Path(beside).parent / labels)
    for path in candidates:
        if path.is_file():
            return path
    # A string that names no file may yet name a column.
    return Path(labels) if isinstance(labels, os.PathLike) else None
