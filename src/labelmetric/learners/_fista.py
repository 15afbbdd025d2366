"""The accelerated proximal gradient method of COMMU's Table 1, which LM shares."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from labelmetric._utils.arrays import Floats

ETA = 0.4
MAX_BACKTRACKS = 40  # the max in both losses has kinks, where no step may pass the test


class Objective(Protocol):
    """F = f + g, with a smooth loss f and a penalty g that has a proximal step.

    `extrapolate` gives new + weight × (new − old), and lets a loss reuse what it knows of those two.
    """

    def loss(self, point: Floats) -> float: ...
    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]: ...
    def extrapolate(self, new: Floats, old: Floats, weight: float) -> Floats: ...
    def penalty(self, point: Floats) -> float: ...
    def proximal(self, point: Floats, step: float) -> Floats: ...


class Iterate(NamedTuple):
    point: Floats
    objective: float


def fista(
    objective: Objective, start: Floats, curvature: float, tol: float, max_iter: int, stop_on_increase: bool
) -> Iterator[Iterate]:
    """Yield the start and then each iterate, until F falls by at most tol × F.

    As printed, that rule also stops at any increase. Without `stop_on_increase` it is |change| ≤ tol × F.
    """
    point = lookahead = start
    momentum = 1.0
    loss, gradient = objective.loss_and_gradient(start)
    value = loss + objective.penalty(start)
    yield Iterate(start, value)
    for _ in range(max_iter):
        curvature *= ETA
        for _ in range(MAX_BACKTRACKS):
            proposal = objective.proximal(lookahead - gradient / curvature, 1 / curvature)
            move = proposal - lookahead
            new_loss = objective.loss(proposal)
            slope, length = float(np.vdot(gradient, move)), float(np.vdot(move, move))
            if new_loss <= loss + slope + curvature / 2 * length:  # Eq. 9
                break
            curvature /= ETA
        new_value = new_loss + objective.penalty(proposal)
        yield Iterate(proposal, new_value)
        decrease = value - new_value
        if (decrease if stop_on_increase else abs(decrease)) <= tol * value:
            return
        # Line 22 as printed extrapolates from stale iterates; this is Beck and Teboulle's step.
        new_momentum = (1 + math.sqrt(1 + 4 * momentum**2)) / 2
        lookahead = objective.extrapolate(proposal, point, (momentum - 1) / new_momentum)
        point, value, momentum = proposal, new_value, new_momentum
        loss, gradient = objective.loss_and_gradient(lookahead)
