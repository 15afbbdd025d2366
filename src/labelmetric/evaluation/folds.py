"""Assigning rows to folds. A row's number is the fold that tests it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Integers, Labels, Matrix
from labelmetric._utils.seeds import derive_seed, global_seed
from labelmetric.errors import InputError

NEVER_TESTED = -1


class Folds(NamedTuple):
    """Each is folds × rows."""

    tested: Booleans
    trained: Booleans

    @classmethod
    def testing(cls, tested: Booleans) -> Self:
        return cls(tested, ~tested)


def random_folds(n_rows: int, n_folds: int, seed: int) -> Integers:
    return np.random.default_rng(seed).permutation(n_rows) % n_folds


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


def repeated_folds(
    Y: Matrix, n_folds: int, repeats: int, seed: int, name: str, stratify: bool, groups: Any = None
) -> Booleans:
    """The first repeat is the same however many follow."""
    seeds = [derive_seed(seed, name, "folds")]
    seeds += [derive_seed(seed, name, "folds", repeat) for repeat in range(1, repeats)]
    if groups is not None:
        return tested_rows([group_folds(groups, n_folds, own) for own in seeds])
    return tested_rows([assign_folds(Y, n_folds, own, stratify) for own in seeds])


def group_folds(groups: Any, n_folds: int, seed: int) -> Integers:
    """Each group goes whole to the fold with the fewest rows, the largest groups first."""
    group_of_row = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    sizes = np.bincount(group_of_row)
    if len(sizes) < n_folds:
        raise InputError(f"its {len(sizes)} groups are fewer than the {n_folds} folds.")
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    fold_of_group = np.empty(len(sizes), np.int64)
    fold_sizes = np.zeros(n_folds)
    for group in largest_first:
        smallest_fold = fold_sizes.argmin()
        fold_of_group[group] = smallest_fold
        fold_sizes[smallest_fold] += sizes[group]
    return fold_of_group[group_of_row]


def time_folds(times: Any, n_folds: int, repeats: int) -> Folds:
    """There is one period more than there are folds, and a fold trains on all periods before its own.

    Rows of the same time stay together.
    """
    if repeats > 1:
        raise InputError("a split by time has nothing to draw again, so `repeats` must be 1.")
    distinct, time_of_row = np.unique(times, return_inverse=True)
    if len(distinct) <= n_folds:
        raise InputError(f"its {len(distinct)} different times are too few for {n_folds} folds.")
    ordered = np.sort(time_of_row)
    period_starts = [0]
    for fold in range(n_folds):
        even_start = ordered[len(ordered) * (fold + 1) // (n_folds + 1)]
        # Each period needs a time of its own, and must leave one for each that follows.
        earliest, latest = period_starts[-1] + 1, len(distinct) - n_folds + fold
        period_starts.append(int(np.clip(even_start, earliest, latest)))
    period_of_row = np.searchsorted(period_starts, time_of_row, side="right") - 1
    tested_period = np.arange(1, n_folds + 1)[:, None]
    return Folds(tested=period_of_row == tested_period, trained=period_of_row < tested_period)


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
    with global_seed(seed):
        splits = RarestFirst(n_folds, order=1).split(order, sparse.csr_matrix(Y[order]))
        for fold, (_, test) in enumerate(splits):
            folds[order[test]] = fold
    return folds
