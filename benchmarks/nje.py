"""How far chance moves the cells of the study `nje`: each run has its own seed and order of training rows.

The order decides which of several equally near rows ML-kNN takes. BENCH_RUNS is the number of runs.
"""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import labelmetric as lm
from benchmarks.common import catalogue_files
from labelmetric._utils.arrays import Matrix
from labelmetric.evaluation.thresholds import cardinality_threshold
from labelmetric.report.published import published_cells

CELL = ["dataset", "learner", "classifier", "measure"]
SLOW_ECC = ("nje-enron", "nje-yeast", "nje-scene")  # these get no further runs of 50 chains


def methods(name: str, X: Matrix, Y: Matrix, T: Matrix, seed: int) -> Iterator[tuple[str, str, Any]]:
    """Each method's scores on the test rows T."""
    yield "original", "mlknn", lm.MLkNN().fit(X, Y).predict_proba(T)
    if name not in SLOW_ECC:
        ensemble = lm.ECC(lm.IBk(), n_chains=50, votes=True, random_state=seed)
        yield "original", "ecc-knn", ensemble.fit(X, Y).predict_proba(T)
    learner = lm.NJE(forest_per_component=True, rescale=True, random_state=seed)
    X, T = learner.fit_transform(X, Y), learner.transform(T)
    yield "nje", "mlknn", lm.MLkNN().fit(X, Y).predict_proba(T)
    yield "nje", "br-knn", lm.BinaryRelevance(lm.IBk()).fit(X, Y).predict_proba(T)
    yield (
        "nje",
        "chain-knn",
        lm.ClassifierChain(lm.IBk(), votes=True, random_state=seed).fit(X, Y).predict_proba(T),
    )


def main() -> None:
    published, rows = published_cells("nje").set_index(CELL)["mean"], []
    for name in published.index.unique("dataset"):
        train, test = map(lm.load, catalogue_files(name))
        scaler = lm.Preprocessor("minmax").fit(train.X)
        X, T = scaler.transform(train.X), scaler.transform(test.X)
        for seed in range(int(os.environ.get("BENCH_RUNS", "5"))):
            order = np.random.default_rng(seed).permutation(X.shape[0])
            for *pair, scores in methods(name, X[order], train.Y[order], T, seed):
                predicted = scores >= cardinality_threshold(scores, train.Y.sum(axis=1).mean())
                measures = lm.evaluate(test.Y, scores, predicted, "meka")
                rows += [(name, *pair, measure, value) for measure, value in measures.items()]
    cells = (
        pd.DataFrame(rows, columns=[*CELL, "value"]).groupby(CELL).value.agg(["min", "max", "mean", "std"])
    )
    cells = cells.join(published.rename("logged"), how="inner")
    cells["outside"] = np.maximum(cells["min"] - cells.logged, cells.logged - cells["max"]).clip(lower=0)
    print(cells.round(4).to_csv())
