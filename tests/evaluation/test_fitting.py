import numpy as np
from helpers import toy
from numba.core import event
from sklearn.preprocessing import FunctionTransformer

from labelmetric._utils.arrays import label_matrix
from labelmetric.evaluation.fitting import KeptNeighbors, Recipe, fit_fold
from labelmetric.evaluation.trials import Rows


def test_a_fits_time_leaves_out_compiling(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr(event, "timer", lambda: now[0])

    def compile_and_work(X):
        with event.trigger_event("numba:compiler_lock"):
            now[0] += 100
        now[0] += 1
        return X

    X, Y = toy(30, 0)
    rows, learner = Rows(X, label_matrix(Y)), Recipe.of(FunctionTransformer(compile_and_work), seed=0)
    (record,) = fit_fold(rows, rows, learner, [], KeptNeighbors(3), inner_folds=3, seed=0)
    np.testing.assert_allclose(record["seconds"]["learn"], 2)  # of the training rows and of the test rows
