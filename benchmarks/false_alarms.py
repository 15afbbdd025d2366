"""How often the t-tests tell two equal methods apart: kNN on either half of generated, symmetric features."""

import numpy as np
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import labelmetric as lm
from labelmetric.evaluation.significance import LEVEL, paired_p_value

N_SETS, N_FOLDS, REPEATS = 400, 10, 5
HALVES = {"left": lambda X: X[:, :4], "right": lambda X: X[:, 4:]}


def generated(seed: int) -> lm.Dataset:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 8))
    return lm.Dataset(
        X, sparse.csr_array(1.0 * (X[:, :4] + X[:, 4:] + rng.normal(size=(300, 4)) > 0.5)), [], list("abcd")
    )


def main() -> None:
    methods = {name: make_pipeline(FunctionTransformer(half), lm.KNN()) for name, half in HALVES.items()}
    differences = []
    for seed in range(N_SETS):
        scores = lm.cross_validate(
            methods, generated(seed), N_FOLDS, repeats=REPEATS, measures=["micro_f1"], seed=seed
        )
        by_fold = scores.pivot_table("value", "fold", "method")
        differences.append((by_fold.left - by_fold.right).to_numpy())
    for repeats in (1, REPEATS):
        for test, overlap in (("plain", 0), ("corrected", 1 / (N_FOLDS - 1))):
            p_values = np.array([paired_p_value(one[: repeats * N_FOLDS], overlap) for one in differences])
            print(
                f"{repeats} × {N_FOLDS} folds, {test}: {np.mean(p_values < LEVEL):.1%} of {N_SETS} data sets"
            )
