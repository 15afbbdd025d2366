"""`labelmetric export`."""

import re
import tempfile
from argparse import Namespace
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labelmetric._utils.escaping import write_csv
from labelmetric.commands.plan import settings
from labelmetric.datasets.writers import WRITERS, Side
from labelmetric.errors import InputError
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.folds import NEVER_TESTED
from labelmetric.pipeline.data_jobs import DataJobs
from labelmetric.pipeline.locations import slug
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.plan import Plan
from labelmetric.report.folders import Destination, publish, seal
from labelmetric.settings.config import parse_config, with_defaults
from labelmetric.settings.schema import Study


def _experiment(data: DataJobs) -> Experiment:
    """By the workflow's own steps, and so with its folds, but outside its store."""
    with tempfile.TemporaryDirectory() as folder:

        @cache
        def make(path: str) -> str:
            job = data.jobs[path]
            inputs = {
                name: make(paths) if isinstance(paths, str) else list(map(make, paths))
                for name, paths in job.inputs.items()
            }
            made = Path(folder, path)
            replace(job, inputs=inputs, output=str(made)).run_here()
            if note := read_note(made):
                raise InputError(note.causes[0])
            return str(made)

        return Experiment(make(data.inputs["data"]), make(data.inputs["folds"]))


def _fold_table(experiment: Experiment) -> pd.DataFrame:
    """Each row, by its number in the file, with each fold that tests it."""
    folds, rows = experiment.tested.nonzero()
    untested = np.flatnonzero(~experiment.tested.any(axis=0))
    table = {
        "row": experiment.row_numbers[np.concatenate([rows, untested])],
        "fold": np.concatenate([folds, np.full(len(untested), NEVER_TESTED)]).astype(int),
    }
    return pd.DataFrame(table).sort_values(["row", "fold"])


def _write_folds(
    experiment: Experiment, preprocessing: dict[str, Any], folder: Path, file_format: str
) -> int | None:
    """Return the most terms that its text may have, if it has text."""
    write_csv(_fold_table(experiment), folder / "folds.csv")
    X, Y = experiment.rows.X, experiment.rows.Y
    for fold in range(experiment.n_folds):
        preprocessor = experiment.preprocessor(fold, preprocessing)
        sides = {
            side: Side(experiment.row_numbers[rows], preprocessor.transform(X[rows]), Y[rows])
            for side, rows in zip(("train", "test"), experiment.indices(fold), strict=True)
        }
        features = preprocessor.feature_names(experiment.data["feature_names"])
        WRITERS[file_format](folder / f"fold-{fold}", sides, features, experiment.data["label_names"])
    return preprocessor.most_terms if experiment.data["text"] else None


def _export(data: DataJobs, study: Study, folder: Path, file_format: str) -> None:
    experiment = _experiment(data)
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        most_terms = _write_folds(experiment, data.preprocessing_in(study), made, file_format)
        seal(made)
        publish(made, folder, keeps=lambda name: not _is_of_format(name, file_format))
    print(f"Wrote {folder}: {experiment.n_folds} folds of {experiment.tested.shape[1]} rows.")
    if most_terms:
        print(
            f"Its text has at most {most_terms:,} terms, and some built-in methods "
            "take more. The data set's max_features caps them all."
        )


def _is_of_format(name: str, file_format: str) -> bool:
    """Whether an export in this format may write a file of this name."""
    folds = rf"folds\.csv|fold-\d+(-train|-test)?\.{file_format}"
    return bool(re.fullmatch(folds, name)) or (name, file_format) == ("labels.xml", "arff")


def main(options: Namespace) -> int:
    plan = Plan(parse_config(with_defaults(*settings(options), {"run": [options.study]})))
    folders = {}
    for name, data in plan.datasets.items():
        if data.source.unavailable or data.entry.images:
            print(f"{name} is left out: {data.source.unavailable or 'images cannot be exported'}")
        else:
            folder = folders[name] = options.folder / slug(name)
            present = [path.name for path in folder.glob("*") if _is_of_format(path.name, options.format)]
            Destination(folder).require_room(["folds.csv", *present])
    for name, folder in folders.items():
        _export(plan.datasets[name], plan.config.studies[options.study], folder, options.format)
    return 0
