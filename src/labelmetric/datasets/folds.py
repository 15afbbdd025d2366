"""Assigning rows to folds. A row's number is the fold that tests it."""

import numpy as np
from scipy import sparse

from labelmetric.arrays import Booleans, Integers, Labels

NEVER_TESTED = -1


def random_folds(n_rows: int, n_folds: int, seed: int) -> Integers:
    return np.random.default_rng(seed).permutation(n_rows) % n_folds


def predefined_fold(is_test: Booleans) -> Integers:
    return np.where(is_test, 0, NEVER_TESTED)


def stratified_folds(Y: Labels, n_folds: int, seed: int) -> Integers:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""
    from skmultilearn.model_selection import IterativeStratification

    order = np.random.default_rng(seed).permutation(Y.shape[0])
    folds = np.empty(Y.shape[0], dtype=np.int64)
    # Its `random_state` raises, and it breaks ties with NumPy's global generator.
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        splits = IterativeStratification(n_folds, order=1).split(order, sparse.csr_matrix(Y[order]))
        for fold, (_, test) in enumerate(splits):
            folds[order[test]] = fold
    finally:
        np.random.set_state(state)
    return folds
