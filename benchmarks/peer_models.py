"""`python peer_models.py PEER FOLDER`: tune one peer on a split, and store its scores.

This runs in the peers' environment, so it imports nothing of labelmetric. A peer's candidates are compared by
average precision on held-out training rows, and the best is fitted again on all of them.
"""

import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

INNER_FOLDS = 4
ENOUGH_HELD_OUT = 400  # rows; the remaining inner folds are then skipped
MANY_LABELS = 20  # from here on the boosters get one candidate, for lack of time


class LinearSVM:
    def candidates(self, X: Any, Y: Any) -> list[Any]:
        scalings = ["none", "tfidf"] if sparse.issparse(X) else ["none", "standard"]
        return [(scaling, C) for scaling in scalings for C in (0.01, 0.1, 1.0)]

    def scores(self, candidate: Any, X: Any, Y: Any, query: Any, truth: Any) -> np.ndarray:
        X, query = scaled(candidate[0], X, query)
        margins = np.full((query.shape[0], Y.shape[1]), -2.0)
        for label, column in varying(Y):
            machine = LinearSVC(C=candidate[1], tol=1e-2, random_state=0).fit(X, column)
            margins[:, label] = machine.decision_function(query)
        return margins


class LightGBM:
    """One model a label. The held-out rows stop its boosting, and the last fit takes as many rounds."""

    def __init__(self) -> None:
        self.rounds: dict[Any, list[int]] = {}

    def candidates(self, X: Any, Y: Any) -> list[Any]:
        return [(15, 0.1)] if Y.shape[1] > MANY_LABELS else [(7, 0.05), (31, 0.05)]

    def scores(self, candidate: Any, X: Any, Y: Any, query: Any, truth: Any) -> np.ndarray:
        import lightgbm

        params = {"objective": "binary", "num_leaves": candidate[0], "learning_rate": candidate[1]}
        params |= {"feature_fraction": 0.3, "min_data_in_leaf": 5, "lambda_l2": 1, "max_bin": 63}
        params |= {"num_threads": 1, "verbose": -1, "force_row_wise": sparse.issparse(X)}
        rows = lightgbm.Dataset(X, np.zeros(X.shape[0]), params=params).construct()
        held = rows.create_valid(query, np.zeros(query.shape[0]), params=params).construct()
        logits = np.full((query.shape[0], Y.shape[1]), -12.0)
        for label, column in varying(Y):
            rows.set_label(column)
            rounds = self.rounds.setdefault((candidate, label), [])
            if truth is None:
                model = lightgbm.train(params, rows, int(1.1 * np.mean(rounds or [10])))
            else:
                held.set_label(truth[:, [label]].toarray().ravel())
                stop = lightgbm.early_stopping(round(1 / candidate[1]), verbose=False)
                model = lightgbm.train(params, rows, 600, [held], callbacks=[stop])
                rounds.append(model.best_iteration)
            logits[:, label] = model.predict(query, raw_score=True, num_threads=1)
        return logits


class Boomer:
    """Its default 1000 rules. On many labels each rule predicts all of them, or most would get no rule."""

    def candidates(self, X: Any, Y: Any) -> list[Any]:
        return ["complete"] if Y.shape[1] > MANY_LABELS else ["single", "complete"]

    def scores(self, candidate: Any, X: Any, Y: Any, query: Any, truth: Any) -> np.ndarray:
        from mlrl.boosting import BoomerClassifier

        serial = dict.fromkeys(
            ("parallel_rule_refinement", "parallel_statistic_update", "parallel_prediction"), "false"
        )
        model = BoomerClassifier(random_state=1, head_type=candidate, time_limit=90, **serial)
        return model.fit(X, Y.toarray().astype(np.uint8)).predict(query, predict_scores=True)


class NapkinXC:
    """A probabilistic label tree, with rows of length 1."""

    def candidates(self, X: Any, Y: Any) -> list[Any]:
        return [("tfidf" if sparse.issparse(X) else "standard", C) for C in (1, 3, 10)]

    def scores(self, candidate: Any, X: Any, Y: Any, query: Any, truth: Any) -> np.ndarray:
        from napkinxc.models import PLT

        X, query = (sparse.csr_matrix(one, dtype=np.float32) for one in scaled(candidate[0], X, query))
        with tempfile.TemporaryDirectory() as folder:
            model = PLT(folder, liblinear_c=candidate[1], weights_threshold=0.01, seed=1, threads=1)
            model.fit(X, Y.tolil().rows.tolist())
            found = model.predict_proba(query, top_k=min(Y.shape[1], 200))
        probabilities = np.zeros((query.shape[0], Y.shape[1]))
        for row, pairs in zip(probabilities, found, strict=True):
            row[[label for label, _ in pairs]] = [probability for _, probability in pairs]
        probabilities = probabilities.clip(1e-5, 1 - 1e-5)
        return np.log(probabilities / (1 - probabilities))


PEERS = {"svm": LinearSVM, "lightgbm": LightGBM, "boomer": Boomer, "napkinxc": NapkinXC}


def scaled(scaling: str, X: Any, query: Any) -> tuple[Any, Any]:
    if scaling == "none":
        return X, query
    step = (TfidfTransformer() if scaling == "tfidf" else StandardScaler()).fit(X)
    return step.transform(X), step.transform(query)


def varying(Y: Any) -> Iterator[tuple[int, np.ndarray]]:
    columns = Y.tocsc()
    for label in np.flatnonzero((columns.getnnz(0) > 0) & (columns.getnnz(0) < Y.shape[0])):
        yield label, columns[:, [label]].toarray().ravel()


def matrix(path: Path) -> Any:
    X = sparse.csr_matrix(sparse.load_npz(path))
    return X if X.nnz < 0.1 * X.shape[0] * X.shape[1] else X.toarray()


def main(name: str, folder: Path) -> None:
    kind = "words" if name in ("lightgbm", "boomer") and (folder / "train-words.npz").exists() else "features"
    X, query = (matrix(folder / f"{part}-{kind}.npz") for part in ("train", "test"))
    Y, peer = sparse.csr_matrix(sparse.load_npz(folder / "train-labels.npz")), PEERS[name]()
    started = time.process_time()
    folds = np.random.default_rng(0).permutation(X.shape[0]) % INNER_FOLDS
    n_folds = min(-(-ENOUGH_HELD_OUT * INNER_FOLDS // X.shape[0]), INNER_FOLDS)
    held = [folds == fold for fold in range(n_folds)]
    rows = np.concatenate([np.flatnonzero(one) for one in held])
    trials = {
        candidate: np.vstack([peer.scores(candidate, X[~one], Y[~one], X[one], Y[one]) for one in held])
        for candidate in peer.candidates(X, Y)
    }
    ranked = min(len(rows), 2000)
    best = max(
        trials,
        key=lambda one: label_ranking_average_precision_score(
            Y[rows[:ranked]].toarray(), trials[one][:ranked]
        ),
    )
    np.savez(
        folder / f"{name}.npz",
        scores=peer.scores(best, X, Y, query, None),
        held_rows=rows,
        held_scores=trials[best],
        chosen=str(best),
        seconds=time.process_time() - started,
        megabytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1], Path(sys.argv[2]))
