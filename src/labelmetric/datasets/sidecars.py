"""Where Mulan's label file lies."""

import re
from pathlib import Path


def sidecar_names(name: str) -> list[str]:
    """For scene-train.arff.gz: scene-train.xml, then scene.xml."""
    stem = re.sub(r"(\.arff)?(\.(gz|bz2|zip|rar))?$", "", name, count=1, flags=re.I)
    shared = re.sub(r"([-_](train|test|sparse))+$", "", stem, flags=re.I)
    return [f"{option}{suffix}" for option in dict.fromkeys([stem, shared]) for suffix in (".xml", ".XML")]


def xml_beside(path: Path) -> Path | None:
    return next((xml for name in sidecar_names(path.name) if (xml := path.with_name(name)).is_file()), None)
