"""The BiR paper's claim that its training time is linear in the rows.

The rule: it holds where log time against log rows has a slope of at most 1.15.
"""

import numpy as np

from benchmarks.common import first_fold, timed
from labelmetric.learners.bir import BiR

DATASETS, SHARES = ("corel5k", "corel16k001", "delicious"), (1 / 8, 1 / 4, 1 / 2, 1)
STEEPEST = 1.15


def main() -> None:
    for name in DATASETS:
        train = first_fold(name)[0]
        order = np.random.default_rng(0).permutation(train.X.shape[0])
        sizes = [int(share * len(order)) for share in SHARES]
        BiR(max_epochs=1).fit(train.X[:500], train.Y[:500])  # compiles
        seconds, epochs = [], []
        for size in sizes:
            rows, model = train.take(order[:size]), BiR(squared_margin=False, random_state=0)
            seconds.append(timed(lambda model=model, rows=rows: model.fit(rows.X, rows.Y), repeats=1)[0])
            epochs.append(model.n_iter_)
        print(f"{name}: {sizes} rows take {np.round(seconds, 1).tolist()} s in {epochs} epochs")
        for what, times in (("an epoch", np.divide(seconds, epochs)), ("the whole fit", seconds)):
            slope = np.polyfit(np.log(sizes), np.log(times), 1)[0]
            print(f"  {what}: slope {slope:.2f}, so the claim {'holds' if slope <= STEEPEST else 'fails'}")
