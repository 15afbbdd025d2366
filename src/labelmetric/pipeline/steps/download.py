"""Put a data set's files in place, and record their checksums."""

import json
from pathlib import Path
from typing import Any

from labelmetric.datasets.sources import Fetcher, RemoteFile
from labelmetric.files import write_text
from labelmetric.pipeline.locations import DATA_DIR


def run(
    output: Path, checksums: dict[str, str], remote: list[dict[str, Any]], mirror: str | None, offline: bool
) -> None:
    fetcher = Fetcher(DATA_DIR, mirror, offline)
    for file in remote:
        fetcher.fetch(RemoteFile(**file))
    write_text(output, json.dumps({"format_version": 1, "checksums": checksums}, indent=1))
