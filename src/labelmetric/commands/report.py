"""`labelmetric report`."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from labelmetric.commands._earlier_folders import earlier_results, read_provenance
from labelmetric.errors import InputError
from labelmetric.report._merging import merged
from labelmetric.report._stored import DESCRIPTION, load, study_folders
from labelmetric.report.folders import publish
from labelmetric.report.html import write_report
from labelmetric.report.study import Results
from labelmetric.report.study_folder import write_study
from labelmetric.settings.config import with_defaults


def read_studies(folders: list[Path]) -> dict[str, Results]:
    """By name, the user's own first and then the built-in ones in their order. Namesakes are merged."""
    by_name: dict[str, dict[Path, Results]] = {}
    for folder in folders:
        results = load(folder) if (folder / DESCRIPTION).is_file() else earlier_results(folder)
        by_name.setdefault(results.layout.name, {})[folder] = results
    built_in = list(with_defaults(own_file=False)["studies"])
    own = [name for name in by_name if name not in built_in]
    return {name: merged(by_name[name]) for name in (*own, *built_in) if name in by_name}


def main(options: Namespace) -> int:
    output: Path = options.output
    named = [study for folder in options.folders for study in study_folders(folder)]
    folders = list({folder.resolve(): folder for folder in named}.values())  # each once
    parents = {folder.resolve().parent for folder in folders}
    if output.resolve() in parents or (output / "store").is_dir():
        raise InputError(
            f"{output}: holds the results of a run, which the report would replace; choose another -o."
        )
    studies = read_studies(folders)
    provenance = read_provenance(*parents) if len(parents) == 1 else {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, results in studies.items():
            write_study(results, Path(scratch, name))
        summary = write_report([Path(scratch, name) for name in studies], provenance, output / "report.html")
        for name in studies:
            publish(Path(scratch, name), output / name)
    (output / "provenance.json").unlink(missing_ok=True)
    if provenance:
        shutil.copyfile(parents.pop() / "provenance.json", output / "provenance.json")
    print(*summary, f"Open {output / 'report.html'}; the tables are in {output}/<study>/tables/.", sep="\n")
    return 0
