"""Write the tables and the report of the data sets that have run, while the larger ones still do."""

import tempfile
from pathlib import Path

from labelmetric import storage
from labelmetric.pipeline.keys import KeyCheck, read_key
from labelmetric.pipeline.layout import PartialReportSpec
from labelmetric.pipeline.locations import stored_output
from labelmetric.pipeline.steps import summarise, tables
from labelmetric.report.folders import publish


def run(output: Path, sweeps: list[Path], receipts: list[Path], spec: PartialReportSpec) -> list[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        studies = {name: Path(scratch, "studies", name) for name in spec.studies}
        for name, folder in studies.items():
            own_sweeps = [path for path in sweeps if path.parents[1].name == name]
            tables.run(folder, own_sweeps, spec.studies[name])
        summarise.run(Path(scratch, "report"), list(studies.values()), receipts, spec.report)
        for name, folder in studies.items():
            if not _is_final(stored_output("tables", study=name), spec):
                publish(folder, Path("results", name))
        if not _is_final(stored_output("summarise"), spec):
            publish(Path(scratch, "report"), Path("results"))
    storage.write(output, "partial report", {})
    return []


def _is_final(made: str, spec: PartialReportSpec) -> bool:
    """With many cores, the whole tables may have overtaken these."""
    key = read_key(made)
    return bool(key and key.digest == spec.final_digests[made] and not KeyCheck().change_since(key))
