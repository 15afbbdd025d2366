"""Exactly what changed is redone."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import MINE, ROOT, fit_times, labelmetric, plan, refitted, toy, write_config, write_csv

from labelmetric._utils.classes import import_class
from labelmetric.pipeline.keys import Key, KeyCheck, read_key
from labelmetric.pipeline.locations import PACKAGE
from labelmetric.pipeline.reads import Library, ReadFile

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
    known = {(job.output, job.digest) for job in before.jobs.values()}
    jobs = [job for job in after.jobs.values() if (job.output, job.digest) not in known]
    return {job.title for job in jobs if job.step in ("prepare", "split", "fit")}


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


def test_a_file_that_a_parameter_names_counts_by_its_content(own_files):
    (own_files / "own_reader.py").write_text(
        "import labelmetric\nclass Reader(labelmetric.Original):\n    def __init__(self, file=''): pass"
    )

    def with_file(name, text):
        (own_files / name).write_text(text)
        entry = {"class": "own_reader.Reader", "params": {"file": name}}
        return plan(MINE, {"only": ["a"], "learners": {"lm": entry}})

    assert new_work(with_file("w.h5", "1"), with_file("w.h5", "2")) == {"fit lm on a"}
    assert not new_work(with_file("w.h5", "1"), with_file("moved.h5", "1"))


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
    assert [import_class(f"v{version}/method.py:Method").factor for version in (1, 2, 1)] == [1, 2, 1]


def key_of(program):
    """Of a process that is watched while it runs this."""
    watched = f"from labelmetric.pipeline.reads import watched\nreads = watched()\n{program}\n"
    watched += "import json; print(json.dumps([reads.so_far(), list(reads.libraries)]))"
    files, libraries = json.loads(subprocess.check_output([sys.executable, "-c", watched]))
    return Key("", {}, {ReadFile(*file) for file in files}, {Library(*one) for one in libraries})


@pytest.mark.parametrize(
    ("program", "file", "named"),
    [
        ("open('level.txt').read()", "level.txt", "level.txt"),
        ("open('level.txt', 'r+').read()", "level.txt", "level.txt"),
        ("import os; os.open('level.txt', os.O_RDONLY)", "level.txt", "level.txt"),
        ("import numpy; numpy.loadtxt('level.txt')", "level.txt", "level.txt"),
        ("import os; os.chdir('own'); open('../level.txt')", "level.txt", "level.txt"),
        ("import sqlite3; sqlite3.connect('level.txt')", "level.txt", "level.txt"),
        ("try: open('absent.txt')\nexcept OSError: pass", "absent.txt", "absent.txt"),
        ("import glob; glob.glob('tables/*')", "tables/new.csv", "tables"),
        ("import own.levels", "own/levels.py", "own/levels.py"),
        ("import own.levels", "own/__init__.py", "own/__init__.py"),
        ("import importlib; importlib.import_module('own.levels')", "own/levels.py", "own/levels.py"),
        ("import runpy; runpy.run_path('own/levels.py')", "own/levels.py", "own/levels.py"),
    ],
)
def test_a_key_notices_whatever_was_read(folder, program, file, named):
    for name in ("own/__init__.py", "own/levels.py", "level.txt", "tables/old.csv"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("1")
    key = key_of(program)
    assert KeyCheck().change_since(key) == ""
    (folder / file).write_text("2")
    assert KeyCheck().change_since(key) == f"{named} has changed"


def test_a_key_has_a_file_as_it_was_when_read(folder):
    (folder / "levels.py").write_text("LEVEL = 1")
    key = key_of("import levels; open('levels.py', 'w').write('LEVEL = 2')")
    assert KeyCheck().change_since(key) == "levels.py has changed"
    (folder / "levels.py").write_text("LEVEL = 1")
    assert KeyCheck().change_since(key) == ""


def test_an_edit_that_keeps_the_size_and_the_date_is_what_runs(folder, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for level in (1, 2):
        (folder / "levels.py").write_text(f"LEVEL = {level}")
        os.utime(folder / "levels.py", (1e9, 1e9))
        key_of(f"import levels; assert levels.LEVEL == {level}")
        assert list(folder.glob("__pycache__/levels*"))


def test_comments_new_neighbours_and_a_jobs_own_files_change_no_key(folder):
    (folder / "levels.py").write_text("def level():\n    return 1")
    key = key_of(
        "import levels, os, tempfile\n"
        "open('count', 'a').write('1'); open('count').read()\n"
        "try: open('cache')\nexcept OSError: open('part', 'w'); os.rename('part', 'cache')\n"
        "with tempfile.NamedTemporaryFile() as file: open(file.name).read()"
    )
    (folder / "levels.py").write_text('# A remark.\ndef level():\n    """One."""\n    return (1)\n')
    for name in ("count", "cache", "other.py"):
        (folder / name).write_text("2")
    assert KeyCheck().change_since(key) == ""


def test_a_key_has_the_libraries_that_were_loaded_and_no_others(folder, monkeypatch):
    def install(name, version):
        about = folder / f"site-packages/{name}-1.dist-info"
        about.mkdir(parents=True, exist_ok=True)
        (about / "METADATA").write_text(f"Name: {name}\nVersion: {version}")
        (about / "RECORD").write_text(f"{name}.py,sha256=0,1\n{about.name}/METADATA,sha256=0,1")
        (about.parent / f"{name}.py").write_text("")

    install("used", 1)
    install("unused", 1)
    monkeypatch.setenv("PYTHONPATH", str(folder / "site-packages"))
    key = key_of("import used, importlib.metadata; importlib.metadata.entry_points()")
    assert key.libraries == {("used", "1", str(folder / "site-packages"))}
    install("used", 2)
    assert KeyCheck().change_since(key) == "the library used has changed"


@pytest.mark.scenario
def test_editing_our_code_refits_only_what_loads_it(own_files, monkeypatch):
    copy = own_files / "installed/labelmetric"
    shutil.copytree(PACKAGE, copy)
    for name in ("workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, copy / "bundled" / name)
    for name in ("config.yaml", "Snakefile"):
        shutil.copy(ROOT / name, copy / "bundled")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    study = {"datasets": ["a"], "learners": ["lm", "original"], "classifiers": ["knn"]}
    write_config(own_files, **MINE | {"folds": 2, "studies": {"mine": study}})
    labelmetric(own_files, "run")

    def refits_after(addition, *names):
        sources = {copy / name: (copy / name).read_text() for name in names}
        for file, source in sources.items():
            file.write_text(source + addition)
        lines = labelmetric(own_files, "plan").stdout.splitlines()
        for file, source in sources.items():
            file.write_text(source)
        return {line.split()[1] for line in lines if line.startswith("fit ")}

    assert not refits_after("# A remark.\n", "learners/lm.py", "evaluation/fitting.py")
    assert not refits_after("EDIT = 1\n", "learners/nje.py", "settings/studies.py", "report/layout.py")
    assert refits_after("EDIT = 1\n", "learners/_fista.py") == {"lm"}
    for name in ("datasets/readers/delimited.py", "_utils/classes.py"):
        assert refits_after("EDIT = 1\n", name) == {"lm", "original"}


LEVELS = """import importlib, json, os, numpy, sklearn.base
class Flat(sklearn.base.BaseEstimator):
    def __init__(self, factor=1):
        self.factor = factor
    def fit(self, X, Y):
        print("fitted on", len(X), "rows, in", os.path.expanduser("~/private/place"))
        self.level_ = self.factor * importlib.import_module("levels").LEVEL * json.load(open("level.json"))
        return self
    def predict(self, X):
        return numpy.full((len(X), 4), self.level_)
    predict_proba = predict
"""


@pytest.mark.scenario
def test_no_score_is_stale_even_without_snakemakes_records(own_files):
    (own_files / "flat.py").write_text(LEVELS)
    study = {"datasets": ["a"], "pairs": [["original", "flat"], ["original", "knn"]]}
    scores = "results/mine/scores.csv"

    def predicts_labels(factor=1, in_module=1, in_file=1):
        (own_files / "levels.py").write_text(f"LEVEL = {in_module}")
        (own_files / "level.json").write_text(str(in_file))
        flat = {"class": "flat.Flat", "params": {"factor": factor}}
        write_config(
            own_files, **MINE | {"folds": 2, "studies": {"mine": study}, "classifiers": {"flat": flat}}
        )
        shutil.rmtree(own_files / ".snakemake", ignore_errors=True)
        assert "fitted on" not in labelmetric(own_files, "run", scores).stderr
        return pd.read_csv(scores).query("classifier == 'flat' and measure == 'micro_f1'").value.min() > 0

    assert predicts_labels()
    (log,) = own_files.glob("results/logs/fits/a/original+flat/*/all.log")
    assert "fitted on 30 rows, in place" in log.read_text()
    fitted = fit_times(own_files)
    assert not predicts_labels(factor=0)
    assert predicts_labels()
    assert not predicts_labels(in_module=0)
    assert predicts_labels()
    os.utime(scores, (2e10, 2e10))  # as if from a machine whose clock is ahead
    assert not predicts_labels(in_file=0)
    assert refitted(own_files, fitted) == {"original+flat"}
    assert {"flat.py", "levels.py", "level.json"} < {file.name for file in read_key(scores).files}
