"""Write the HTML report and the provenance."""

import json
import platform
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from labelmetric import __version__
from labelmetric.files import sha256, write_text
from labelmetric.pipeline.digests import NUMERICAL_LIBRARIES, PACKAGE, digest, library_versions
from labelmetric.pipeline.stamps import forget_other_stamps
from labelmetric.report.html import render_report

RESULTS = Path("results")


def run(
    output: Path,
    studies: dict[str, str],
    config: dict[str, Any],
    checksums: dict[str, Any],
    unavailable: list[str],
) -> None:
    forget_other_stamps(output)
    sections = [json.loads(Path(stamp).read_text(encoding="utf-8")) for stamp in studies.values()]
    provenance = {
        "format_version": 1,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "labelmetric": __version__,
        "code_digest": digest([sha256(file) for file in sorted(PACKAGE.rglob("*.py"))]),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "libraries": library_versions(*NUMERICAL_LIBRARIES, "pandas", "matplotlib", "snakemake"),
        "data_checksums": checksums,
        "unavailable": unavailable,
        "config": config,
    }
    write_text(RESULTS / "provenance.json", json.dumps(provenance, indent=1) + "\n")
    write_text(RESULTS / "report.html", render_report(sections, provenance, RESULTS))
    write_text(
        output,
        json.dumps(
            {"format_version": 1, "summary": [line for section in sections for line in section["summary"]]}
        ),
    )
