"""From scores to label sets, by a rule learned from out-of-sample scores of training rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from labelmetric._utils.arrays import Booleans, Floats

NEVER = 2.0  # a threshold that no score reaches
N_BINS = 120  # of the log probability; F1 is flat near its best, so they can be coarse
LOG_RANGE = 12  # the bins reach down to a probability of e⁻¹²
N_THRESHOLDS = 79
SMOOTHING = 7  # neighbouring thresholds whose F1 is averaged


class Rule(NamedTuple):
    threshold: float
    at_least_one: bool  # whether a row always gets its top label


def decide(scores: Floats, threshold: float | Floats, at_least_one: bool) -> Booleans:
    relevant = scores >= threshold
    if at_least_one:
        relevant[np.arange(len(scores)), scores.argmax(axis=1)] = True
    return relevant


def learn_rule(scores: Floats, truth: Booleans) -> Rule:
    """One threshold for all labels, of the best micro-F1; and whether a row always gets its top label.

    It does not if that would give a label to a row that has none, and that the threshold rightly leaves so.
    """
    is_probability = scores.min() >= 0 and scores.max() <= 1 + 1e-9
    if not truth.any():
        return Rule(NEVER if is_probability else np.finfo(float).max, False)
    threshold = _best_threshold(scores, truth, is_probability, at_least_one=False)
    if (~truth.any(axis=1) & (scores.max(axis=1) < threshold)).any():
        return Rule(threshold, at_least_one=False)
    return Rule(_best_threshold(scores, truth, is_probability, at_least_one=True), at_least_one=True)


def _best_threshold(scores: Floats, truth: Booleans, is_probability: bool, at_least_one: bool) -> float:
    forced = decide(scores, np.inf, at_least_one)  # predicted under any threshold
    # F1 is flat near its best, so the best of a grid is steadier than the best cut between two scores.
    if is_probability:
        grid = np.linspace(0.02, 0.8, N_THRESHOLDS)
    else:  # from predicting four times the true number of labels to a quarter of it
        lowest, highest = np.quantile(scores, [max(1 - 4 * truth.mean(), 0), 1 - truth.mean() / 4])
        grid = np.linspace(lowest, highest, N_THRESHOLDS)

    def n_predicted(among: Booleans) -> Floats:
        """Under each threshold of the grid."""
        by_bin, _ = np.histogram(scores[among & ~forced], np.append(grid, np.inf))
        return by_bin[::-1].cumsum()[::-1] + (among & forced).sum()

    f1 = 2 * n_predicted(truth) / (truth.sum() + n_predicted(np.ones_like(truth)))
    padded = np.pad(f1, SMOOTHING // 2, mode="edge")
    smooth = np.convolve(padded, np.ones(SMOOTHING) / SMOOTHING, mode="valid")
    best = np.flatnonzero(smooth >= smooth.max() - 1e-12)
    return float(grid[best[len(best) // 2]])


def label_thresholds(blocks: Iterable[Floats], is_seen: Booleans) -> Floats:
    """A threshold for each label, of the best macro-F1 that blocks of calibrated probabilities promise.

    F1 is best at half its best value (Lipton et al., 2014). That value is taken as an expectation, since a
    rare label has too few rows to count it.
    """
    n_labels = len(is_seen)
    counts, expected = np.zeros((2, n_labels * N_BINS))
    for scores in blocks:
        from_the_top = np.minimum(-np.log(scores + 1e-12) * (N_BINS / LOG_RANGE), N_BINS - 1).astype(np.intp)
        bins = (from_the_top + N_BINS * np.arange(n_labels)).ravel()
        counts += np.bincount(bins, minlength=len(counts))
        expected += np.bincount(bins, scores.ravel(), len(counts))
    # For each label, and a threshold at the foot of each bin:
    predicted = counts.reshape(n_labels, N_BINS).cumsum(axis=1)
    hits = expected.reshape(n_labels, N_BINS).cumsum(axis=1)
    relevant = hits[:, -1:]
    half_f1 = hits / (predicted + relevant + 1e-12)
    return np.where(is_seen, half_f1.max(axis=1), NEVER)
