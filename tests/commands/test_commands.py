import errno
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, toy, write_config, write_csv
from numpy.testing import assert_allclose, assert_array_equal

import labelmetric as lm
from labelmetric import storage
from labelmetric.cli import main
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.scores import SCORE_COLUMNS
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.receipts import received
from labelmetric.settings.config import parse_config, with_defaults

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
X, Y = toy(80)


@pytest.fixture
def run(folder, capsys):
    write_csv(folder / "train.csv", X, Y)

    def command(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return printed.err if status == 2 else printed.out

    return command


def test_inspect_prints_the_statistics(run):
    lines = dict(line.rsplit(maxsplit=1) for line in run("inspect train.csv").splitlines()[:7])
    assert (lines["Rows"], lines["Labels"], lines["Cardinality"]) == ("80", "4", f"{Y.sum() / 80:.3f}")


def test_init_writes_a_valid_config_and_never_overwrites(run):
    run("init")
    assert list(parse_config(with_defaults()).studies) == ["mine"]
    assert "exists already" in run("init", 2)


def test_fit_then_predict_matches_features_by_name(run, folder):
    run("fit train.csv -o m")
    pd.read_csv("train.csv").iloc[:5, 5::-1].rename(columns=str.upper).assign(note="new").to_csv(
        "new.csv", sep=";", index=False
    )
    found = pd.read_csv(io.StringIO(run("predict m new.csv --neighbors 2")), keep_default_na=False)
    model = lm.recommended().fit(X, Y)
    assert_allclose(found.filter(like="score_"), model.predict_proba(X[:5]), atol=1e-4)
    assert list(found.labels) == [
        ";".join(f"l{at}" for at in np.flatnonzero(row)) for row in model.predict(X[:5])
    ]
    nearest = lm.load_model("m").kneighbors(X[:5])[1]
    assert list(found.neighbors) == [f"{row + 1};{other + 1}" for row, other in enumerate(nearest[:, 1])]


@pytest.mark.parametrize(
    ("learner", "classifier"),
    [
        ("cosine", "knn"),
        ("commu", "mlknn"),
        ("lm", "plst"),
        ("nje", "knn"),
        ("bir", "mmoc"),
        ("original", "logistic"),
    ],
)
def test_a_saved_model_predicts_as_it_did(run, monkeypatch, learner, classifier):
    from labelmetric.commands import fit

    fitted, save = [], fit.save_model
    monkeypatch.setattr(fit, "save_model", lambda model, path: (fitted.append(model), save(model, path)))
    run(f"fit train.csv -o m --learner {learner} --classifier {classifier} --scale standard")
    new = toy(30, seed=3)[0]
    assert_allclose(lm.load_model("m").scores(new), fitted[0].scores(new))
    assert b"skops" not in zipfile.ZipFile("m").read("contents.json")


@pytest.mark.parametrize("names", [{"learner": "commu"}, {"classifier": "br"}], ids=str)
def test_a_name_gives_python_the_commands_model(run, folder, names):
    tune = {"alpha": None, "theta": None, "C": [2, 3]}
    write_config(folder, seed=3, inner_folds=2, learners={"commu": {"tune": tune}})
    ((kind, name),) = names.items()
    run(f"fit train.csv -o m --{kind} {name}")
    from_python, from_command = lm.fit("train.csv", **names), lm.load_model("m")
    assert from_python.learner.get_params() == from_command.learner.get_params()
    assert from_python.classifier.get_params() == from_command.classifier.get_params()
    new = toy(30, seed=3)[0]
    assert_array_equal(from_python.scores(new), from_command.scores(new))
    assert_array_equal(from_python.predict(new), from_command.predict(new))


def test_a_name_is_tuned_and_an_estimator_is_not(run, folder):
    write_config(folder, learners={"commu": {"tune": {"alpha": None, "theta": None, "C": [2, 3]}}})
    named = lm.fit("train.csv", learner="commu", classifier=lm.KNN(3))
    assert named.learner.C in (2, 3) and named.classifier.n_neighbors == 3
    given = lm.fit("train.csv", learner=lm.COMMU(), classifier="br")
    assert given.learner.get_params()["C"] == lm.COMMU().C
    assert 0 < given.rule.threshold < 1
    with pytest.raises(lm.InputError, match="did you mean 'commu'"):
        lm.fit("train.csv", learner="comu")


def test_a_decision_by_cardinality_is_refused_for_a_model(run, folder):
    write_config(folder, classifiers={"knn": {"decision": "cardinality"}})
    (error,) = run("fit train.csv -o m --classifier knn", 2).splitlines()
    assert "classifiers.knn.decision: `cardinality`" in error and not (folder / "m").exists()


def test_only_a_methods_own_error_is_put_down_to_the_method(run, folder):
    write_csv(folder / "few.csv", X[:6], Y[:6])
    assert "few.csv: cannot fit original with knn: " in run("fit few.csv -o m --classifier knn", 2)
    error = run("fit train.csv -o m --encoder", 2)
    assert "train.csv: has no text for the encoder" in error and "cannot fit" not in error


def test_results_of_format_1_still_open():
    folder = ROOT / "tests/fixtures/format-1"
    assert storage.read(folder / "prepared.npz", "prepared data")["Y"].shape == (40, 3)
    assert np.bincount(storage.read(folder / "folds.npz", "folds")["fold_of_row"]).tolist() == [20, 20]
    assert storage.read(folder / "fits.npz", "fits")[1]["test_neighbors"].shape == (20, 10)
    assert Experiment(folder / "prepared.npz", folder / "folds.npz").tested.sum(axis=1).tolist() == [20, 20]
    repeated = Experiment(folder / "prepared.npz", folder / "repeated-folds.npz")
    assert (repeated.n_folds, set(repeated.tested.sum(axis=0))) == (4, {2})
    assert list(received(folder / "sources.npz").values()) == ["0" * 64]
    assert read_note(folder / "note.npz") == ("skipped", [], [40, 3])


def test_a_threshold_and_a_split_by_time_of_format_4_still_open():
    folder = ROOT / "tests/fixtures/format-4"
    experiment = Experiment(folder / "prepared.npz", folder / "time-folds.npz")
    assert [list(map(len, experiment.indices(fold))) for fold in (0, 1)] == [[10, 10], [20, 10]]
    model = lm.load_model(folder / "precise-recommended.model")
    assert (model.threshold, model.expected.n_rows) == (pytest.approx(0.002898, abs=1e-6), 60)


def test_stored_folds_by_id_still_load():
    folder = ROOT / "tests/fixtures/format-5"
    experiment = Experiment(folder / "prepared.npz", folder / "folds.npz")
    (customers,) = experiment.data["id_columns"]
    assert experiment.row_numbers.tolist() == [1, 2, *range(4, 26)]
    assert experiment.n_folds == 3
    for train, test in map(experiment.indices, range(3)):
        assert (len(train), len(test), set(customers[train]) & set(customers[test])) == (16, 8, set())


def test_categories_are_encoded_as_in_training(run, folder):
    colors = np.array(["red", "green", "7"])[np.arange(30) % 3]
    pd.DataFrame({"color": colors, "tags": np.char.add("=", colors)}).to_csv("colors.csv", index=False)
    run("fit colors.csv -o m --classifier knn")
    (folder / "new.csv").write_text("color\n7\nRed\n")
    assert list(pd.read_csv(io.StringIO(run("predict m new.csv"))).labels) == ["'=7", "'=red"]


def test_a_third_party_estimator_needs_trust(run, folder):
    (folder / "halving.py").write_text(
        "from sklearn.base import BaseEstimator\n"
        "class Halve(BaseEstimator):\n    def fit(self, X, Y): "
        "return self\n    def transform(self, X): return X / 2\n"
    )
    write_config(folder, learners={"halve": {"class": "halving.Halve"}})
    run("fit train.csv -o m --learner halve")
    assert "--trust halving.Halve" in run("predict m train.csv", 2)
    run("predict m train.csv --trust halving.Halve -o out.csv")
    assert_allclose(
        pd.read_csv("out.csv").filter(like="score_"), lm.MLkNN().fit(X, Y).predict_proba(X), atol=1e-5
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect nothing.csv", "nothing.csv: does not exist"),
        ("fit train.csv -o train.csv", "exists, and is not a model"),
        ("fit train.csv -o m --learner comu", "did you mean 'commu'"),
        ("fit train.csv -o m --labels l0", "only a single label"),
        ("fit few.csv -o m --classifier knn", "k = 10 neighbours among 6 rows"),
        ("compare few.csv", "6 rows, fewer than the 10 folds"),
        ("compare few.csv --folds 2", "too few for k = 10"),
        ("compare unlabelled.csv", "no label ever occurs"),
        ("predict train.csv train.csv", "not a labelmetric model"),
        ("diff . .", "holds no scores.csv"),
    ],
)
def test_bad_input_gets_one_sentence(run, folder, line, message):
    write_csv(folder / "few.csv", X[:6], Y[:6])
    write_csv(folder / "unlabelled.csv", X, 0 * Y)
    (error,) = [text for text in run(line, 2).splitlines() if not text.startswith("Notice")]
    assert message in error


def test_a_missing_feature_and_a_newer_format_are_named(run, monkeypatch):
    run("fit train.csv -o m --classifier knn")
    pd.read_csv("train.csv").drop(columns="f2").to_csv("new.csv", index=False)
    assert "new.csv: the feature 'f2' is not a column" in run("predict m new.csv", 2)
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    assert "upgrade labelmetric" in run("predict m train.csv", 2)


def test_a_full_disk_keeps_the_old_model(run, folder, monkeypatch):
    run("fit train.csv -o m --classifier knn")
    before = (folder / "m").read_bytes()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full)
    assert "m: No space left on device" in run("fit train.csv -o m --classifier mlknn", 2)
    assert (folder / "m").read_bytes() == before
    assert_array_equal(sorted(file.name for file in folder.iterdir()), ["m", "train.csv"])


def test_diff_exit_status(run, folder):
    for name, value in (("near", 0.755), ("high", 0.9)):
        (folder / name / "commu").mkdir(parents=True)
        scores = pd.DataFrame(
            [("yeast", "original", "mlknn", 0, "average_precision", value, "ok")], columns=SCORE_COLUMNS
        )
        (folder / name / "commu/scores.csv.gz").write_bytes(
            gzip.compress(scores.to_csv(index=False).encode())
        )
    assert "1 match" in run("diff near")
    assert "better" in run("diff high published", 1)
    run("diff high --allow-better")
    run("diff near --strict", 1)
    run("diff near near/commu")
    assert "-0.14500" in run("diff near high", 1)
    run("diff near high --tolerance 0.2")


def test_diff_says_when_one_side_has_fewer_folds_and_fails_for_a_cell_that_failed(run, folder):
    for name, statuses in (("whole", ["ok"] * 3), ("short", ["ok"] * 2), ("broken", ["ok", "ok", "failed"])):
        rows = [
            (dataset, "lm", "knn", fold, "coverage", 0.5, status if dataset == "a" else "ok")
            for dataset in "ab"
            for fold, status in enumerate(statuses)
        ]
        (folder / name).mkdir()
        pd.DataFrame(rows, columns=SCORE_COLUMNS).to_csv(folder / name / "scores.csv", index=False)
    assert "fewer folds" not in run("diff whole whole")
    assert "a lm knn coverage has 2 in A and 3 in B" in run("diff short whole")
    run("diff short whole --strict", 1)
    for line in ("diff broken whole", "diff whole broken"):
        assert "broken: failed for a lm knn" in run(line, 1)
    assert "1 match, 0 better, 0 worse, 1 not run" in run("diff broken whole", 1)
