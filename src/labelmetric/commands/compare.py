"""`labelmetric compare`."""

import json
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

from labelmetric.commands.options import label_choice, read_data
from labelmetric.commands.run import snakemake_command
from labelmetric.datasets.preparation import require_two_labels
from labelmetric.errors import InputError
from labelmetric.pipeline.plan import DEFAULT_NEIGHBORS
from labelmetric.settings.config import parse_config, with_defaults

LEARNERS = ("original", "commu", "lm", "nje", "bir")


def main(options: Namespace) -> int:
    data, name = read_data(options), options.file.name
    require_two_labels(options.file, data)
    shape = [*data.X.shape, len(data.label_names)]
    pairs = [
        [learner, classifier] for classifier in ("knn", "mlknn") for learner in options.learners or LEARNERS
    ]
    update = {
        "run": ["compare"],
        "only": [],
        "repeats": 1,
        "folds": options.folds,
        "datasets": {
            name: {
                "path": str(options.file),
                "labels": label_choice(options.labels),
                "scale": options.scale,
                "shape": shape,
            }
        },
        "studies": {
            "compare": {
                "title": f"Methods on {name}",
                "datasets": [name],
                "pairs": [*pairs, ["original", "recommended"]],
                "focus": ["recommended"],
            }
        },
    }
    config = parse_config(with_defaults(update))
    if shape[0] < config.folds:
        raise InputError(f"{options.file}: has {shape[0]} rows, fewer than the {config.folds} folds.")
    tuning_rows = (
        shape[0] * (config.folds - 1) // config.folds * (config.inner_folds - 1) // config.inner_folds
    )
    if tuning_rows <= DEFAULT_NEIGHBORS:
        raise InputError(
            f"{options.file}: its {shape[0]} rows leave {tuning_rows} for tuning, "
            f"too few for k = {DEFAULT_NEIGHBORS} neighbours."
        )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "compare.json")
        file.write_text(json.dumps(update), encoding="utf-8")
        return subprocess.call(
            snakemake_command(
                ["--cores", options.cores, "--configfile", str(file), "--quiet", "rules", "host"]
            )
        )
