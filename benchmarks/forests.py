"""One of NJE's sixteen forests, against scikit-learn's and, if it is installed, LightGBM's."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import labelmetric as lm
from benchmarks.common import first_fold, report, timed


def main() -> None:
    for name in ("arts", "genbase", "yeast"):
        (X, Y, _), _ = first_fold(name)
        ours, fitted = timed(partial(lm.NJE(1, n_epochs=100, random_state=0).fit, X, Y))
        per_split = int(np.log2(X.shape[1])) + 1
        peers = {"scikit-learn": RandomForestRegressor(100, max_features=per_split)}
        if find_spec("lightgbm"):
            from lightgbm import LGBMRegressor

            # As near as it comes: it bins the features, and samples rows without replacement.
            deep = {"num_leaves": X.shape[0], "min_child_samples": 1, "min_data_in_bin": 1, "verbose": -1}
            sampled = {
                "subsample": 0.632,
                "subsample_freq": 1,
                "feature_fraction_bynode": per_split / X.shape[1],
            }
            peers["LightGBM"] = LGBMRegressor(boosting_type="rf", n_jobs=1, **deep, **sampled)
        for peer, model in peers.items():
            report(
                f"100 trees on {name}", ours, peer, timed(partial(model.fit, X, fitted.targets_[:, 0]), 1)[0]
            )
