"""A new method joins the stored study `field`, and no rival is fitted again."""

import pandas as pd
import pytest
from helpers import ROOT, plan, run_here

from labelmetric.cli import main

MINE = {
    "run": ["field"],
    "classifiers": {"mine": {"class": "sklearn.linear_model.RidgeClassifier", "title": "Mine"}},
    "studies": {
        "field": {
            "pairs": [["original", "mine"]],
            "focus": ["mine"],
            "protocol": "paper",
            "convention": "strict",
        }
    },
}


@pytest.mark.scenario
@pytest.mark.parametrize("datasets", [["yeast"], ["emotions", "flags"]], ids=" and ".join)
def test_a_new_method_joins_the_stored_tables(datasets, folder, real_file):
    update = {"only": datasets}
    if "yeast" not in datasets:  # it ships in the package
        first, _ = map(real_file, datasets)
        update["mirror"] = str(first.parent)
    planned = plan(MINE, update)
    assert {job.title.split()[1] for job in planned.jobs.values() if job.step == "fit"} == {"original+mine"}
    run_here(planned)

    assert main(["report", "results", str(ROOT / "reference/field"), "-o", "merged"]) == 0
    table = pd.read_csv(folder / "merged/field/tables/micro_f1.csv", index_col="Data set")
    assert len(table) == 30 and {"Mine", "ECC", "kNN-BiR", "Recommended"} <= set(table)
    assert sorted(table.index[table.Mine.str.contains("±")]) == sorted(datasets)
    assert table.Recommended.str.contains("±").all()
    assert all(0.6 < float(cell.split()[0]) < 0.8 for cell in table.Mine[datasets])
