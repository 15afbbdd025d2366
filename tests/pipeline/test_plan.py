"""The config's checks, and the jobs that it gives."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import MINE, ROOT, labelmetric, plan, toy, write_csv

from labelmetric.errors import InputError
from labelmetric.settings import _methods, config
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
        ({"studies": {"commu": {"folds": 1}}}, "commu.folds: input should be greater than or equal to 2"),
        ({"studies": {"commu": {"decision": "lerned"}}}, "did you mean 'learned'"),
        ({"studies": {"commu": {"skip_from": {"njee": {"rows": 9}}}}}, "skip_from: .* did you mean 'nje'"),
        ({"studies": {"commu": {"enough_held_out": 0}}}, "enough_held_out: input should be greater"),
        ({"classifiers": {"knn": {"while_tuning": {"n_neighbor": 3}}}}, "did you mean 'n_neighbors'"),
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
    specs = {Path(job.output).parent: job.title.split()[1] for job in added}
    assert sorted(specs.values()) == ["commu"] * 4 + ["commu-pca"] * 3 + ["lm"] * 2 + ["nje"]


def test_a_method_that_inherits_its_parameters_takes_them(folder):
    (folder / "heir.py").write_text("import labelmetric\nclass Heir(labelmetric.LM): pass")
    assert fits(plan({"learners": {"lm": {"class": "heir.Heir", "params": {"C": 2}}}}), "lm")[
        0
    ].learner.params == {"C": 2}


def test_plan_prints_estimates_and_writes_nothing(folder):
    output = labelmetric(folder, "plan", "--config", "only=[yeast]").stdout
    assert re.search(r"fit lm on yeast .* results/store/fits/yeast/lm/\w{8}/all.npz", output)
    assert "on one core" in output
    assert not list(folder.iterdir())


@pytest.fixture
def study(folder):
    """Plans a study of LM and kNN on two files, with other keys for the study and for the config."""
    for name in "ab":
        write_csv(folder / f"{name}.csv", *toy())

    def planned(config=None, **keys):
        own = {"learners": ["lm"], "classifiers": ["knn"]} | keys
        return plan(MINE, {"studies": {"mine": own}}, config or {})

    return planned


def jobs_of(planned, step):
    return [job for job in planned.jobs.values() if job.step == step]


def scored(planned):
    """The pairs on the first data set, by their classifier."""
    return {pair.classifier: pair for pair in jobs_of(planned, "classify")[0].spec.pairs}


def test_a_studys_folds_are_its_own(study):
    other = {"datasets": ["a"], "learners": ["lm"], "classifiers": ["knn"]}
    planned = study({"run": ["mine", "other"], "studies": {"other": other}}, datasets=["a"], folds=3)
    assert [job.spec.n_folds for job in jobs_of(planned, "split")] == [3, 10]
    assert [job.inputs["folds"].split("/")[-1][:2] for job in jobs_of(planned, "fit")] == ["3-", "10"]
    assert [job.spec.layout.protocol["folds"] for job in jobs_of(planned, "tables")] == [3, 10]
    assert len(jobs_of(planned, "prepare")) == 1


def test_a_learned_decision_gives_a_voter_a_fit_of_its_own(study):
    planned = study(decision="learned")
    spec = fits(planned, "lm+knn")[0]
    assert [spec.learner.learns_threshold, spec.classifiers[0].learns_threshold] == [False, True]
    assert (spec.neighbors, scored(planned)["knn"].voter) == (None, None)


def test_a_decision_by_cardinality_only_rescores(study):
    own, by_cardinality = study(), study(decision="cardinality")
    assert fits(own, "lm") == fits(by_cardinality, "lm") != []
    assert [scored(planned)["knn"].by_cardinality for planned in (own, by_cardinality)] == [False, True]


def test_a_classifiers_decision_holds_for_it_alone_unless_the_study_has_one(study):
    config, both = {"classifiers": {"knn": {"decision": "learned"}}}, ["knn", "mlknn"]
    planned = study(config, classifiers=both)
    assert fits(planned, "lm+knn")[0].classifiers[0].learns_threshold
    assert scored(planned)["mlknn"].voter
    assert all(pair.voter for pair in scored(study(config, classifiers=both, decision="own")).values())


def test_a_study_skips_a_method_from_a_size_and_keeps_its_key(study):
    both = ["knn", "plst"]
    whole, limited = study(classifiers=both), study(classifiers=both, skip_from={"plst": {"rows": 5000}})
    assert {name: pair.limits.rows for name, pair in scored(limited).items()} == {"knn": None, "plst": 5000}
    assert [job.unkeyed["skip"].rows for job in jobs_of(limited, "fit")] == [None, 5000] * 2
    assert scored(limited)["plst"].fits == scored(whole)["plst"].fits
    limits = scored(limited)["plst"].limits
    assert [limits.exclude(rows, 4) for rows in (4999, 5000)] == [False, True]


def test_enough_held_out_reaches_only_the_fits_that_tune(study):
    planned = study(learners=["lm", "commu"], enough_held_out=20)
    assert [fits(planned, name)[0].enough_held_out for name in ("lm", "commu")] == [None, 20]


@pytest.mark.parametrize(
    ("scale", "expected"), [("minmax", ["minmax", "minmax"]), ({"a": "minmax"}, ["minmax", "unit"])]
)
def test_a_study_scales_all_its_data_sets_or_those_that_it_names(study, scale, expected):
    planned = study({"datasets": {"b": {"scale": "unit"}}}, scale=scale)
    assert [spec.preprocessing["scale"] for spec in fits(planned, "lm")] == expected


def test_while_tuning_stays_apart_from_the_final_parameters_and_is_in_the_key(study):
    built_in = study(classifiers=["ecc"])
    (ecc,) = fits(built_in, "lm+ecc")[0].classifiers
    assert (ecc.while_tuning, ecc.params) == ({"n_chains": 3}, {})
    smaller = study({"classifiers": {"ecc": {"while_tuning": {"n_chains": 2}}}}, classifiers=["ecc"])
    assert scored(smaller)["ecc"].fits != scored(built_in)["ecc"].fits


@pytest.mark.parametrize(
    ("entry", "search", "votes"),
    [
        ({"class": "labelmetric.KNN"}, "exact", True),
        ({"class": "labelmetric.KNN", "votes": False}, "exact", False),
        ({"class": "labelmetric.KNN", "tune": {"n_neighbors": [3, 5]}}, "exact", False),
        ({"class": "labelmetric.KNN"}, "approximate", False),
        ({"class": "labelmetric.KNN", "votes": True}, "approximate", True),
        ({"class": "labelmetric.PLST"}, "exact", False),
        ({"class": "own_voter.Voter"}, "exact", False),
        ({"class": "own_voter.Voter", "votes": True}, "exact", True),
    ],
)
def test_the_class_says_whether_it_scores_stored_neighbours_unless_the_config_does(
    study, folder, entry, search, votes
):
    (folder / "own_voter.py").write_text("import labelmetric\nclass Voter(labelmetric.KNN): pass")
    planned = study({"classifiers": {"own": entry}, "search": search}, classifiers=["own"])
    assert bool(scored(planned)["own"].voter) == votes
    assert bool(fits(planned, "lm")) == votes


def test_a_costly_method_has_a_job_for_each_fold(study):
    planned = study({"datasets": {"b": {"shape": [20000, 5000, 400]}}})
    outputs = [job.output.split("/") for job in jobs_of(planned, "fit")]
    assert [(parts[3], parts[-1]) for parts in outputs] == [
        ("a", "all.npz"),
        *(("b", f"{fold}.npz") for fold in range(10)),
    ]
    assert [job.spec.only_fold for job in jobs_of(planned, "fit")] == [None, *range(10)]


def test_names_that_look_alike_in_a_path_stay_apart(study):
    names = ["a b", "a_b", "A_b", "a/b", "../a_b"]
    planned = study({"datasets": {name: {"path": "a.csv"} for name in names}}, datasets=names)
    assert len({job.output.lower() for job in jobs_of(planned, "prepare")}) == len(names)
    assert {job.output.count("/") for job in jobs_of(planned, "prepare")} == {3}


def test_a_set_that_is_not_downloaded_yet_does_not_count_as_empty(folder, monkeypatch):
    monkeypatch.delenv("LABELMETRIC_OFFLINE")  # planning fetches nothing
    (job,) = jobs_of(plan({"only": ["eurlex-dc"]}), "prepare")
    assert job.megabytes > 1500


def test_the_controls_have_the_settings_of_their_papers_studies():
    studies = with_defaults(own_file=False)["studies"]
    assert studies["unit-length"]["params"] == studies["commu"]["params"]
    assert studies["bir-unit-length"]["params"] == studies["bir"]["params"]


def test_config_yaml_may_lose_a_study_whose_readings_lie_elsewhere(folder, monkeypatch):
    shutil.copytree(ROOT / "workflow", folder / "workflow")
    own = (ROOT / "config.yaml").read_text().partition("\n  bir:")[0].replace("[commu, bir]", "[commu]")
    (folder / "config.yaml").write_text(own)
    monkeypatch.setattr(config, "workflow_root", lambda: folder)
    assert list(plan().config.studies) == ["commu"]
