"""Exact 10-NN of corel16k001's test rows, against faiss and scikit-learn."""

from functools import partial

import faiss
import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import first_fold, report, timed
from labelmetric._utils.arrays import Floats, Integers, Matrix, dense
from labelmetric.learners.commu import label_bases
from labelmetric.neighbors.search import nearest


def with_faiss(train: Floats, query: Floats) -> Integers:
    index = faiss.IndexFlatL2(train.shape[1])
    index.add(train)
    return index.search(query, 10)[1]


def with_sklearn(train: Matrix, query: Matrix) -> Integers:
    return NearestNeighbors(n_neighbors=10, algorithm="brute").fit(train).kneighbors(query)[1]


def main() -> None:
    train, test = first_fold("corel16k001")
    bases = label_bases(train.X, train.Y).T
    for name, rows, query in (("dense", train.X @ bases, test.X @ bases), ("sparse", train.X, test.X)):
        ours, found = timed(partial(nearest, rows, query), 7)
        every = dense(rows)
        for point, own in zip(dense(query[::30]), found[::30], strict=True):
            assert (np.argsort(((every - point) ** 2).cumsum(axis=1)[:, -1], kind="stable")[:10] == own).all()
        singles = every.astype(np.float32), dense(query).astype(np.float32)
        report(f"10-NN, {name}", ours, "faiss", timed(partial(with_faiss, *singles), 7)[0])
        report(f"10-NN, {name}", ours, "scikit-learn", timed(partial(with_sklearn, rows, query))[0])
