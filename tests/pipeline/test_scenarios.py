"""Snakemake's habits, damaged files and failures, on the real workflow."""

import base64
import hashlib
import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import ROOT, fit_times, labelmetric, refitted, toy, write_config, write_csv

STUDY = {"datasets": ["a", "b"], "learners": ["original", "lm"], "classifiers": ["knn"]}
SMALL = {
    "run": ["mine"],
    "folds": 2,
    "studies": {"mine": STUDY},
    "datasets": {name: {"path": f"{name}.csv"} for name in "ab"},
}
FAULTY = """import os, signal
from pathlib import Path
import numpy as np
from sklearn.base import BaseEstimator

class Faulty(BaseEstimator):
    def __init__(self, fault=""):
        self.fault = fault
    def fit(self, X, y):
        self.is_second_fold_ = len(X) == 41
        self.is_mended_ = Path("mended").exists()
        os.chdir("data")
        return self
    def transform(self, X):
        if not (self.is_second_fold_ and len(X) == 40) or self.is_mended_:
            return X
        if self.fault == "quits":
            os._exit(0)
        if self.fault == "crashes":
            os.kill(os.getpid(), signal.SIGKILL)
        return {"nans": lambda: X * np.nan, "drops": lambda: X[1:], "raises": lambda: 1 / 0}[self.fault]()
"""


def project(folder, **config):
    for seed, name in enumerate("ab"):
        write_csv(folder / f"{name}.csv", *toy(81, seed=seed))
    write_config(folder, **SMALL | config)
    return folder


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


@pytest.mark.scenario
def test_files_by_name_damaged_files_and_a_narrowed_run(tmp_path):
    results = project(tmp_path) / "results"
    log = labelmetric(tmp_path, "run", "results/mine/pairs/b/lm/knn.csv").stderr
    assert re.search("Provided resources.*machine", log)
    assert "on one core, and up to" in log
    assert [file.parents[1] for file in fit_times(tmp_path)] == [results / "store/fits/b/lm"]
    assert not (results / "mine/scores.csv").exists()

    labelmetric(tmp_path, "run", "results/mine/tables/coverage.tex", "results/mine/figures/scores.pdf")
    assert {file.name for file in results.glob("mine/[tf]*/*")} == {"coverage.tex", "scores.pdf"}
    labelmetric(tmp_path, "run")
    scores = pd.read_csv(results / "mine/scores.csv")
    pair = scores.query("dataset == 'b' and learner == 'lm'").reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(results / "mine/pairs/b/lm/knn.csv"), pair)
    assert pd.read_csv(next(results.glob("logs/fits/a/lm/*/all.tsv")), sep="\t").s[0] > 0

    whole = {
        file: file.read_bytes() for file in [*results.glob("mine/*.csv"), *results.glob("mine/tables/*")]
    }
    report, fitted = (results / "report.html").read_bytes(), fit_times(tmp_path)
    (results / "mine/tables/coverage.md").unlink()
    for name in ("mine/scores.csv", "mine/tables/one_error.csv", "report.html"):
        (results / name).write_bytes((results / name).read_bytes()[:60])
    labelmetric(tmp_path, "run")
    assert whole == {file: file.read_bytes() for file in whole}
    assert ((results / "report.html").read_bytes(), fit_times(tmp_path)) == (report, fitted)

    deleted, truncated = sorted(results.glob("store/fits/a/*/*/*.npz"))
    deleted.unlink()
    truncated.write_bytes(truncated.read_bytes()[:300])
    spoilt, _ = sorted(results.glob("store/fits/b/*/*/*.npz"))
    content = spoilt.read_bytes()
    spoilt.write_bytes(content[:100] + bytes(20) + content[120:])
    (results / "store/scores/mine/b.key.json").unlink()
    ending = labelmetric(tmp_path, "run", check=False).stderr
    assert re.search(f"{spoilt.relative_to(tmp_path)}: .* damaged", ending)
    spoilt.unlink()
    labelmetric(tmp_path, "run")
    assert {file for file, _ in fit_times(tmp_path).items() - fitted.items()} == {deleted, truncated, spoilt}
    assert (results / "mine/scores.csv").read_bytes() == whole[results / "mine/scores.csv"]

    narrowed = labelmetric(tmp_path, "run", "--config", "only=[a]").stderr
    assert "`only` replaces the tables in results/mine by ones without 1 of their data sets" in narrowed
    assert "\nfit " not in labelmetric(tmp_path, "run").stderr
    assert (results / "mine/scores.csv").read_bytes() == whole[results / "mine/scores.csv"]


@pytest.mark.scenario
def test_one_failure_costs_only_its_own_cells(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "12345")  # a run within an allocation is a local one
    faults = ["raises", "nans", "drops", "crashes", "quits"]
    (tmp_path / "faulty.py").write_text(FAULTY)
    (tmp_path / "data/genbase").mkdir(parents=True)
    for name in ("genbase.arff", "genbase.xml"):
        (tmp_path / "data/genbase" / name).write_text("not the catalogue's file")
    (tmp_path / "broken.csv").write_text("x,l0,l1\n1,0\n")
    project(
        tmp_path,
        studies={"mine": STUDY | {"datasets": ["a", "genbase", "broken"], "learners": ["original", *faults]}},
        datasets={"a": {"path": "a.csv"}, "broken": {"path": "broken.csv"}},
        learners={fault: {"class": "faulty.Faulty", "params": {"fault": fault}} for fault in faults},
    )
    done = labelmetric(tmp_path, "run", check=False)
    ending = done.stderr[done.stderr.index("Open results/report.html") :]
    assert done.returncode == 1 and "Traceback" not in done.stderr
    for expected in (
        "could not fit raises on a, fold 1: ZeroDivisionError: division by zero (log: results/logs/fits/",
        "could not fit nans on a, fold 1: Faulty.transform gave NaN",
        "could not fit drops on a, fold 1: Faulty.transform gave shape (39, 6) for 40 rows",
        "could not fit crashes on a: signal 9 killed it",
        "could not fit quits on a: it ended its process, with the status 0",
        "could not download genbase: data/genbase/genbase.arff: has the SHA-256",
        "could not prepare broken: broken.csv",
    ):
        assert expected in ending
    scores = pd.read_csv(tmp_path / "results/mine/scores.csv")
    sound = scores[scores.status == "ok"]
    assert set(scores.status) == {"ok", "failed"} and set(sound.dataset) == {"a"}
    assert set(zip(sound.learner, sound.fold, strict=True)) == {("original", 1)} | {
        (name, 0) for name in ("original", *faults[:3])
    }
    row = pd.read_csv(tmp_path / "results/mine/tables/coverage.csv").iloc[0]
    assert (
        list(row)[2:] == ["failed"] * len(faults)
        and ">failed<" in (tmp_path / "results/report.html").read_text()
    )

    (tmp_path / "mended").touch()  # no key knows of this file
    before = fit_times(tmp_path)
    labelmetric(tmp_path, "run", "--config", "studies={mine: {datasets: [a]}}")
    assert set(pd.read_csv(tmp_path / "results/mine/scores.csv").status) == {"ok"}
    assert refitted(tmp_path, before) == set(faults)


@pytest.mark.scenario
def test_one_run_mends_all_that_a_failed_download_cost(tmp_path):
    (mirror := tmp_path / "mirror/a").mkdir(parents=True)
    good = (project(tmp_path) / "a.csv").read_bytes()
    entry = {"url": "http://127.0.0.1/a.csv", "sha256": hashlib.sha256(good).hexdigest()}
    write_config(tmp_path, **SMALL | {"only": ["a"], "mirror": "mirror", "datasets": {"a": entry, "b": {}}})
    view = "results/mine/pairs/a/lm/knn.csv"
    for content, status in ((b"cut off", "failed"), (good, "ok")):
        (mirror / "a.csv").write_bytes(content)
        assert labelmetric(tmp_path, "run", view, check=False).returncode == (status == "failed")
        assert set(pd.read_csv(tmp_path / view).status) == {status}


def test_nothing_reaches_into_snakemake():
    files = [ROOT / "Snakefile", *ROOT.glob("workflow/**/*.smk"), *ROOT.glob("src/**/*.py")]
    text = "\n".join(file.read_text() for file in files)
    assert set(re.findall(r"(?<![/`])\bworkflow\.(\w+)", text)) == {"snakefile", "main_snakefile"}
    assert re.findall(r"(?:from|import) snakemake\b.*", text) == ["from snakemake.utils import min_version"]
    (oldest,) = re.findall(r'min_version\("(.*)"\)', text)
    assert f'"snakemake>={oldest},<10"' in (ROOT / "pyproject.toml").read_text()


@pytest.mark.scenario
def test_a_skipped_method_runs_once_the_rule_is_lifted(tmp_path):
    project(tmp_path, only=["a"], learners={"lm": {"skip_from_rows": 81}})
    view = "results/mine/pairs/a/lm/knn.csv"
    labelmetric(tmp_path, "run", view)
    assert set(pd.read_csv(tmp_path / view).status) == {"skipped"}
    labelmetric(tmp_path, "run", view, "--config", "learners={lm: {skip_from_rows: 82}}")
    assert set(pd.read_csv(tmp_path / view).status) == {"ok"}


@pytest.mark.scenario
@pytest.mark.parametrize(
    ("use", "target"),
    [
        (
            'module m:\n    snakefile: "{}"\n    config: config["labelmetric"]\nuse rule * from m as lm_*',
            "lm_all",
        ),
        ('include: "{}"', "labelmetric_all"),
    ],
    ids=["module", "include"],
)
def test_another_workflow_can_use_ours(tmp_path, use, target):
    project(tmp_path)
    (tmp_path / "config.yaml").write_text(json.dumps({"samples": 3, "labelmetric": SMALL}))
    own = 'rule all:\n    input: "results/mine/pairs/a/original/knn.csv"\n    output: "copy"\n'
    own += '    shell: "cp {input} {output}"\nonsuccess:\n    print("their handler")\n'
    (tmp_path / "Snakefile").write_text(f'configfile: "config.yaml"\n{own}{use.format(ROOT / "Snakefile")}\n')
    assert "their handler" in snakemake(tmp_path).stdout
    assert set(pd.read_csv(tmp_path / "copy").status) == {"ok"}
    assert "Nothing to be done" in snakemake(tmp_path).stderr
    assert "publish_report" in snakemake(tmp_path, "--dry-run", target).stdout


@pytest.mark.scenario
def test_a_dry_run_fetches_nothing_and_leaves_another_workflows_marks(tmp_path):
    mirror = tmp_path / "mirror/a"
    mirror.mkdir(parents=True)
    shutil.move(project(tmp_path) / "a.csv", mirror)
    write_config(
        tmp_path, **SMALL | {"only": ["a"], "datasets": {"a": {"url": "http://127.0.0.1/a.csv"}, "b": {}}}
    )
    lock = tmp_path / ".snakemake/locks/0.output.lock"
    mark = tmp_path / ".snakemake/incomplete" / base64.urlsafe_b64encode(b"theirs.txt").decode()
    for file, text in ((lock, "theirs.txt\n"), (mark, "{}")):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    options = ["--default-resources", "mem_mb_per_cpu=100", "--config", "mirror=mirror"]
    jobs = labelmetric(tmp_path, "run", "--dry-run", *options).stdout
    # SLURM's plugin would send a cluster's default for each CPU in place of our estimate.
    requests = [line for line in jobs.splitlines() if "machine=" in line and "runtime=" in line]
    assert requests and all("mem_mb_per_cpu=0" in line for line in requests)
    assert lock.exists() and mark.exists()
    assert not (tmp_path / "data").exists() and not (tmp_path / "results").exists()
