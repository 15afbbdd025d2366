"""The recommended model beside a tuned linear SVM, LightGBM, BOOMER and napkinXC, on the same splits.

Every fit has a process of its own. The peers' scores are kept in results/benchmarks/peers; delete that folder
to fit them again. BENCH_SETS names some of the data sets, and BENCH_METHODS some of ours, svm,
lightgbm, boomer and napkinxc.
"""

import os
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

import labelmetric as lm
from benchmarks.common import in_own_process, run_peer
from benchmarks.peer_splits import write_splits
from labelmetric._utils.arrays import Floats, Labels, TermColumns, TextMatrix, dense, label_matrix
from labelmetric._utils.ranks import mean_precision
from labelmetric.classifiers._decision import decide, label_thresholds, learn_rule
from labelmetric.classifiers.recommended._calibration import blend, fit_blend, label_prior

ROOT = Path("results/benchmarks/peers")
SETS = "emotions birds scene yeast slashdot rcv1-subset1 corel5k delicious goemotions cooking hoc movies"
PEERS = {"svm": "Linear SVM", "lightgbm": "LightGBM", "boomer": "BOOMER", "napkinxc": "napkinXC"}
TOO_SLOW = {("cooking", "lightgbm")}  # it had not ended after 15 CPU minutes
MEASURES = ("average_precision", "micro_f1", "macro_f1", "macro_f1_optimized")


def stored(folder: Path, name: str) -> Any:
    return sparse.csr_array(sparse.load_npz(folder / f"{name}.npz"))


def measured(folder: Path, scores: Floats, for_micro: Any, for_macro: Any) -> dict[str, float]:
    """Macro-F1 counts a label with no true and no predicted row as 0, as scikit-learn does."""
    truth = dense(stored(folder, "test-labels"))
    usual, tuned = (lm.evaluate(truth, scores, one.astype(int)) for one in (for_micro, for_macro))
    found = usual["average_precision"], usual["micro_f1"], usual["macro_f1_strict"], tuned["macro_f1_strict"]
    return dict(zip(MEASURES, found, strict=True))


def ours(folder: Path) -> dict[str, float]:
    X, Y, query = (stored(folder, name) for name in ("train-features", "train-labels", "test-features"))
    if (folder / "terms.npy").exists():
        words, pieces, end = np.load(folder / "terms.npy")
        X = TextMatrix(X)
        X.terms = TermColumns(range(words, pieces), range(pieces, end))
    for part in (X[:40], sparse.eye_array(40)):  # loads the compiled code
        lm.recommended().fit(part, Y[:40])
    started = time.process_time()
    model = lm.recommended().fit(X, Y)
    scores = model.predict_proba(query)
    cost = {"seconds": time.process_time() - started}
    cost["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    for_macro = lm.recommended("macro_f1").fit(X, Y).predict(query)
    return measured(folder, scores, model.decide(scores), for_macro) | cost


def peer(name: str, folder: Path) -> dict[str, float]:
    """A peer gets our calibration and our threshold rules, learned on its held-out training rows."""
    if not (folder / f"{name}.npz").exists():
        run_peer("peer_models", name, folder)
    found, Y = np.load(folder / f"{name}.npz"), label_matrix(stored(folder, "train-labels"))
    raw, truth = (found["held_scores"], found["scores"]), Y[found["held_rows"]]
    held, scores = calibrated(raw, truth, logit(label_prior(Y)))
    ranking = scores if mean_precision(truth, held) >= mean_precision(truth, raw[0]) else raw[1]
    for_micro = decide(scores, *learn_rule(held, dense(truth) > 0))
    for_macro = decide(scores, label_thresholds([held], Y.sum(axis=0) > 0), False)
    cost = {key: float(found[key]) for key in ("seconds", "megabytes")}
    return measured(folder, ranking, for_micro, for_macro) | cost


def calibrated(raw: tuple[Floats, Floats], truth: Labels, base: Floats) -> list[Floats]:
    evidence = [[one, np.broadcast_to(base, one.shape), one * base / 10] for one in raw]
    weights = fit_blend(evidence[0], dense(truth) > 0, np.random.default_rng(0))
    return [blend(one, weights) for one in evidence]


def main() -> None:
    records, methods = [], os.environ.get("BENCH_METHODS", "").split() or ["ours", *PEERS]
    for name in os.environ.get("BENCH_SETS", SETS).split():
        for folder in write_splits(name, ROOT):
            found = {"Recommended": in_own_process(ours, folder)} if "ours" in methods else {}
            wanted = [key for key in PEERS if key in methods and (name, key) not in TOO_SLOW]
            found |= {PEERS[key]: peer(key, folder) for key in wanted}
            records += [{"dataset": name, "method": method} | values for method, values in found.items()]
        print(f"{name}: done", flush=True)
    means = pd.DataFrame(records).groupby(["dataset", "method"], sort=False).mean()
    means.round(4).to_csv(ROOT / "scores.csv")
    for measure in means:
        table = means[measure].unstack(sort=False)
        if measure in MEASURES:
            table.loc["mean rank"] = table.rank(axis=1, ascending=False).mean()
        else:
            table.loc["in all"] = table.sum() if measure == "seconds" else table.max()
        digits = "%.3f" if measure in MEASURES else "%.1f"
        print("", table.rename_axis(index=None, columns=measure).to_string(float_format=digits), sep="\n")
