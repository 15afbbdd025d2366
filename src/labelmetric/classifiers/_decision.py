"""From scores to label sets, by a rule learned from out-of-sample scores of training rows."""

import numpy as np

from labelmetric._utils.arrays import Booleans, Floats

NEVER = 2.0  # a threshold that no score reaches


def decide(scores: Floats, threshold: float, at_least_one: bool) -> Booleans:
    relevant = scores >= threshold
    if at_least_one:
        relevant[np.arange(len(scores)), scores.argmax(axis=1)] = True
    return relevant


def learn_rule(scores: Floats, truth: Booleans) -> tuple[float, bool]:
    """One threshold for all labels, of the best micro-F1; and whether a row always gets its top label.

    It does if at least 95% of the rows have a label.
    """
    if not truth.any():
        return NEVER, False
    at_least_one = bool(truth.any(axis=1).mean() >= 0.95)
    forced = decide(scores, NEVER, at_least_one)
    # F1 is flat near its best, so the best of a grid is steadier than the best cut between two scores.
    grid = np.linspace(0.02, 0.8, 79)

    def counts_from(chosen: Booleans) -> Floats:
        by_bin, _ = np.histogram(scores[chosen & ~forced], np.append(grid, np.inf))
        return by_bin[::-1].cumsum()[::-1] + (chosen & forced).sum()

    f1 = 2 * counts_from(truth) / (truth.sum() + counts_from(np.ones_like(truth)))
    smooth = np.convolve(np.pad(f1, 3, mode="edge"), np.ones(7) / 7, mode="valid")
    best = np.flatnonzero(smooth >= smooth.max() - 1e-12)
    return float(grid[best[len(best) // 2]]), at_least_one
