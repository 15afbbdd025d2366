"""Folds, joined files, and the EUR-Lex path."""

import numpy as np
import pytest
from helpers import toy
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from labelmetric import storage
from labelmetric._utils.arrays import label_matrix
from labelmetric._utils.files import sha256
from labelmetric.datasets.grouping import group_folds
from labelmetric.datasets.preparation import read_parts
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.folds import stratified_folds
from labelmetric.pipeline.specs import PrepareSpec, SplitSpec
from labelmetric.pipeline.steps import prepare, split
from labelmetric.settings.config import validated, with_defaults


def test_random_folds_are_even_and_follow_the_seed():
    first, again, other = (group_folds(np.arange(103), 10, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert set(np.bincount(first)) == {10, 11}
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_stratified_folds_spread_a_rare_label():
    Y = toy(200)[1]
    Y[:, 0] = np.arange(200) < 10
    folds = stratified_folds(label_matrix(Y), 10, 3)
    assert sorted(folds[:10]) == list(range(10))
    assert_array_equal(folds, stratified_folds(label_matrix(Y), 10, 3))


def test_parts_are_joined_by_name(tmp_path):
    (tmp_path / "a.csv").write_text("u,v,tags\n1,2,p;q\n3,4,p\n")
    (tmp_path / "b.csv").write_text("v,u,tags\n6,5,q;r\n")
    data, in_last = read_parts([tmp_path / "a.csv", tmp_path / "b.csv"], "tags", regression=False)
    assert (data.X.tolist(), data.Y.tolist()) == ([[1, 2], [3, 4], [5, 6]], [[1, 1, 0], [1, 0, 0], [0, 1, 1]])
    assert in_last.tolist() == [False, False, True]


def test_eurlex_rule_on_the_real_labels_with_generated_features(real_file, folder):
    rng = np.random.default_rng(0)
    for name in ("trn", "tst"):
        lines = real_file(f"eurlex-labels/{name}_X_Y.txt").read_text().split("\n")
        n_rows = int(lines[0].split()[0])
        Y = sparse.lil_array((n_rows, 3993))
        for row, line in enumerate(lines[1 : n_rows + 1]):
            Y[row, [int(entry.split(":")[0]) for entry in line.split()]] = 1
        with (folder / f"{name}.txt").open("wb") as stream:
            stream.write(b"%d 5000 3993\n" % n_rows)
            X = sparse.random_array((n_rows, 5000), density=0.002, rng=rng, format="csr")
            dump_svmlight_file(X, Y.tocsr(), stream, multilabel=True)
    checksums = {name: sha256(folder / name) for name in ("trn.txt", "tst.txt")}
    storage.write(folder / "receipt", "sources", {"checksums": checksums, "labels": None})
    entry = validated(with_defaults()).datasets["eurlex"]
    prepare.run(
        folder / "prepared",
        folder / "receipt",
        PrepareSpec(**entry.model_dump(include=set(PrepareSpec.model_fields))),
    )
    split.run(folder / "folds", folder / "prepared", SplitSpec(dataset="eurlex", n_folds=1, seed=0))

    found = storage.read(folder / "prepared", "prepared data")["statistics"]
    assert (found["rows"], found["labels"], found["label_sets"]) == (19314, 815, 14763)
    assert found["cardinality"] == pytest.approx(4.273, abs=5e-4)
    experiment = Experiment("prepared", "folds")
    train, test = experiment.split(
        0, {"max_features": entry.max_features, "scale": "none", "mark_empty": False}
    )
    assert (experiment.n_folds, train.X.shape[1], sparse.issparse(train.X)) == (1, 1854, True)
    assert 3809 - 34 <= test.X.shape[0] <= 3809
