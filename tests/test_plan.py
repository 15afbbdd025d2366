"""The config's checks, and what a change makes stale."""

import math
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, labelmetric, toy, write_config, write_csv

from labelmetric._utils.digests import PACKAGE
from labelmetric.errors import InputError
from labelmetric.pipeline import config as configuring
from labelmetric.pipeline.config import parse_config, read_yaml, with_defaults
from labelmetric.pipeline.plan import Plan

MINE = {
    "run": ["mine"],
    "studies": {
        "mine": {"datasets": ["a", "b"], "learners": ["commu", "lm"], "classifiers": ["knn", "mlknn"]}
    },
    "datasets": {"a": {"path": "a.csv"}, "b": {"path": "b.csv"}},
}


def plan(*updates):
    return Plan(parse_config(with_defaults(*updates)), download=False)


@pytest.fixture
def own_files(folder):
    write_csv(folder / "a.csv", *toy())
    write_csv(folder / "b.csv", *toy(seed=1))
    return folder


def new_work(before, after):
    jobs = [job for output, job in after.jobs.items() if output not in before.jobs]
    return {job.title.split(",")[0] for job in jobs if job.step in ("prepare", "split", "fit")}


@pytest.mark.parametrize(
    ("update", "expected"),
    [
        ({"learners": {"lm": {"params": {"C": 3}}}}, {"fit lm on a", "fit lm on b"}),
        (
            {"classifiers": {"knn": {"params": {"threshold": 0.2}}}},
            {"fit commu+knn on a", "fit commu+knn on b"},
        ),
        (
            {"datasets": {"a": {"scale": "unit"}}},
            {"fit lm on a", "fit commu+knn on a", "fit commu+mlknn on a"},
        ),
        ({"convention": "mulan"}, set()),
        ({"learners": {"lm": {"title": "Margin"}}, "threads": 2}, set()),
        ({"studies": {"mine": {"datasets": ["b", "a"], "learners": ["lm", "commu"]}}}, set()),
    ],
)
def test_a_setting_refits_only_what_depends_on_it(own_files, update, expected):
    before, after = plan(MINE), plan(MINE, update)
    assert new_work(before, after) == expected
    assert before.study_stamps != after.study_stamps


def test_a_changed_file_redoes_only_its_data_set(own_files):
    before = plan(MINE)
    write_csv(own_files / "a.csv", *toy(seed=2))
    assert new_work(before, plan(MINE)) == {
        "prepare a",
        "split a",
        "fit lm on a",
        "fit commu+knn on a",
        "fit commu+mlknn on a",
    }


@pytest.mark.parametrize(
    ("module", "expected"), [("lm", {"lm"}), ("fista", {"lm", "commu+knn", "commu+mlknn"}), ("nje", set())]
)
def test_editing_a_learner_refits_only_those_that_import_it(own_files, module, expected):
    shutil.copytree(PACKAGE, own_files / "labelmetric")
    (own_files / "labelmetric/bundled").mkdir(exist_ok=True)
    shutil.copy(ROOT / "config.yaml", own_files / "labelmetric/bundled")
    write_config(own_files, **MINE)
    program = (
        "from labelmetric.pipeline.config import *; from labelmetric.pipeline.plan import Plan; import sys\n"
        "jobs = Plan(parse_config(with_defaults()), False).jobs\n"
        "assert 'sklearn' not in sys.modules\n"
        "print(*(f'{job.title.split()[1]} {output}' for output, "
        "job in jobs.items() if job.step == 'fit'), sep='\\n')"
    )

    def fits():
        return set(
            subprocess.check_output([sys.executable, "-c", program], cwd=own_files, text=True).splitlines()
        )

    before = fits()
    with (own_files / f"labelmetric/learners/{module}.py").open("a") as source:
        source.write("# edited\n")
    assert {line.split()[0] for line in fits() - before} == expected


@pytest.mark.parametrize(
    ("update", "message"),
    [
        ({"sed": 1}, "unknown key 'sed'; did you mean 'seed'"),
        ({"run": ["comu"]}, "run: unknown study 'comu'; did you mean 'commu'"),
        ({"only": ["yeest"]}, "did you mean 'yeast'"),
        ({"only": ["birds"]}, "in none of the studies"),
        ({"folds": 1}, "folds: input should be greater than or equal to 2"),
        ({"scale": "standrad"}, "did you mean 'standard'"),
        (
            {"studies": {"commu": {"lerners": []}}},
            "studies.commu: unknown key 'lerners'; did you mean 'learners'",
        ),
        ({"studies": {"commu": {"learners": ["njee"]}}}, "did you mean 'nje'"),
        ({"studies": {"commu": {"params": {"knn": {"treshold": 1}}}}}, "did you mean 'threshold'"),
        ({"learners": {"commu": {"tune": {"alfa": [1]}}}}, "learners.commu: .* did you mean 'alpha'"),
        ({"learners": {"lm": {"class": "labelmetric.LMM"}}}, "did you mean 'LM'"),
        ({"learners": {"lm": {"class": "sklearn.decomposition.PCAA"}}}, "did you mean 'PCA'"),
        (
            {"learners": {"lm": {"class": "sklearn.decomposition.PCA", "params": {"n_component": 2}}}},
            "did you mean 'n_components'",
        ),
        ({"learners": {"lm": {"class": "labelmetric.KNN"}}}, "no `transform` method"),
        ({"learners": {"lm": {"class": "nowhere.Thing"}}}, "cannot import nowhere"),
        ({"studies": {"commu": {"datasets": ["scene2000"]}}}, "needs an `input`"),
        ({"strict": True}, "genbase is unavailable: .* in data/genbase/"),
        ({"only": ["arts"]}, "arts is unavailable: .* put Arts.mat in data/arts/"),
    ],
)
def test_a_mistake_is_caught_before_any_job(folder, update, message):
    with pytest.raises(InputError, match=message):
        plan(update)


def test_an_image_study_without_pytorch_says_what_to_install(folder, monkeypatch):
    monkeypatch.setattr(configuring, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[deep\]'"):
        plan({"run": ["images-cpu"]})


def test_with_no_data_only_yeast_runs(folder):
    default = plan()
    assert list(default.data) == ["yeast"]
    assert len(default.config.studies["commu"].datasets) == 16


def test_text_from_the_command_line_becomes_numbers_and_null_removes(folder):
    update = {
        "learners": {
            "commu": {"params": {"tol": "1e-4", "unit_bases": "true"}, "tune": {"C": None}},
            "nje": {"skip_from_rows": None},
        }
    }
    learners = parse_config(with_defaults(update)).learners
    assert learners["commu"].params == {"tol": 1e-4, "unit_bases": True}
    assert (list(learners["commu"].tune), learners["nje"].skip_from_rows) == (["alpha", "theta"], None)


def test_the_full_grid_has_a_thousand_points(folder):
    config = parse_config(with_defaults(read_yaml(ROOT / "workflow/configs/full-grid.yaml")))
    assert math.prod(map(len, config.learners["commu"].tune.values())) == 1000


def test_plan_prints_estimates_and_writes_nothing(folder):
    output = labelmetric(folder, "plan", "--config", "only=[yeast]").stdout
    assert "fit nje on yeast, folds 0-9" in output
    assert "on one core" in output
    assert not list(folder.iterdir())
