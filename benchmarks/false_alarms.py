"""How often the t-tests tell two equal methods apart: kNN on either half of generated, symmetric features."""

import numpy as np
from sklearn.model_selection import RepeatedKFold

import labelmetric as lm
from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.significance import LEVEL, NO_OVERLAP, Overlap, paired_p_value

N_SETS, N_ROWS, N_FOLDS, REPEATS = 1000, 300, 10, 5


def differences_in_micro_f1(seed: int) -> Floats:
    """Between the two halves, on each fold of one data set."""
    rng = np.random.default_rng(seed)
    left, right, noise = rng.normal(size=(3, N_ROWS, 4))
    Y = (left + right + noise > 0.5).astype(int)
    differences = []
    for train, test in RepeatedKFold(n_splits=N_FOLDS, n_repeats=REPEATS, random_state=seed).split(Y):
        predictions = [lm.KNN().fit(X[train], Y[train]).predict(X[test]) for X in (left, right)]
        first, second = (2 * (one * Y[test]).sum() / (one + Y[test]).sum() for one in predictions)
        differences.append(first - second)
    return np.array(differences)


def main() -> None:
    differences = list(map(differences_in_micro_f1, range(N_SETS)))
    for repeats in (1, REPEATS):
        for test, overlap in (("plain", NO_OVERLAP), ("corrected", Overlap(1 / (N_FOLDS - 1), repeats))):
            p_values = np.array([paired_p_value(one[: repeats * N_FOLDS], overlap) for one in differences])
            share = np.mean(p_values < LEVEL)
            print(f"{repeats} × {N_FOLDS} folds, {test}: {share:.1%} of {N_SETS} data sets")
