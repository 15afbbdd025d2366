"""Put a data set's files in place, and record their checksums."""

from pathlib import Path

from labelmetric import storage
from labelmetric._utils.files import checksum
from labelmetric.datasets.sources.fetching import Fetcher, Unavailable
from labelmetric.pipeline.availability import DownloadSpec, Sources, advice, remote_files
from labelmetric.pipeline.locations import DATA_DIR, EMBEDDED, real_path
from labelmetric.pipeline.notes import Note, write_note


def run(output: Path, spec: DownloadSpec, sources: Sources) -> list[Path]:
    fetcher, labels = Fetcher(DATA_DIR, sources.mirror, sources.offline), None
    try:
        for file in remote_files(sources):
            fetcher.fetch(file)
        checksums = spec.files | {str(path): checksum(path) for path in map(fetcher.place, sources.remote)}
    except Unavailable as error:
        if not spec.embedded:
            why = f"{spec.dataset} is unavailable: {advice(error, sources)}"
            write_note(output, Note("failed" if sources.required else "unavailable", [why]))
            return []
        path, labels = EMBEDDED + spec.embedded.file, spec.embedded.labels
        checksums = {path: checksum(real_path(path))}
    storage.write(output, "sources", {"dataset": spec.dataset, "checksums": checksums, "labels": labels})
    return []
