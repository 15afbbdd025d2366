"""One fold of a costly entry of the default run: `python costly_fold.py METHOD STEM`.

It prints the CPU seconds, the peak megabytes and the average precision. Earlier releases run it too.
"""

import json
import resource
import sys
import time

import numpy as np
from scipy import sparse

import labelmetric as lm
from labelmetric._utils.arrays import with_storage
from labelmetric.evaluation.fitting import KeptNeighbors, Recipe, fit_fold
from labelmetric.evaluation.measures import CONVENTIONS
from labelmetric.evaluation.scoring import Scorer
from labelmetric.evaluation.trials import Rows

TENTHS = [step / 10 for step in range(1, 11)]
GRID = {"alpha": TENTHS, "theta": TENTHS, "C": list(range(1, 11))}
ORIGINAL = Recipe(lambda chosen: lm.Original())
KNN = Recipe(lambda chosen: lm.KNN(weights="distance"))
METHODS = {
    "commu": (
        Recipe(lambda chosen: lm.COMMU(**chosen), GRID, "coordinate"),
        [KNN, Recipe(lambda chosen: lm.MLkNN())],
        KeptNeighbors(10),
    ),
    "lm": (Recipe(lambda chosen: lm.LM(ridge=10.0, tol=0)), [], KeptNeighbors(10)),
    "plst": (ORIGINAL, [Recipe(lambda chosen: lm.PLST(**chosen), {"n_components": [0.2, 0.5, 1.0]})], None),
}


def main(method: str, stem: str) -> None:
    X, Y = (sparse.load_npz(f"{stem}-{part}.npz") for part in "XY")
    rows = Rows(with_storage(X), with_storage(Y, as_sparse=True))
    is_test = np.random.default_rng(0).permutation(Y.shape[0]) % 10 == 0
    train, test = rows.take(~is_test), rows.take(is_test)
    few = Rows(train.X[:300], with_storage(train.Y[:300, :250], as_sparse=True))
    fit_fold(few, few, *METHODS[method], inner_folds=2, seed=0)  # compiles
    started = time.process_time()
    record = fit_fold(train, test, *METHODS[method], inner_folds=3, seed=0)[0]
    seconds = time.process_time() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    scorer = Scorer(record, KNN.build({}), train.Y, test.Y, CONVENTIONS["paper"])
    precision = lm.evaluate(test.Y, scorer.scores, scorer.predicted)["average_precision"]
    print(json.dumps([seconds, megabytes, precision]))


if __name__ == "__main__":
    main(*sys.argv[1:])
