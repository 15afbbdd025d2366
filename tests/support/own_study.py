"""A small study with a learner and a measure of the user's own."""

import shutil
from contextlib import chdir

from helpers import plan, run_here, toy, write_csv

from labelmetric.cli import main

OWN_CODE = """import numpy as np
import yaml
from sklearn.preprocessing import StandardScaler

class Scaled(StandardScaler):
    pass

def size(Y, scores, predicted):
    return float(np.mean(predicted))
"""
WHOLE = {
    "run": ["mine"],
    "folds": 3,
    "datasets": {"a": {"path": "a.csv"}, "=b": {"path": "b.csv"}},
    "learners": {"scaled": {"class": "own.Scaled", "cite": "@misc{mine, title = {Mine}}"}},
    "measures": {"size": {"function": "own.size", "higher_is_better": False}},
    "studies": {
        "mine": {
            "datasets": ["a", "=b"],
            "learners": ["original", "cosine", "scaled"],
            "classifiers": ["mlknn"],
            "measures": ["size"],
            "paper": "cells.csv",
        }
    },
}


def run_in(folder, *updates, seed=0, own_code=OWN_CODE):
    """The workflow's jobs, in this process. Only results/ is left."""
    folder.mkdir(exist_ok=True)
    write_csv(folder / "a.csv", *toy(45, seed=seed))
    write_csv(folder / "b.csv", *toy(45, seed=1))
    (folder / "own.py").write_text(own_code)
    (folder / "cells.csv").write_text("dataset,learner,classifier,measure,mean\na,original,mlknn,size,0.9")
    with chdir(folder):
        run_here(plan(WHOLE, *updates))
    shutil.rmtree(folder / "results/store")
    for file in folder.glob("*.*"):
        file.unlink()
    return folder / "results"


def report(*arguments):
    return main(["report", *map(str, arguments)])
