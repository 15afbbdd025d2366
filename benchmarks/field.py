"""One fold of each set of the study `field`, beside an earlier release: each method's time and scores.

BENCH_ONLY narrows it to some data sets.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.common import absolute_mirror, earlier_release, random_folds, report
from labelmetric.settings.config import parse_config, with_defaults


def run_one_fold(folder: Path, env: Mapping[str, str]) -> None:
    config = parse_config(with_defaults({"run": ["field"]}))
    study = config.studies["field"]
    names, datasets = os.environ.get("BENCH_ONLY", "").split() or study.datasets, {}
    for name in names:
        is_tested = random_folds(config.datasets[name].shape[0], 5, 0) == 0
        folds = pd.DataFrame({"row": range(1, len(is_tested) + 1), "fold": is_tested - 1})
        folds.to_csv(folder / f"{name}.csv", index=False)
        datasets[name] = {"folds": f"{name}.csv"}
    (folder / "one.yaml").write_text(yaml.dump({"run": ["field"], "only": names, "datasets": datasets}))
    command = [sys.executable, "-m", "labelmetric", "run", "-c", "1", "--configfile", "one.yaml"]
    with (folder / "log").open("w") as log:
        subprocess.run(command, check=True, stdout=log, stderr=log, cwd=folder, env=env)


def seconds(folder: Path) -> pd.Series:
    fits = pd.read_csv(folder / "results/field/fits.csv")
    fits["method"] = fits.learner.where(fits.learner != "original", fits.classifier)
    return fits.set_index(["method", "dataset"]).filter(like="_seconds").sum(axis=1)


def compare(ours: Path, theirs: Path, release: str) -> None:
    new, old = seconds(ours), seconds(theirs)
    for method, before in old.groupby("method"):
        added = new[method].sum() - new[before.index].sum()
        report(f"{method}, and {added:.0f} s on further sets", new[before.index].sum(), release, before.sum())
    report("All", new.sum(), release, old.sum())
    cell = ["classifier", "measure", "dataset", "learner"]
    now, then = (
        pd.read_csv(one / "results/field/scores.csv", index_col=cell).value for one in (ours, theirs)
    )
    gaps = (now - then).dropna().groupby(cell[:2]).agg(["mean", "min", "max"]).unstack()
    print(gaps.swaplevel(axis=1)[["average_precision", "micro_f1"]].round(3).to_string())


def main() -> None:
    absolute_mirror()
    with tempfile.TemporaryDirectory() as scratch, earlier_release() as (release, earlier):
        folders = [Path(scratch, name) for name in ("ours", "theirs")]
        for folder, env in zip(folders, (os.environ, earlier), strict=True):
            folder.mkdir()
            run_one_fold(folder, env)
        compare(*folders, release)
