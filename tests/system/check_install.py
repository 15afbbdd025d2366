"""Installed use, in a fresh environment with the default dependencies only. `make test-install` runs this."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from helpers import ROOT


def run(*command, folder=None):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def succeed(*command, folder=None):
    done = run(*command, folder=folder)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    succeed(sys.executable, "-m", "venv", folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_run_in_an_empty_folder_writes_nothing_into_the_install(venv, tmp_path, origin):
    pip, program, work = venv / "bin/pip", venv / "bin/labelmetric", tmp_path / "work"
    work.mkdir()
    succeed(pip, "uninstall", "--yes", "labelmetric")
    source = f"git+file://{ROOT}"
    if origin == "wheel":
        succeed(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    succeed(pip, "install", "--constraint", ROOT / "envs/requirements.txt", source)
    before = {file: file.stat().st_mtime_ns for file in venv.rglob("*")}

    if origin == "wheel":
        succeed(program, "run", folder=work)  # the main job, on the embedded yeast
    else:
        succeed(program, "init", folder=work)
        succeed(program, "run", folder=work)
    scores = pd.read_csv(work / "results" / ("commu" if origin == "wheel" else "mine") / "scores.csv")
    assert set(scores.status[scores.dataset == "yeast"]) == {"ok"}
    assert (work / "results/report.html").exists()
    assert "pip install '.[deep]'" in run(program, "run", "--config", "run=[images-cpu]", folder=work).stderr
    assert {file: file.stat().st_mtime_ns for file in venv.rglob("*")} == before
