"""The config's checks, and the jobs that it gives."""

import pytest
from helpers import ROOT, labelmetric, plan

from labelmetric.errors import InputError
from labelmetric.settings import _methods
from labelmetric.settings.config import parse_config, read_yaml, with_defaults


def fits(planned, name):
    return [job.spec for job in planned.jobs.values() if job.title.startswith(f"fit {name} on")]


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
        ({"learners": {"lm": {"class": "labelmetric.COMU"}}}, "did you mean 'COMMU'"),
        ({"learners": {"lm": {"class": "sklearn.decomposition.PCAA"}}}, "did you mean 'PCA'"),
        (
            {"learners": {"lm": {"class": "sklearn.decomposition.PCA", "params": {"n_component": 2}}}},
            "did you mean 'n_components'",
        ),
        ({"learners": {"lm": {"class": "labelmetric.KNN"}}}, "no `transform` method"),
        ({"learners": {"lm": {"class": "nowhere.Thing"}}}, "cannot import nowhere"),
        ({"studies": {"commu": {"datasets": ["scene2000"]}}}, "needs an `input`"),
        ({"studies": {"commu": {"paper": "comu"}}}, "did you mean 'commu'"),
        (
            {
                "run": ["readings"],
                "studies": {"bir": {"readings": {"majority": {"learners": {"lm": {"params": {"rige": 1}}}}}}},
            },
            "readings.majority: .* did you mean 'ridge'",
        ),
        ({"strict": True}, "genbase is unavailable: .* in data/genbase/"),
        ({"only": ["arts"]}, "arts is unavailable: .* put Arts.mat in data/arts/"),
    ],
)
def test_a_mistake_is_caught_before_any_job(folder, update, message):
    with pytest.raises(InputError, match=message):
        plan(update)


def test_an_image_study_without_pytorch_says_what_to_install(folder, monkeypatch):
    monkeypatch.setattr(_methods, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[deep\]'"):
        plan({"run": ["images-cpu"]})


def test_with_no_data_only_yeast_runs(folder):
    assert list(plan().data) == ["yeast"]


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


def test_commu_is_tuned_once_for_both_classifiers_by_coordinate_or_on_the_full_grid(folder):
    (default,) = fits(plan(), "commu")
    assert [one.class_path for one in default.classifiers] == ["labelmetric.KNN", "labelmetric.MLkNN"]
    assert (default.learner.tuning, default.learner.tune["C"]) == ("coordinate", list(range(1, 11)))
    full = fits(plan(read_yaml(ROOT / "workflow/configs/full-grid.yaml")), "commu")[0].learner
    assert (full.tuning, full.tune) == ("grid", default.learner.tune)
    own_grid = {"learners": {"commu": {"tune": {"alpha": [0.1, 0.9], "theta": [0.3], "C": [1, 10]}}}}
    assert fits(plan(own_grid), "commu")[0].learner.tuning == "grid"


def test_the_config_without_eurlex_leaves_out_nothing_else():
    whole = parse_config(with_defaults({})).studies
    narrow = parse_config(with_defaults(read_yaml(ROOT / "workflow/configs/no-eurlex.yaml"))).studies
    for name in ("commu", "bir"):
        assert list(narrow[name].datasets) == [one for one in whole[name].datasets if "eurlex" not in one]


def test_a_users_setting_of_a_learner_wins_over_what_was_inferred_for_a_paper(folder):
    assert fits(plan(), "lm")[0].learner.params == {"ridge": 1e-6}
    assert fits(plan({"learners": {"lm": {"params": {"ridge": 3}}}}), "lm")[0].learner.params == {"ridge": 3}
    assert (
        fits(plan({"learners": {"lm": {"class": "sklearn.decomposition.PCA"}}}), "lm")[0].learner.params == {}
    )


def test_readings_share_the_default_fits_and_cost_the_sum_of_their_options(folder):
    default, readings = plan({"run": ["commu"]}), plan({"run": ["readings"]})
    added = [job for output, job in readings.jobs.items() if job.step == "fit" and output not in default.jobs]
    specs = {job.spec.canonical(): job.title.split()[1] for job in added}
    assert sorted(specs.values()) == ["commu"] * 4 + ["commu-pca"] * 3 + ["lm"] * 2 + ["nje"]


def test_a_method_that_inherits_its_parameters_takes_them(folder):
    (folder / "heir.py").write_text("import labelmetric\nclass Heir(labelmetric.LM): pass")
    assert fits(plan({"learners": {"lm": {"class": "heir.Heir", "params": {"C": 2}}}}), "lm")[
        0
    ].learner.params == {"C": 2}


def test_plan_prints_estimates_and_writes_nothing(folder):
    output = labelmetric(folder, "plan", "--config", "only=[yeast]").stdout
    assert "fit lm on yeast, folds 0-9" in output
    assert "on one core" in output
    assert not list(folder.iterdir())
