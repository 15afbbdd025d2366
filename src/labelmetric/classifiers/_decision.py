"""From scores to label sets, by a rule learned from out-of-sample scores of training rows."""

from collections.abc import Iterable

import numpy as np

from labelmetric._utils.arrays import Booleans, Floats

NEVER = 2.0  # a threshold that no score reaches
N_BINS = 120  # of the log probability; F1 is flat near its best, so they can be coarse


def decide(scores: Floats, threshold: float | Floats, at_least_one: bool) -> Booleans:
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


def label_thresholds(blocks: Iterable[Floats], is_seen: Booleans) -> Floats:
    """A threshold for each label, of the best macro-F1 that blocks of calibrated probabilities promise.

    F1 is best at half its best value (Lipton et al., 2014). That value is taken as an expectation, since a
    rare label has too few rows to count it.
    """
    n_labels = len(is_seen)
    counts, expected = np.zeros((2, n_labels * N_BINS))
    for scores in blocks:
        from_the_top = np.minimum(-np.log(scores + 1e-12) * (N_BINS / 12), N_BINS - 1).astype(np.intp)
        bins = (from_the_top + N_BINS * np.arange(n_labels)).ravel()
        counts += np.bincount(bins, minlength=len(counts))
        expected += np.bincount(bins, scores.ravel(), len(counts))
    predicted, hits = (one.reshape(n_labels, N_BINS).cumsum(axis=1) for one in (counts, expected))
    return np.where(is_seen, (hits / (predicted + hits[:, -1:] + 1e-12)).max(axis=1), NEVER)
