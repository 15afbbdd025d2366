"""Write the HTML report and the provenance."""

from pathlib import Path

from labelmetric import storage
from labelmetric._utils.privacy import shareable
from labelmetric.pipeline._provenance import of_all
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.specs import ReportSpec
from labelmetric.report.folders import manifest, seal
from labelmetric.report.html import write_report


def run(output: Path, studies: list[Path], receipts: list[Path], spec: ReportSpec) -> None:
    received = [storage.read(path, "sources") for path in receipts if not read_note(path)]
    checksums = {receipt["dataset"]: receipt["checksums"] for receipt in received}
    provenance = {
        "format_version": 1,
        **of_all([one for folder in studies for one in manifest(folder)["about"]["runs"]]),
        "data_checksums": checksums,
        "unavailable": [name for name in spec.datasets if name not in checksums],
        "config": spec.config,
    }
    seal(output, {"summary": write_report(studies, shareable(provenance), output)})
