"""The workflow on a real SLURM. `make test-slurm` starts one and runs this."""

import re
import subprocess
from collections import Counter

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
from sklearn.preprocessing import StandardScaler

class Greedy(StandardScaler):
    """On SLURM it takes more memory than its first request, and less than its second."""
    def fit(self, X, y=None):
        if "SLURM_JOB_ID" in os.environ:
            with open("attempts", "a") as attempts:
                print(os.environ["SLURM_JOB_ID"], file=attempts)
            taken = b"x" * (900 * 2**20)
            time.sleep(4)
        return super().fit(X)

class Fails(StandardScaler):
    def fit(self, X, y=None):
        raise ValueError("no luck today")
'''


def project(folder, *learners):
    folder.mkdir(exist_ok=True)
    (folder / "methods.py").write_text(METHODS)
    own = {"greedy": {"class": "methods.Greedy"}, "fails": {"class": "methods.Fails"}}
    study = {"datasets": ["yeast"], "learners": learners, "classifiers": ["mlknn"]}
    write_config(folder, run=["mine"], folds=3, learners=own, studies={"mine": study})
    return folder


def requested_megabytes(job):
    about = subprocess.check_output(["scontrol", "show", "job", job], text=True)
    return int(re.search(r"MinMemoryNode=(\d+)M", about)[1])


def states(folder):
    """Of the jobs that were submitted from there."""
    listing = subprocess.check_output(["squeue", "--noheader", "--states=all", "--format=%T %Z"], text=True)
    return Counter(line.split()[0] for line in listing.splitlines() if line.endswith(str(folder)))


def test_only_a_greedy_job_is_killed_and_with_more_memory_the_scores_equal_the_local_ones(tmp_path):
    local, cluster = (project(tmp_path / name, "commu", "greedy") for name in ("local", "cluster"))
    labelmetric(local, "run")
    labelmetric(cluster, *ON_SLURM, "--default-resources", "mem_mb_per_cpu=100")
    first, second = map(requested_megabytes, dict.fromkeys((cluster / "attempts").read_text().split()))
    assert second == 2 * first
    assert states(cluster).total() - states(cluster)["COMPLETED"] == 1
    scores = [pd.read_csv(folder / "results/mine/scores.csv") for folder in (local, cluster)]
    pd.testing.assert_frame_equal(*scores, check_exact=True)


def test_no_job_on_delicious_is_killed(tmp_path, real_file):
    """With the methods of the study `bir`, each cut short, since their memory peaks in the first step."""
    learners = {"lm": {"params": {"max_iter": 2}}, "bir": {"params": {"max_epochs": 1}}}
    mirror = str(real_file("delicious").parent)
    write_config(tmp_path, run=["bir"], only=["delicious"], mirror=mirror, learners=learners)
    labelmetric(tmp_path, *ON_SLURM)
    assert set(states(tmp_path)) == {"COMPLETED"}
    assert set(pd.read_csv(tmp_path / "results/bir/scores.csv").status) == {"ok", "skipped"}


def test_a_failing_job_is_reported(tmp_path):
    done = labelmetric(project(tmp_path, "fails"), *ON_SLURM, "--retries", "0", check=False)
    assert done.returncode != 0
    assert "could not fit fails on yeast, fold 0: ValueError: no luck today" in done.stderr
    assert set(pd.read_csv(tmp_path / "results/mine/scores.csv").status) == {"failed"}
    (log,) = tmp_path.glob("results/logs/fits/yeast/fails/*/*.log")
    assert str(log.relative_to(tmp_path)) in done.stderr
    assert "no luck today" in log.read_text()


def test_the_wrapper_refuses_an_existing_configuration():
    done = subprocess.run(
        [__file__.replace("check_slurm.py", "with-slurm.sh"), "true"], capture_output=True, text=True
    )
    assert (done.returncode, "will not touch it" in done.stderr) == (1, True)
    assert subprocess.run(["sinfo"], capture_output=True).returncode == 0
