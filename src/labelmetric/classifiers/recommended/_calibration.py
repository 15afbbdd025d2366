"""Blending several scores into one probability, by a logistic regression that all labels share."""

import numpy as np
from scipy import optimize
from scipy.special import expit, logit

from labelmetric._utils.arrays import Booleans, Floats, Integers, Labels

MOST_NEGATIVES = 200_000
MOST_ROWS, MOST_CELLS = 10_000, 2_000_000
RIDGE = 1.0
KNOTS = np.array([-4.0, -2.0, 0.0, 2.0])  # in log odds
LEAST_SLOPE, MOST_SLOPE = 0.05, 1.2  # a steeper one would round the surest scores to 1
SLOPE_RIDGE = 10.0  # towards a slope of 1


def calibration_rows(Y: Labels, rng: np.random.Generator) -> Integers:
    """A sample that is enough for a few shared weights, and small as a dense array."""
    return np.sort(rng.permutation(Y.shape[0])[: min(MOST_ROWS, 1 + MOST_CELLS // Y.shape[1])])


def label_prior(Y: Labels) -> Floats:
    """The share of rows with each label, kept from 0 and 1."""
    return (Y.sum(axis=0) + 0.5) / (Y.shape[0] + 1)


def share_logit(shares: Floats, prior: Floats) -> Floats:
    """Log odds of a vote. A little of the prior keeps them finite."""
    return logit(0.97 * shares + 0.03 * prior)


def soft_logit(values: Floats, prior: Floats) -> Floats:
    """Log odds of a regression output, which may lie outside (0, 1). It still rises there."""
    squared_softness = 0.01 * prior * (1 - prior)

    def positive(part: Floats) -> Floats:
        return part + np.sqrt(part**2 + squared_softness)

    return np.log(positive(values) / positive(1 - values))


def fit_blend(evidence: list[Floats], truth: Booleans, rng: np.random.Generator) -> Floats:
    """An intercept and a weight for each rows × labels array of evidence, by damped Newton steps."""
    negative_share = min(MOST_NEGATIVES / max((~truth).sum(), 1), 1)
    kept = truth | (rng.random(truth.shape) < negative_share)
    design = np.column_stack([np.ones(kept.sum()), *(array[kept] for array in evidence)])
    target = truth[kept]
    importance = np.where(target, 1, 1 / negative_share)  # undoes the thinning of the negatives

    def loss(weights: Floats) -> float:
        logits = design @ weights
        return float(importance @ (np.logaddexp(0, logits) - target * logits) + RIDGE * weights @ weights / 2)

    weights = np.zeros(design.shape[1])
    value = loss(weights)
    for _ in range(50):
        probability = expit(design @ weights)
        gradient = design.T @ (importance * (probability - target)) + RIDGE * weights
        curvature = design.T * (importance * probability * (1 - probability)) @ design
        step = np.linalg.solve(curvature + RIDGE * np.eye(len(weights)), gradient)
        if gradient @ step < 1e-6 * value:
            break
        while (new_value := loss(weights - step)) > value:
            step /= 2
        weights, value = weights - step, new_value
    return weights


def blend(evidence: list[Floats], weights: Floats) -> Floats:
    """The probabilities under the weights of `fit_blend`."""
    logits = weights[0] + sum(weight * array for weight, array in zip(weights[1:], evidence, strict=True))
    return expit(np.clip(logits, -700, 30))


def _segments(logits: Floats) -> list[Floats]:
    """The basis of a linear spline: how far each value reaches into the segment after each knot."""
    ends = [*KNOTS[1:], np.inf]
    return [np.clip(logits, start, end) - start for start, end in zip(KNOTS, ends, strict=True)]


def fit_slopes(probabilities: Floats, truth: Booleans) -> Floats:
    """A slope after each knot of the log odds, all positive, so that `bent` changes no ranking.

    One straight line serves the many low scores, and makes the highest too sure, as people leave tags out.
    """
    logits = logit(probabilities)
    is_high = logits > KNOTS[0]
    design, target = np.column_stack(_segments(logits[is_high])), truth[is_high]

    def loss(slopes: Floats) -> tuple[float, Floats]:
        bent_logits = KNOTS[0] + design @ slopes
        log_loss = np.sum(np.logaddexp(0, bent_logits) - target * bent_logits)
        penalty = SLOPE_RIDGE * np.sum((slopes - 1) ** 2) / 2
        return log_loss + penalty, design.T @ (expit(bent_logits) - target) + SLOPE_RIDGE * (slopes - 1)

    bounds = [(LEAST_SLOPE, MOST_SLOPE)] * len(KNOTS)
    return optimize.minimize(loss, np.ones(len(KNOTS)), jac=True, method="L-BFGS-B", bounds=bounds).x


def bent(probabilities: Floats, slopes: Floats) -> Floats:
    """The probabilities, with their log odds put through the linear spline of `fit_slopes`."""
    is_high = probabilities > expit(KNOTS[0])
    segments = _segments(logit(probabilities[is_high]))
    rise = sum(slope * segment for slope, segment in zip(slopes, segments, strict=True))
    calibrated = probabilities.copy()
    calibrated[is_high] = expit(KNOTS[0] + rise)
    return calibrated
