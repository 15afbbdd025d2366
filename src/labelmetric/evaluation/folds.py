"""Assigning rows to folds. A row's number is the fold that tests it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Integers, Labels, Matrix, MatrixLike
from labelmetric._utils.seeds import derive_seed, global_seed
from labelmetric.datasets.grouping import Grouping, group_folds
from labelmetric.errors import InputError

NEVER_TESTED = -1
MOST_DRAWS = 20  # for a repeat whose folds an earlier one had
GROUPS = "(its duplicates, and the rows of one id or group, stay together; --drop leaves an id out)"


class Folds(NamedTuple):
    """Each is folds × rows."""

    tested: Booleans
    trained: Booleans

    @classmethod
    def testing(cls, tested: Booleans) -> Self:
        return cls(tested, ~tested)

    def indices(self) -> list[tuple[Integers, Integers]]:
        """For each fold, its training rows and its test rows."""
        return list(zip(map(np.flatnonzero, self.trained), map(np.flatnonzero, self.tested), strict=True))


def drawn_folds(
    Y: Matrix,
    grouping: Grouping,
    n_folds: int,
    *,
    repeats: int = 1,
    seed: int = 0,
    name: str = "",
    stratify: bool = False,
) -> Folds:
    """Folds that keep to the grouping. The first repeat is the same however many follow."""
    if grouping.times is not None:
        if repeats > 1 or stratify:
            raise InputError("a split by time draws nothing, so it cannot have `repeats` or `stratify`.")
        return time_folds(grouping, n_folds)
    draws: dict[bytes, Integers] = {}
    for draw in range(repeats + MOST_DRAWS):
        own_seed = derive_seed(seed, name, "folds", draw) if draw else derive_seed(seed, name, "folds")
        folds = assign_folds(Y, grouping, n_folds, own_seed, stratify)
        draws.setdefault(pd.factorize(folds)[0].tobytes(), folds)  # the same folds may have other numbers
        if len(draws) == repeats:
            return Folds.testing(tested_rows(list(draws.values())))
    raise InputError(f"it has too few rows or groups for {repeats} `repeats` with different folds.")


def assign_folds(Y: Matrix, grouping: Grouping, n_folds: int, seed: int, stratify: bool = False) -> Integers:
    n_rows, groups = Y.shape[0], grouping.groups
    if n_rows < n_folds:
        raise InputError(f"its {n_rows} rows are fewer than the {n_folds} folds.")
    if grouping.n_groups < n_folds:
        raise InputError(f"its {grouping.n_groups} groups are fewer than the {n_folds} folds {GROUPS}.")
    if not stratify or not sparse.issparse(Y):
        return group_folds(groups, n_folds, np.random.default_rng(seed))
    rows_of_group = sparse.csr_array((np.ones(n_rows), (groups, np.arange(n_rows))))
    folds = stratified_folds((rows_of_group @ Y).sign().sorted_indices(), n_folds, seed)[groups]
    if not np.isin(np.arange(n_folds), folds).all():
        raise InputError(f"it has too few rows to fill {n_folds} folds.")
    return folds


def tested_rows(repeats: Sequence[Integers]) -> Booleans:
    """Folds × rows, from each repeat's fold of each row. The folds' numbers run on over the repeats."""
    return np.vstack([folds == np.arange(folds.max() + 1)[:, None] for folds in repeats])


def time_folds(grouping: Grouping, n_folds: int) -> Folds:
    """There is one period more than there are folds, and a fold trains on all periods before its own.

    Rows of the same time stay together. A fold trains on no row of a group that it tests.
    """
    assert grouping.times is not None
    distinct, time_of_row = np.unique(grouping.times, return_inverse=True)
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
    tested, is_earlier = period_of_row == tested_period, period_of_row < tested_period
    is_of_tested_group = np.array([np.isin(grouping.groups, grouping.groups[rows]) for rows in tested])
    trained = is_earlier & ~is_of_tested_group
    if not trained.any(axis=1).all():
        raise InputError(
            f"its groups recur in its later rows, and leave no earlier row to train on {GROUPS}."
        )
    return Folds(tested, trained)


def require_respected(folds: Folds, stated: Grouping) -> None:
    """Folds that the user gives must agree with the groups and times that the user states."""
    for fold, (train, test) in enumerate(folds.indices()):
        if np.isin(stated.groups[test], stated.groups[train]).any():
            raise InputError(
                f"the given fold {fold} tests a group that it trains on; leave out the folds or the groups."
            )
        if stated.times is not None and stated.times[train].max() > stated.times[test].min():
            raise InputError(
                f"the given fold {fold} trains on later rows than it tests; leave out the folds or the times."
            )


def stratified_folds(Y: Labels, n_folds: int, seed: int) -> Integers:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""
    from skmultilearn.model_selection import IterativeStratification

    class RarestFirst(IterativeStratification):
        """Version 0.2.0 takes the labels in order of appearance, where the method takes the rarest first."""

        def _prepare_stratification(self, y: MatrixLike) -> tuple[Any, ...]:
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
