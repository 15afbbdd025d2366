"""The workflow on a real SLURM. `make test-slurm` starts one and runs this."""

import re
import subprocess
import sys
import time

import pandas as pd
from helpers import labelmetric, write_config

ON_SLURM = [
    "run",
    "--profile",
    "workflow/profiles/slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
]
METHODS = '''
import os, time
from pathlib import Path
from sklearn.preprocessing import StandardScaler

class Stalls(StandardScaler):
    """Waits to be cancelled the first time that it runs on SLURM."""
    def fit(self, X, y=None):
        if "SLURM_JOB_ID" in os.environ:
            with open("attempts", "a") as attempts:
                print(os.environ["SLURM_JOB_ID"], file=attempts)
            if len(Path("attempts").read_text().splitlines()) == 1:
                time.sleep(600)
        return super().fit(X)

class Fails(StandardScaler):
    def fit(self, X, y=None):
        raise ValueError("no luck today")
'''


def project(folder, *learners):
    folder.mkdir(exist_ok=True)
    (folder / "methods.py").write_text(METHODS)
    own = {"stalls": {"class": "methods.Stalls"}, "fails": {"class": "methods.Fails"}}
    study = {"datasets": ["yeast"], "learners": learners, "classifiers": ["mlknn"]}
    write_config(folder, run=["mine"], folds=3, learners=own, studies={"mine": study})
    return folder


def requested_megabytes(job):
    about = subprocess.check_output(["scontrol", "show", "job", job], text=True)
    return int(re.search(r"MinMemoryNode=(\d+)M", about)[1])


def test_a_cancelled_job_is_retried_with_more_memory_and_the_scores_equal_the_local_ones(tmp_path):
    local, cluster = (project(tmp_path / name, "commu", "stalls") for name in ("local", "cluster"))
    attempts, log = cluster / "attempts", tmp_path / "log"
    with log.open("w") as output:
        run = subprocess.Popen(
            [sys.executable, "-m", "labelmetric", *ON_SLURM], cwd=cluster, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 600
        while not (attempts.exists() and attempts.read_text()):
            assert run.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        subprocess.run(["scancel", attempts.read_text().split()[0]], check=True)
        labelmetric(local, "run", "--cores", "1")
        assert run.wait(900) == 0, log.read_text()
    finally:
        run.kill()

    first, second = map(requested_megabytes, attempts.read_text().split()[:2])
    assert second == 2 * first
    assert "localrule download" in log.read_text()
    scores = [pd.read_csv(folder / "results/mine/scores.csv") for folder in (local, cluster)]
    pd.testing.assert_frame_equal(*scores, check_exact=True)


def test_a_failing_job_is_reported(tmp_path):
    done = labelmetric(project(tmp_path, "fails"), *ON_SLURM, "--retries", "0", check=False)
    assert done.returncode != 0
    assert "could not fit fails on yeast, fold 0: ValueError: no luck today" in done.stderr
    assert set(pd.read_csv(tmp_path / "results/mine/scores.csv").status) == {"failed"}
    (log,) = tmp_path.glob("results/logs/fits/yeast/fails-*/*.log")
    assert str(log.relative_to(tmp_path)) in done.stderr
    assert "no luck today" in log.read_text()


def test_the_wrapper_refuses_an_existing_configuration():
    done = subprocess.run(
        [__file__.replace("check_slurm.py", "with-slurm.sh"), "true"], capture_output=True, text=True
    )
    assert (done.returncode, "will not touch it" in done.stderr) == (1, True)
    assert subprocess.run(["sinfo"], capture_output=True).returncode == 0
