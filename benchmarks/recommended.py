"""A fit of the recommended model on corel16k001, against two tuned logistic regressions."""

import warnings

from sklearn.linear_model import LogisticRegressionCV

import labelmetric as lm
from benchmarks.common import first_fold, peak_megabytes, report, timed
from labelmetric._utils.arrays import dense


def main() -> None:
    train, _ = first_fold("corel16k001")
    ours = timed(lambda: lm.recommended().fit(train.X, train.Y), 2)[0]
    report(
        "Recommended fit",
        ours,
        "TunedLogistic",
        timed(lambda: lm.TunedLogistic().fit(train.X, train.Y), 2)[0],
    )
    peer = LogisticRegressionCV(Cs=lm.TunedLogistic().Cs, cv=3, scoring="neg_log_loss")
    with warnings.catch_warnings(action="ignore"):
        theirs = timed(lambda: [peer.fit(train.X, label) for label in dense(train.Y).T], 1)[0]
    report("Recommended fit", ours, "LogisticRegressionCV per label", theirs)
    megabytes = peak_megabytes(lambda: lm.recommended().fit(train.X, train.Y))
    print(f"Recommended fit: {megabytes:.0f} MB at its peak")
