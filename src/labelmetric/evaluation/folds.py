"""Assigning rows to folds. A row's number is the fold that tests it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Integers, Labels, Matrix
from labelmetric._utils.seeds import derive_seed
from labelmetric.errors import InputError

NEVER_TESTED = -1


def random_folds(n_rows: int, n_folds: int, seed: int) -> Integers:
    return np.random.default_rng(seed).permutation(n_rows) % n_folds


def predefined_fold(is_test: Booleans) -> Integers:
    return np.where(is_test, 0, NEVER_TESTED)


def assign_folds(Y: Matrix, n_folds: int, seed: int, stratify: bool = False) -> Integers:
    if Y.shape[0] < n_folds:
        raise InputError(f"its {Y.shape[0]} rows are fewer than the {n_folds} folds.")
    if not stratify or not sparse.issparse(Y):
        return random_folds(Y.shape[0], n_folds, seed)
    folds = stratified_folds(Y, n_folds, seed)
    if not np.isin(np.arange(n_folds), folds).all():
        raise InputError(f"it has too few rows to fill {n_folds} folds.")
    return folds


def tested_rows(repeats: Sequence[Integers]) -> Booleans:
    """Folds × rows, from each repeat's fold of each row. The folds' numbers run on over the repeats."""
    return np.vstack([folds == np.arange(folds.max() + 1)[:, None] for folds in repeats])


def repeated_folds(Y: Matrix, n_folds: int, repeats: int, seed: int, name: str, stratify: bool) -> Booleans:
    """The first repeat is the same however many follow."""
    seeds = [derive_seed(seed, name, "folds", *[repeat][:repeat]) for repeat in range(repeats)]
    return tested_rows([assign_folds(Y, n_folds, own, stratify) for own in seeds])


def stratified_folds(Y: Labels, n_folds: int, seed: int) -> Integers:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""
    from skmultilearn.model_selection import IterativeStratification

    class RarestFirst(IterativeStratification):
        """Version 0.2.0 takes the labels in order of appearance, where the method takes the rarest first."""

        def _prepare_stratification(self, y: Any) -> tuple[Any, ...]:
            *before, rows_by_label, folds = super()._prepare_stratification(y)
            return *before, dict(sorted(rows_by_label.items(), key=lambda item: len(item[1]))), folds

    order = np.random.default_rng(seed).permutation(Y.shape[0])
    folds = np.empty(Y.shape[0], dtype=np.int64)
    # Its `random_state` raises, and it breaks ties with NumPy's global generator.
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        splits = RarestFirst(n_folds, order=1).split(order, sparse.csr_matrix(Y[order]))
        for fold, (_, test) in enumerate(splits):
            folds[order[test]] = fold
    finally:
        np.random.set_state(state)
    return folds
