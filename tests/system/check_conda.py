"""`--sdm conda`, with a real conda. `make test-conda` runs this."""

import shutil

import pandas as pd
import pytest
from helpers import labelmetric, write_config

WHERE = """import sys
from pathlib import Path
from labelmetric import Original
class Where(Original):
    def fit(self, X, y=None):
        Path("prefix").write_text(sys.prefix)
        return super().fit(X)
"""


@pytest.mark.skipif(not shutil.which("conda"), reason="conda is not installed")
def test_the_jobs_run_in_the_environment_that_snakemake_makes(tmp_path):
    (tmp_path / "where.py").write_text(WHERE)
    study = {"datasets": ["yeast"], "learners": ["where"], "classifiers": ["knn"]}
    write_config(
        tmp_path, run=["mine"], folds=2, studies={"mine": study}, learners={"where": {"class": "where.Where"}}
    )
    labelmetric(tmp_path, "run", "--sdm", "conda")
    assert ".snakemake/conda" in (tmp_path / "prefix").read_text()
    assert set(pd.read_csv(tmp_path / "results/mine/scores.csv").status) == {"ok"}
