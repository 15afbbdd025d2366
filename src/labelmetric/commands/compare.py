"""`labelmetric compare`."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from argparse import Namespace
from itertools import count
from pathlib import Path
from typing import Any

from labelmetric._utils.files import sha256
from labelmetric.commands.options import label_choice, load_options, read_data
from labelmetric.commands.run import snakemake_command
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.grouping import Grouping
from labelmetric.datasets.preparation import require_two_labels
from labelmetric.datasets.schema.options import names
from labelmetric.errors import InputError
from labelmetric.evaluation.folds import drawn_folds
from labelmetric.features.mixed import FEW_TERMS
from labelmetric.pipeline.fit_jobs import DEFAULT_NEIGHBORS, votes
from labelmetric.report import _stored
from labelmetric.report.standing import BASELINE, in_words, standing
from labelmetric.settings.config import parse_config, validated, with_defaults
from labelmetric.settings.schema import Config

LEARNERS = ("original", "cosine", "commu", "lm", "nje", "bir")
CLASSIFIERS = ("knn", "mlknn", "recommended", "logistic", "extra-trees")
CHOSEN_BY = "micro_f1"
SCORES = Path("results/compare/scores.csv")
EARLIER = Path("results/earlier")
QUIET = ["--quiet", "rules", "progress", "host"]


def _pairs(options: Namespace) -> list[list[str]]:
    """A classifier that votes follows every learner. The others follow named ones only if none votes."""
    known, classifiers = validated(with_defaults()).classifiers, options.classifiers or CLASSIFIERS
    voters = [name for name in classifiers if name in known and votes(known[name])]
    pairs = []
    for name in classifiers:
        follows_learners = name in voters or (options.learners and not voters)
        learners = (options.learners or LEARNERS) if follows_learners else ["original"]
        pairs += [[learner, name] for learner in learners]
    return pairs if options.no_baseline else [*pairs, list(BASELINE)]


def _config_update(options: Namespace, data: Dataset) -> dict[str, Any]:
    """The file as a data set, and a study of it."""
    name, pairs = options.file.name, _pairs(options)
    n_rows, n_features = data.X.shape
    if data.text:
        n_features += FEW_TERMS
    dataset = {
        "path": str(options.file),
        "labels": label_choice(options.labels),
        "scale": options.scale,
        "shape": [n_rows, n_features, len(data.label_names)],
        "encoder": options.encoder,
    }
    study = {
        "title": f"Methods on {name}",
        "datasets": [name],
        "pairs": pairs,
        "protocol": options.protocol,
        "focus": ["recommended"] if ["original", "recommended"] in pairs else [],
    }
    return {
        "run": ["compare"],
        "only": [],
        "repeats": 1,
        "folds": options.folds,
        "datasets": {name: dataset | load_options(options)},
        "studies": {"compare": study},
    }


def _require_enough_rows(file: Path, n_rows: int, config: Config) -> None:
    if n_rows < config.folds:
        raise InputError(f"{file}: has {n_rows} rows, fewer than the {config.folds} folds.")
    training_rows = n_rows * (config.folds - 1) // config.folds
    tuning_rows = training_rows * (config.inner_folds - 1) // config.inner_folds
    if tuning_rows <= DEFAULT_NEIGHBORS:
        raise InputError(
            f"{file}: its {n_rows} rows leave {tuning_rows} for tuning, "
            f"too few for k = {DEFAULT_NEIGHBORS} neighbours."
        )


def _require_a_split(file: Path, data: Dataset, config: Config) -> None:
    grouping = Grouping.of(data, config.protocol_of(config.studies["compare"]).links_rows)
    try:
        drawn_folds(data.targets, grouping, config.folds, stratify=config.stratify)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _keep_earlier_results() -> Path | None:
    """Copy the last comparison's folder to a new one, if there is one."""
    if not SCORES.is_file():
        return None
    kept = next(folder for number in count(1) if not (folder := EARLIER / f"compare-{number}").exists())
    try:
        shutil.copytree(SCORES.parent, kept)
    except OSError as error:
        shutil.rmtree(kept, ignore_errors=True)
        raise InputError(f"{kept}: cannot keep the earlier results there; is the disk full?") from error
    return kept


def _fit_command(options: Namespace, learner: str, classifier: str) -> str:
    words = ["labelmetric", "fit", str(options.file)]
    if options.labels:
        words += ["--labels", *options.labels]
    preparation = {"encoder": options.encoder, "scale": options.scale, "protocol": options.protocol}
    for key, value in (load_options(options) | preparation).items():
        if key == "header":
            words += ["--header"] if value is True else ["--no-header", *(value or ())]
        elif value:
            words += [f"--{key.replace('_', '-')}", *names(value)]
    if learner != "original":
        words += ["--learner", learner]
    words += ["--classifier", classifier]
    return shlex.join([*words, "-o", f"{options.file.name.partition('.')[0]}.model"])


def _conclude(options: Namespace) -> None:
    """Rank the pairs that failed on no fold, and say how to fit the best."""
    results = _stored.load(SCORES.parent)
    scores, dataset = results.scores, options.file.name
    pair = ["learner", "classifier"]
    never_failed = scores.groupby(pair).status.transform(lambda status: (status != "failed").all())
    means = scores[never_failed].pivot_table("value", pair, "measure")
    if CHOSEN_BY not in means:
        return
    shown = means[[CHOSEN_BY, "macro_f1", "average_precision"]]
    ranked = shown.sort_values(CHOSEN_BY, ascending=False, kind="stable")
    print("", ranked.reset_index().to_string(index=False, float_format="%.3f"), sep="\n")
    print("", in_words(results, dataset, CHOSEN_BY), sep="\n")
    found = standing(results, dataset, CHOSEN_BY)
    if found and found.winner:
        print(
            f"Expect a micro-F1 of {found.mean_of_choice:.3f}, which allows for the luck of picking the best."
        )
        print(f"To fit the method with the best mean micro-F1:\n{_fit_command(options, *found.winner)}")
    elif found:
        print("Few rows or few --folds can hide a real lead. --no-baseline names the best mean all the same.")


def main(options: Namespace) -> int:
    if not re.fullmatch(r"all|[1-9]\d*", options.cores):
        raise InputError(f"--cores must be a number from 1, or all, not {options.cores!r}.")
    data = read_data(options)
    require_two_labels(options.file, data)
    update = _config_update(options, data)
    config = parse_config(with_defaults(update))
    _require_enough_rows(options.file, data.X.shape[0], config)
    _require_a_split(options.file, data, config)
    kept = _keep_earlier_results()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "compare.json")
        file.write_text(json.dumps(update), encoding="utf-8")
        started = time.time()
        status = subprocess.call(snakemake_command([*QUIET, "-c", options.cores, "--configfile", str(file)]))
    if kept and SCORES.is_file() and sha256(SCORES) == sha256(kept / SCORES.name):
        shutil.rmtree(kept)  # the copy that we just made, of results that are still there
    elif kept:
        print(f"The results that this replaces are kept in {kept}.")
    # A run in which only some methods failed has written its scores too.
    if SCORES.is_file() and (status == 0 or SCORES.stat().st_mtime >= started):
        _conclude(options)
    return status
