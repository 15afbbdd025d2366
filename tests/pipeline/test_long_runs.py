"""What a long run gives early, and results that are handed to someone else."""

import os
import re
import shutil
import sys
import time

import pandas as pd
import psutil
import pytest
from helpers import fit_times, labelmetric, toy, write_config, write_csv

from labelmetric.pipeline.progress import progress_line
from labelmetric.pipeline.rules import Run
from labelmetric.report.study import PENDING

WAITS = """import os, time
from labelmetric import Original
from labelmetric._utils.cost import Cost

class Waits(Original):
    def fit(self, X, y):
        while X.shape[0] > 50 and not os.path.exists("go"):
            time.sleep(0.2)
        return super().fit(X, y)
    def estimate_cost(self, shape):
        return Cost(10 * shape.rows if shape.rows > 50 else 0)
"""


@pytest.mark.scenario
def test_stopping_after_the_partial_report_loses_nothing(tmp_path):
    (tmp_path / "waits.py").write_text(WAITS)
    for name, rows in (("large", 160), ("small", 40)):
        write_csv(tmp_path / f"{name}.csv", *toy(rows))
    write_config(
        tmp_path,
        run=["mine"],
        folds=2,
        partial_reports=[100],
        studies={"mine": {"datasets": ["large", "small"], "learners": ["waits"], "classifiers": ["knn"]}},
        datasets={
            name: {"path": f"{name}.csv", "shape": [rows, 6, 4]}
            for name, rows in (("large", 160), ("small", 40))
        },
        learners={"waits": {"class": "waits.Waits"}},
    )
    page, log = tmp_path / "results/report.html", tmp_path / "log"
    with log.open("w") as stream:  # on one core, so that the order of the jobs decides
        run = psutil.Popen([sys.executable, "-m", "labelmetric", "run", "-c1"], cwd=tmp_path, stderr=stream)
    try:
        deadline = time.monotonic() + 300
        while "is a partial report, without the larger" not in log.read_text():
            assert run.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
            time.sleep(0.2)
    finally:
        for process in [run, *run.children(recursive=True)]:
            process.kill()
        run.wait()
    assert "This report is partial. It was written before large had run" in page.read_text()
    scores = pd.read_csv(tmp_path / "results/mine/scores.csv")
    assert set(zip(scores.dataset, scores.status, strict=True)) == {("small", "ok"), ("large", "pending")}

    (tmp_path / "go").touch()
    fitted = fit_times(tmp_path)
    labelmetric(tmp_path, "run", "--unlock")
    labelmetric(tmp_path, "run")
    assert "partial" not in page.read_text().replace("partial_reports", "")
    assert set(pd.read_csv(tmp_path / "results/mine/scores.csv").status) == {"ok"}
    assert fitted.items() < fit_times(tmp_path).items()


def test_the_default_run_reports_after_the_small_sets_and_before_eurlex(folder, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"LABELMETRIC_OFFLINE": "0"})  # planning fetches nothing

    def left_out(config):
        run = Run(config, is_main=True)
        specs = [run.plan.jobs[output].spec for output in run.targets({}) if "/partial/" in output]
        return [
            {one.dataset for study in spec.studies.values() for one in study.cells if one.status == PENDING}
            for spec in specs
        ]

    first, second = left_out({})
    assert second == {"eurlex", "eurlex-dc", "eurlex-sm", "eurlex-dc-full", "eurlex-ed"}
    assert first - second == {"corel5k", "rcv1-subset1", "corel16k001", "delicious"}
    assert not left_out({"only": ["yeast", "arts"]})


def test_the_time_left_follows_the_pace():
    assert (
        progress_line(0.25, 600) == "labelmetric: 25% of the work is done after 10 min; about 30 min to go."
    )
    assert "to go" not in progress_line(0.01, 20)


@pytest.mark.scenario
def test_results_that_move_with_their_data_are_not_fitted_again(tmp_path):
    def project(folder, data):
        (folder / data).parent.mkdir(parents=True)
        write_csv(folder / data, *toy())
        study = {"datasets": ["a"], "learners": ["lm"], "classifiers": ["knn"]}
        datasets = {"a": {"path": str(folder / data)}}
        write_config(folder, run=["mine"], folds=2, studies={"mine": study}, datasets=datasets)
        return folder

    ours, theirs = project(tmp_path / "ours", "in/a.csv"), project(tmp_path / "theirs", "elsewhere/copy.csv")
    labelmetric(ours, "run")
    shutil.copytree(ours / "results", theirs / "results")
    shutil.rmtree(ours)
    made = [
        next(theirs.glob(f"results/store/{kind}/**/*.npz"))
        for kind in ("scores", "fits", "folds", "prepared")
    ]
    for age, file in enumerate(reversed(made)):  # a copy may date each file before its inputs
        os.utime(file, (time.time() - 10 * age,) * 2)
    log = labelmetric(theirs, "run").stderr
    assert "summarise" in log and not re.search("^(prepare|split|fit|classify) ", log, re.M)
