"""ML-kNN on corel5k, against scikit-multilearn-ng, whose results differ: only its time counts."""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.common import first_fold, report, timed
from labelmetric._utils.arrays import dense
from labelmetric.classifiers.mlknn import MLkNN
from tests.support import oracles


def main() -> None:
    sys.path.insert(0, str(Path(sys.prefix, "peers")))
    from skmultilearn.adapt import MLkNN as Peer

    train, test = first_fold("corel5k")
    part = train.take(slice(600))
    expected = oracles.mlknn(dense(part.X), dense(part.Y), dense(test.X[:20]), 10)
    assert np.allclose(MLkNN().fit(part.X, part.Y).predict_proba(test.X[:20]), expected)
    X, Y, T = sparse.csr_matrix(train.X), sparse.csr_matrix(train.Y, dtype=int), sparse.csr_matrix(test.X)
    ours = timed(lambda: MLkNN().fit(X, Y).predict(T))[0]
    report(
        "ML-kNN fit and predict",
        ours,
        "scikit-multilearn-ng",
        timed(lambda: Peer(k=10).fit(X, Y).predict(T), 1)[0],
    )
