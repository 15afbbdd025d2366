"""Copy what was made in the store to its fixed name."""

from pathlib import Path

from labelmetric.report.folders import publish


def run(output: list[Path], made: Path, part: str = "") -> None:
    publish(made, output[0].parents[part.count("/")], part)
