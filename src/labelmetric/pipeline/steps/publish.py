"""Copy what was made in the store to its place in results/."""

from pathlib import Path

from labelmetric._utils.files import sha256
from labelmetric.errors import InputError
from labelmetric.pipeline.specs import PublishSpec
from labelmetric.report.folders import made_files, publish


def run(made: Path, spec: PublishSpec) -> list[Path]:
    files = made_files(made, spec.part)
    for name, expected in files.items():
        if not (made / name).is_file() or sha256(made / name) != expected:
            raise InputError(f"{made / name}: is damaged; delete {made}, and the next run makes it again.")
    publish(made, Path(spec.folder), spec.part)
    return [Path(spec.folder, name) for name in files]
