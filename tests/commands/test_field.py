"""A new method joins a stored study, and no rival is fitted again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, compiled, labelmetric, needs, plan, run_here, toy, write_csv
from pandas.testing import assert_frame_equal

from labelmetric.cli import main
from labelmetric.errors import InputError

DATASETS = {name: {"path": f"{name}.csv"} for name in "abcde"}
STORED = {
    "run": ["theirs"],
    "seed": 7,
    "repeats": 2,
    "datasets": DATASETS,
    "studies": {
        "theirs": {
            "datasets": list("abcde"),
            "pairs": [["cosine", "knn"], ["original", "plst"]],
            "params": {"knn": {"n_neighbors": 3}},
            "measures": ["micro_f1"],
            "folds": 2,
            "scale": "standard",
            "convention": "sklearn",
            "decision": "learned",
        }
    },
}


def mine(**study):
    """Its learner is cosine under another name."""
    return {
        "run": ["mine"],
        "datasets": DATASETS,
        "learners": {"twin": {"class": "labelmetric.Cosine"}},
        "studies": {"mine": {"reuse": "theirs", "datasets": ["d", "a"], "learners": ["twin"]} | study},
    }


@pytest.fixture(scope="module")
def stored_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for seed, name in enumerate(DATASETS):
            write_csv(folder / f"{name}.csv", *toy(50, seed=seed))
        run_here(plan(STORED))
    (folder / "results/theirs").rename(folder / "theirs")
    shutil.rmtree(folder / "results")
    return folder


@pytest.fixture
def stored(stored_run, folder):
    shutil.copytree(stored_run, folder, dirs_exist_ok=True)
    return folder


def test_a_study_takes_the_folds_protocol_and_scores_of_the_one_that_it_reuses(stored):
    planned = plan(mine())
    assert {job.title.split()[1] for job in planned.jobs.values() if job.step == "fit"} == {"twin+knn"}
    run_here(planned)

    scores = pd.read_csv("results/mine/scores.csv").set_index(["learner", "dataset", "fold", "measure"])
    assert_frame_equal(scores.loc["twin"], scores.loc["cosine"])
    ranks = pd.read_csv("results/mine/tables/ranks.csv").iloc[0]
    assert ranks["Data sets"] == 2 and ranks["kNN-twin"] == ranks["kNN-Cosine"]
    tested = list(pd.read_csv("results/mine/tables/significance.csv"))[1:]
    assert tested == ["kNN-twin vs kNN-Cosine", "kNN-twin vs PLST"]
    assert Path("results/mine/figures/bonferroni_dunn_micro_f1.pdf").exists()


def test_two_studies_of_one_run_keep_their_own_folds(stored):
    other = {"datasets": ["a"], "learners": ["twin"], "folds": 2}
    planned = plan(mine(), {"run": ["mine", "other"], "studies": {"other": other}})
    splits = [job.spec for job in planned.jobs.values() if job.title == "split a"]
    assert [(spec.seed, spec.repeats) for spec in splits] == [(7, 2), (0, 1)]


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"reuse": "feild"}, "did you mean 'field'"),
        ({"datasets": ["yeast"]}, "theirs has no data set 'yeast'"),
        ({"folds": 3}, "`folds` is 3 here and 2 there"),
        ({"scale": "none"}, "`scale` of d is none here and standard there"),
        ({"params": {"knn": {"n_neighbors": 5}}}, "`params` of the classifier knn"),
    ],
)
def test_what_would_not_compare_is_refused_before_any_fit(stored, study, message):
    with pytest.raises(InputError, match=message):
        plan(mine(**study))


def test_other_data_under_the_same_name_is_refused(stored):
    write_csv(stored / "a.csv", *toy(50, seed=9))
    with pytest.raises(InputError, match=r"the digest of the (data|folds) of a"):
        run_here(plan(mine()))


def test_a_merged_method_in_focus_is_ranked_on_the_sets_that_it_ran_on(stored):
    added = {"theirs": {"pairs": [["original", "mlknn"]], "focus": ["mlknn"]}}
    run_here(plan(STORED, {"studies": added, "only": ["a", "b"]}))
    assert main(["report", "results/theirs", "theirs", "-o", "merged"]) == 0
    ranks = pd.read_csv("merged/theirs/tables/ranks.csv").iloc[0]
    assert ranks["Data sets"] == 2 and ranks[["ML-kNN", "kNN-Cosine", "PLST"]].sum() == 6


@pytest.mark.scenario
@needs("pdflatex")
def test_the_example_from_one_file_to_a_pdf(tmp_path, real_file):
    shutil.copytree(ROOT / "docs/paper", tmp_path, dirs_exist_ok=True)
    mirror = tmp_path / "mirror"
    for name in ("emotions", "flags"):
        shutil.copytree(real_file(name), mirror / name)
    labelmetric(tmp_path, "run", "--config", f"mirror={mirror}", "only=[emotions,flags]")
    cut = "--methods stacked bir br lift --measures micro_f1 --transpose -o cut"
    labelmetric(tmp_path, "report", "results", *cut.split())
    log = compiled(tmp_path, "paper")
    assert "undefined" not in log and "Overfull" not in log


@pytest.mark.scenario
def test_the_yeast_that_ships_is_that_of_the_stored_field(folder):
    study = {"reuse": "field", "datasets": ["yeast"], "pairs": [["cosine", "knn-tuned"]]}
    run_here(plan({"run": ["mine"], "studies": {"mine": study}}))
    keys = ["dataset", "learner", "classifier", "fold", "measure"]
    ours = pd.read_csv("results/mine/scores.csv").query("learner == 'cosine'")
    both = ours.merge(pd.read_csv(ROOT / "reference/field/scores.csv.xz"), on=keys)
    assert len(both) > 90 and (both.value_x - both.value_y).abs().max() < 1e-3
    assert "principal components" in Path("results/report.html").read_text(encoding="utf-8")
    assert "principal components" not in Path("results/mine/tables/micro_f1.tex").read_text(encoding="utf-8")
