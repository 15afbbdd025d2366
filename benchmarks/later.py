"""LIMIC's and LSMM's objectives against plain NumPy, and what other guesses would change."""

from functools import partial

import numpy as np

import labelmetric as lm
from benchmarks.common import first_fold, report, timed
from labelmetric.classifiers import limic, lsmm
from labelmetric.classifiers._label_pairs import label_pairs
from tests.support import plain_label_specific as plain


def main() -> None:
    time_objectives()
    vary_guesses()


def time_objectives() -> None:
    for name in ("emotions", "yeast"):
        (X, labels, _), _ = first_fold(name)
        X, Y = lm.Preprocessor("standard").fit_transform(X), labels.toarray().astype(int)
        few, many = ([label_pairs(X, relevant > 0, k) for relevant in Y.T] for k in (10, 20))
        listed = [[np.column_stack(own).astype(int) for own in pairs] for pairs in (few, many)]
        grouped = [
            [own.of_anchors(of_row == at) for at in (0, 1)] for own, of_row in zip(many, Y.T, strict=True)
        ]
        coupling = np.eye(Y.shape[1]) + 200 * limic.label_laplacian(Y > 0)
        point = 0.02 * np.random.default_rng(0).normal(size=(1 + 2 * Y.shape[1], X.shape[1], X.shape[1]))
        short = point[: 1 + Y.shape[1]]
        for method, ours, theirs in (
            (
                "LIMIC",
                partial(limic.objective, short, X, few, coupling),
                partial(plain.limic, short, X, Y, listed[0], 1, 100),
            ),
            (
                "LSMM",
                partial(lsmm.objective, point, X, grouped, 100, 1e-3),
                partial(plain.lsmm, point, X, Y, listed[1], 100, 1e-3),
            ),
        ):
            (seconds, found), (plain_seconds, expected) = timed(ours), timed(theirs)
            np.testing.assert_allclose(found[1], expected[1], atol=1e-9)
            report(f"{method}'s objective and gradient on {name}", seconds, "plain NumPy", plain_seconds)


def vary_guesses() -> None:
    for name, more in (("yeast", 103), ("arts", 150), ("education", 150)):
        train, test = first_fold(name)
        for make, weak in (
            (partial(lm.LIMIC, n_components=50), {"local_penalty": 0.01, "correlation_penalty": 1}),
            (partial(lm.LSMM, n_components=50, random_state=0), {"local_penalty": 1}),
        ):
            for change in ({}, {"n_components": more}, weak):
                seconds, model = timed(partial(make(**change).fit, train.X, train.Y), 1)
                found = lm.evaluate(test.Y, model.predict_proba(test.X), model.predict(test.X))
                print(
                    f"{type(model).__name__} on {name}, {change or 'as in the study'}: {seconds:.0f} s, "
                    f"average precision {found['average_precision']:.3f}, micro-F1 {found['micro_f1']:.3f}",
                    flush=True,
                )
