"""Blending several scores into one probability, by a logistic regression that all labels share."""

import numpy as np
from scipy.special import expit

from labelmetric._utils.arrays import Booleans, Floats

MOST_NEGATIVES = 200_000
RIDGE = 1.0


def fit_blend(evidence: list[Floats], truth: Booleans, rng: np.random.Generator) -> Floats:
    """An intercept and a weight for each rows × labels array of evidence, by damped Newton steps."""
    share = min(MOST_NEGATIVES / max((~truth).sum(), 1), 1)
    kept = truth | (rng.random(truth.shape) < share)
    design = np.column_stack([np.ones(kept.sum()), *(array[kept] for array in evidence)])
    target = truth[kept]
    importance = np.where(target, 1, 1 / share)  # undoes the thinning of the negatives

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
    logits = weights[0] + sum(weight * array for weight, array in zip(weights[1:], evidence, strict=True))
    return expit(np.clip(logits, -700, 30))
