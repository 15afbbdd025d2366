"""The files in a results folder, as earlier releases wrote them."""

import re
from pathlib import Path
from typing import Any

# Before version 2 of study.json, every study ran under the papers' protocol. These keep the papers' test.
PAPERS_STUDIES = (
    *("commu", "bir", "unit-length", "bir-unit-length", "readings", "nje", "beyond", "later", "later-mlknn"),
    *("images", "images-cpu", "images-pretrained"),
)
SCORES_HEADER = b"dataset,learner,classifier,fold,measure,value,status"
REPORT_MARKS = {
    "report.html": rb'<h2 id="provenance">Provenance</h2>',
    "provenance.json": rb'^ "data_checksums": ',
}


def upgrade_description(described: dict[str, Any]) -> None:
    """Of a study.json."""
    for dataset in described["layout"].get("datasets", {}).values():
        if dataset.get("cite") == ["slashdot"]:  # a second key of this article
            dataset["cite"] = ["chains"]
    if described["format_version"] == 1:
        layout = described["layout"]
        layout |= papers_protocol(layout["name"], layout.get("protocol", {}))


def papers_protocol(study: str, protocol: dict[str, Any]) -> dict[str, Any]:
    """The fields of a layout that say so. The protocol stays empty if it is unknown."""
    return {
        "protocol": protocol and protocol | {"protocol": "paper"},
        "plain_t_test": study in PAPERS_STUDIES,
    }


def is_ours_without_ledger(folder: Path, name: str, has_listed_scores: bool) -> bool:
    """Earlier releases wrote no ledger. A report shows itself, and scores vouch for their folder."""
    if name in REPORT_MARKS:
        return bool(re.search(REPORT_MARKS[name], (folder / name).read_bytes(), re.M))
    if has_listed_scores or not (folder / "scores.csv").is_file():
        return False
    with (folder / "scores.csv").open("rb") as stream:
        return stream.readline().rstrip() == SCORES_HEADER
