"""Exactly what changed is redone: the keys of the fits, before and after an edit."""

import json
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from helpers import MINE, ROOT, plan, toy, write_config, write_csv

from labelmetric._utils import moved
from labelmetric._utils.classes import import_class
from labelmetric.datasets.readers.formats import readers_for
from labelmetric.pipeline import cost, digests, specs
from labelmetric.pipeline.digests import PACKAGE
from labelmetric.pipeline.jobs import Job

EVERY_FIT = {"fit lm on a", "fit lm on b", "fit commu on a", "fit commu on b"}
METHOD = """from sklearn.preprocessing import StandardScaler
from {helper} import FACTOR
class Method(StandardScaler):
    '''Scales.'''
    factor = FACTOR
"""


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
        ({"classifiers": {"knn": {"params": {"weights": "distance"}}}}, {"fit commu on a", "fit commu on b"}),
        ({"datasets": {"a": {"scale": "unit"}}}, {"fit lm on a", "fit commu on a"}),
        ({"classifiers": {"knn": {"params": {"threshold": 0.2}}}}, set()),
        ({"convention": "mulan"}, set()),
        ({"learners": {"lm": {"title": "Margin"}}, "threads": 2, "mirror": "elsewhere"}, set()),
        ({"learners": {"lm": {"params": {"max_iter": 50}}}}, set()),  # its default
        ({"learners": {"lm": {"skip_from_rows": 5000}}}, set()),
        ({"studies": {"mine": {"datasets": ["b", "a"], "classifiers": ["mlknn", "knn"]}}}, set()),
    ],
)
def test_a_setting_refits_only_what_depends_on_it(own_files, update, expected):
    assert new_work(plan(MINE), plan(MINE, update)) == expected


def test_the_order_of_params_changes_no_job(own_files):
    first, second = (
        plan(MINE, {"learners": {"lm": {"params": params}}})
        for params in ({"C": 3, "tol": 1}, {"tol": 1, "C": 3})
    )
    assert not new_work(first, second)


def test_a_changed_file_redoes_only_its_data_set(own_files):
    before = plan(MINE)
    write_csv(own_files / "a.csv", *toy(seed=2))
    assert new_work(before, plan(MINE)) == {"prepare a", "split a", "fit lm on a", "fit commu on a"}


def test_a_new_estimate_keeps_the_stored_batches():
    assert cost.fold_batches(10, 30) == [range(3), range(3, 6), range(6, 10)]
    assert cost.fold_batches(10, 30, [range(5), range(5, 10)]) == [range(5), range(5, 10)]
    assert cost.fold_batches(10, 30, [range(2, 7)]) == [range(2), range(2, 7), range(7, 10)]


def test_a_url_with_no_checksum_is_part_of_the_key(folder, monkeypatch):
    monkeypatch.setenv("LABELMETRIC_OFFLINE", "0")

    def at(name, **more):
        entry = {"path": None, "url": f"http://127.0.0.1/{name}/a.csv"} | more
        return plan(MINE, {"only": ["a"], "datasets": {"a": entry}})

    assert "fit lm on a" in new_work(at("v1"), at("v2"))
    assert not new_work(at("v1", sha256="a" * 64), at("v2", sha256="a" * 64))


def test_files_of_one_name_in_two_folders_stay_apart(own_files):
    for version in (1, 2):
        (own_files / f"v{version}").mkdir()
        (own_files / f"v{version}/method.py").write_text(METHOD.format(helper="constants"))
        (own_files / f"v{version}/constants.py").write_text(f"FACTOR = {version}")
    learners = {name: {"class": f"{name}/method.py:Method"} for name in ("v1", "v2")}
    update = {"only": ["a"], "learners": learners, "studies": {"mine": {"learners": list(learners)}}}
    before = plan(MINE, update)
    assert [import_class(f"v{version}/method.py:Method").factor for version in (1, 2, 1)] == [1, 2, 1]
    (own_files / "v2/constants.py").write_text("FACTOR = 30")
    assert new_work(before, plan(MINE, update)) == {"fit v2 on a"}


def test_a_users_package_counts_with_its_init_but_not_its_comments(own_files):
    (package := own_files / "own_package").mkdir()
    (package / "__init__.py").write_text("")
    (package / "constants.py").write_text("FACTOR = 1")
    (package / "method.py").write_text(source := METHOD.format(helper=".constants"))
    update = {"only": ["a"], "learners": {"lm": {"class": "own_package.method.Method"}}}
    before = plan(MINE, update)
    (package / "method.py").write_text("# A remark.\n" + source.replace("Scales.", "It scales."))
    assert not new_work(before, plan(MINE, update))
    (package / "__init__.py").write_text("SETTING = 2")
    assert new_work(before, plan(MINE, update)) == {"fit lm on a"}


HARMLESS = [
    ("learners/lm.py", "Large-margin metric learning on", "Metric learning, by a margin, on"),
    ("learners/lm.py", "import logging", "# A remark.\nimport logging"),
    (
        "learners/lm.py",
        "return Cost(",
        "seconds *= 100\n        megabytes *= 2\n        Cost(0)\n        return Cost(0.0 * ",
    ),
    ("evaluation/measures.py", '"one_error":', '"new_measure": 0.5,\n        "one_error":'),
    ("datasets/readers/delimited.py", "def read_delimited(", "# A remark.\ndef read_delimited("),
    ("datasets/readers/arff.py", "def read_arff(", "@staticmethod\ndef read_arff("),
    ("pipeline/specs.py", "    keeps_embedding: bool", "    new_key: int = 0\n    keeps_embedding: bool"),
    ("settings/schema.py", '    domain: str = ""', '    domain: str = ""\n    new_key: int = 0'),
    ("learners/nje.py", "n_components: int = 16", "n_components: int = 17"),
]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (HARMLESS, set()),
        (
            [("learners/_lm_objective.py", "SINGLE_PRECISION_FROM =", "SINGLE_PRECISION_FROM = 1 +")],
            {"fit lm on a", "fit lm on b"},
        ),
        ([("learners/_fista.py", "def fista(", "@staticmethod\ndef fista(")], EVERY_FIT),
        (
            [("datasets/readers/delimited.py", "def read_delimited(", "@staticmethod\ndef read_delimited(")],
            EVERY_FIT,
        ),
        ([("datasets/readers/formats.py", "def read_file(", "@staticmethod\ndef read_file(")], EVERY_FIT),
        ([("_utils/classes.py", "dict.fromkeys(unset, seed)", "dict.fromkeys(unset, seed + 1)")], EVERY_FIT),
    ],
    ids=["harmless", "one learner", "their solver", "their reader", "the choice of reader", "the seeding"],
)
@pytest.mark.scenario
def test_editing_our_code_refits_only_what_runs_it(own_files, edits, expected):
    copy = own_files / "labelmetric"
    shutil.copytree(PACKAGE, copy)
    shutil.copytree(ROOT / "workflow", copy / "bundled/workflow", dirs_exist_ok=True)
    shutil.copy(ROOT / "config.yaml", copy / "bundled")
    write_config(own_files, **MINE)
    before = plan()
    for name, old, new in edits:
        source = (copy / name).read_text()
        assert old in source
        (copy / name).write_text(source.replace(old, new, 1))
    program = (
        "import json; from labelmetric.pipeline import config, plan\n"
        "jobs = plan.Plan(config.parse_config(config.with_defaults())).jobs\n"
        "print(json.dumps({output: job.title for output, job in jobs.items() if job.step == 'fit'}))"
    )
    after = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=own_files))
    assert {title.split(",")[0] for output, title in after.items() if output not in before.jobs} == expected


def test_a_default_in_a_spec_is_part_of_the_key():
    spec = specs.FitSpec(dataset="a", seed=0, learner=specs.Estimator(class_path="labelmetric.LM"))
    assert json.loads(spec.canonical())["inner_folds"] == 3
    assert specs.FitSpec.model_validate_json(spec.canonical()) == spec


def test_a_file_in_another_format_than_its_name_says_has_every_reader_in_its_key(folder):
    (folder / "a.csv").write_text("% A remark.\n@relation a")
    assert "read_arff" in {name for _, name in readers_for([folder / "a.csv"])}
    assert "read_arff" not in {name for _, name in readers_for([write_csv(folder / "b.csv", *toy())])}


def test_every_function_that_a_job_runs_is_in_its_key(own_files, monkeypatch):
    """The specs count by their values, and a moved module by the code at its new place."""
    digested, own_digest = set(), digests._own_digest
    monkeypatch.setattr(digests, "_own_digest", lambda *name: digested.add(name) or own_digest(*name))
    update = {
        "only": ["a"],
        "folds": 2,
        "learners": {"commu": {"tune": {"alpha": None, "theta": None, "C": [1, 10]}}},
        "studies": {"mine": {"classifiers": ["knn", "mlknn", "plst"]}},
    }
    jobs = {output: job for output, job in plan(MINE, update).jobs.items() if output.endswith(".npz")}
    assert {job.step for job in jobs.values()} == {"download", "prepare", "split", "fit", "classify"}
    ran = set()

    def record(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        is_written = frame.f_code.co_filename.endswith(".py")  # and not made by `dataclass`
        if event == "call" and module.startswith("labelmetric.") and is_written:
            ran.add((module, frame.f_code.co_qualname.partition(".")[0]))

    for job in jobs.values():
        import_module(f"labelmetric.pipeline.steps.{job.step}")
    for output, job in jobs.items():
        sys.setprofile(None if job.step == "download" else record)  # a download counts by its checksum
        try:
            job.run_here(Path(output))
        finally:
            sys.setprofile(None)
    of_report = {(f"labelmetric.pipeline.steps.{step}", "run") for step in ("tables", "summarise")}
    keyed = set().union(*(digests.reachable(*name) for name in digested - of_report))
    outside = {
        name for name in ran - keyed if name[0] not in (specs.__name__, moved.__name__, Job.__module__)
    }
    assert len(ran) > 100 and sorted(outside) == []
