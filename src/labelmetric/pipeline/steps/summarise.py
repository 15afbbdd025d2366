"""Write the HTML report and the provenance."""

import json
import platform
from datetime import UTC, datetime
from pathlib import Path

from labelmetric import __version__, storage
from labelmetric._utils.digests import NUMERICAL_LIBRARIES, PACKAGE, digest, library_versions
from labelmetric._utils.files import sha256, write_text
from labelmetric._utils.notes import read_note
from labelmetric.pipeline.specs import ReportSpec
from labelmetric.report.folders import manifest, seal
from labelmetric.report.html import render_report


def run(output: Path, studies: list[Path], receipts: list[Path], spec: ReportSpec) -> None:
    sections = [manifest(folder)["about"] | {"folder": folder} for folder in studies]
    received = [storage.read(path, "sources") for path in receipts if not read_note(path)]
    checksums = {receipt["dataset"]: receipt["checksums"] for receipt in received}
    provenance = {
        "format_version": 1,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "labelmetric": __version__,
        "code_digest": digest([sha256(file) for file in sorted(PACKAGE.rglob("*.py"))]),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "libraries": library_versions(*NUMERICAL_LIBRARIES, "pandas", "matplotlib", "snakemake"),
        "data_checksums": checksums,
        "unavailable": [name for name in spec.datasets if name not in checksums],
        "config": spec.config,
    }
    write_text(output / "provenance.json", json.dumps(provenance, indent=1) + "\n")
    write_text(output / "report.html", render_report(sections, provenance, output))
    seal(output, {"summary": [line for section in sections for line in section["summary"]]})
