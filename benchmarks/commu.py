"""A COMMU fit on corel16k001, against vectorised NumPy with the m × m similarity matrix."""

import numpy as np

from benchmarks.common import first_fold, peak_megabytes, report, timed
from labelmetric._utils.arrays import Floats, dense
from labelmetric.learners.commu import COMMU
from tests.support.oracles import accelerated_descent


def plain_commu(
    X: Floats, Y: Floats, alpha: float = 0.5, C: float = 10, theta: float = 0.5, k: int = 10
) -> Floats:
    m, q = Y.shape
    B = (Y / Y.sum(axis=0) - (1 - Y) / (m - Y.sum(axis=0))).T @ X
    unit = B / np.linalg.norm(B, axis=1, keepdims=True)
    G = alpha * (Y.T @ Y) / Y.sum(axis=0)[:, None] + (1 - alpha) * unit @ unit.T
    S = np.rint(Y @ G @ Y.T * 1e10)
    is_similar = np.rint(theta * 1e10) <= S
    S = np.arange(m) - S * m  # most similar first, and ties to the lower row
    np.fill_diagonal(S, np.inf)
    chosen, exists = [], []
    for side in (is_similar, ~is_similar):
        keys = np.where(side, S, np.inf)
        chosen.append(np.argpartition(keys, k, axis=1)[:, :k].copy())
        exists.append(np.isfinite(np.take_along_axis(keys, chosen[-1], axis=1)))
    margins = (Y @ (1 - G))[chosen[0]] @ Y[chosen[1]].transpose(0, 2, 1)
    margins[~(exists[0][:, :, None] & exists[1][:, None])] = -np.inf
    Z = X @ B.T
    near, far = ((Z[:, None] - Z[rows]) ** 2 for rows in chosen)

    def violations(w: Floats) -> Floats:
        return (margins + (near @ w)[:, :, None] - (far @ w)[:, None]).reshape(m, -1).clip(0)

    def gradient(w: Floats) -> Floats:
        found = violations(w)
        j, n = np.divmod(found.argmax(axis=1), k)
        return 2 * C / m * found.max(axis=1) @ (near[np.arange(m), j] - far[np.arange(m), n])

    return accelerated_descent(
        lambda w: C / m * np.sum(violations(w).max(axis=1) ** 2),
        gradient,
        lambda w: np.abs(w).sum(),
        lambda a, L: np.maximum(a - 1 / L, 0),
        np.full(q, 1 / q),
        0.01 * m * C,
        lambda old, new: old - new <= 1e-3 * old,
        100,
    )[0]


def main() -> None:
    train, _ = first_fold("corel16k001")
    X, Y = dense(train.X), dense(train.Y)
    (ours, model), (theirs, weights) = (
        timed(lambda: COMMU().fit(train.X, train.Y)),
        timed(lambda: plain_commu(X, Y), 1),
    )
    assert np.allclose(model.weights_, weights, rtol=1e-3)
    report("COMMU fit", ours, "plain NumPy", theirs)
    report(
        "COMMU fit",
        peak_megabytes(lambda: COMMU().fit(train.X, train.Y)),
        "plain NumPy",
        peak_megabytes(lambda: plain_commu(X, Y)),
        "MB",
    )
