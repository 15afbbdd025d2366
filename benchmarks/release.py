"""This version against the first release: LM and BiR on a fold of delicious, and the default run.

BENCH_ONLY narrows the run to some data sets; set it empty for the whole run. It needs the git history.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import absolute_mirror, catalogue_files, report
from benchmarks.workflow import run_workflow

RELEASE = "c0b3c4b"
ROOT = Path(__file__).parents[1]
FIT = """
import json, sys, time, numpy as np, labelmetric as lm
from sklearn.pipeline import make_pipeline
data, name = lm.load(sys.argv[1]), sys.argv[2]
test = np.random.default_rng(0).permutation(len(data.Y)) % 10 == 0
# Without early stopping, whose epoch is a matter of chance, both versions do the same work.
make = lambda **short: lm.LM(**short) if name == "LM" else lm.BiR(random_state=0, patience=100, **short)
make(**{"max_iter" if name == "LM" else "max_epochs": 2}).fit(data.X[:2000], data.Y[:2000])  # compiles
started = time.process_time()
learner = make().fit(data.X[~test], data.targets[~test])
seconds = time.process_time() - started
train, query = learner.transform(data.X[~test]), learner.transform(data.X[test])
knn = lm.KNN(weights="distance").fit(train, data.targets[~test])
measures = lm.evaluate(data.Y[test], knn.predict_proba(query), knn.predict(query))
print(json.dumps([seconds, measures["micro_f1"]]))
"""


def main() -> None:
    delicious = str(catalogue_files("delicious")[0].resolve())
    absolute_mirror()
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", old], input=archive, check=True)
        versions = [os.environ | {"PYTHONPATH": f"{root}/src"} for root in (ROOT, old)]
        for name in ("LM", "BiR"):
            (ours, score), (theirs, old_score) = (
                json.loads(subprocess.check_output([sys.executable, "-c", FIT, delicious, name], env=version))
                for version in versions
            )
            report(f"{name} on delicious, micro-F1 {score:.4f}", ours, f"{RELEASE}, {old_score:.4f}", theirs)
        if (only := os.environ.get("BENCH_ONLY", "health scene")) != "none":
            ours, theirs = (run_workflow(2, only.split(), version)[1] for version in versions)
            report("The default run, CPU time", ours, RELEASE, theirs)
