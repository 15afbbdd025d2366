"""The paper's 1000-point grid on one split of Arts, against 1000 separate fits and evaluations."""

import warnings

import numpy as np
from sklearn.pipeline import make_pipeline

import labelmetric as lm
from benchmarks.common import first_fold, report, timed
from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.measures import CONVENTIONS
from labelmetric.evaluation.tuning import candidates, score_candidates


def main() -> None:
    rows, _ = first_fold("arts")
    train, held_out = rows.take(slice(1200)), rows.take(slice(1200, None))
    X, Y, T, truth = train.X, train.Y, held_out.X, held_out.Y
    tenths = [step / 10 for step in range(1, 11)]
    grid = candidates({"alpha": tenths, "theta": tenths, "C": range(1, 11)})

    def separately(params: dict[str, float]) -> float:
        scores = make_pipeline(lm.COMMU(**params), lm.MLkNN()).fit(X, Y).predict_proba(T)
        return lm.evaluate(truth, scores, scores >= 0.5)["average_precision"]

    def together() -> Floats:
        return score_candidates(lm.COMMU(), lm.MLkNN(), grid, [{}], train, held_out, CONVENTIONS["paper"])[0]

    ours = theirs = np.inf
    for _ in range(3):  # in turns, so that a slow spell of the machine hits both
        with warnings.catch_warnings(action="ignore"):
            seconds, expected = timed(lambda: list(map(separately, grid)), 1)
        theirs = min(theirs, seconds)
        seconds, found = timed(together, 1)
        ours = min(ours, seconds)
    assert np.array_equal(found[:, 0], expected)
    report("COMMU's grid", ours, "separate fits", theirs)
