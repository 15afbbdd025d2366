"""COMMU's Theorem 1."""

import math


def generalization_bound(
    *,
    n_rows: int,
    n_labels: int,
    n_nonzero: int,
    C: float,
    theta: float,
    radius: float,
    max_margin: float,
    max_loss: float,
    gamma: float,
    covering_number: float,
    delta: float = 0.05,
) -> float:
    """A bound on |expected − empirical triplet loss| that holds with probability 1 − delta.

        16 γ R K* Δ₀ C + θ + 3U √((2^(q+1) N ln 2 + 2 ln(1/δ)) / n)

    It assumes that the rows are drawn i.i.d.; that each base has norm at most 1 (`COMMU(unit_bases=True)`);
    and that the weights are the optimum, which the printed stopping rule does not deliver. The factor 2^q
    puts it above U, where it says nothing, unless n far exceeds 2^q N.

    Parameters
    ----------
    n_rows, n_labels, n_nonzero : int
        n, q, and the number K* of non-zero weights.
    C, theta : float
        As for `COMMU`.
    radius : float
        R, which no row's norm exceeds.
    max_margin, max_loss : float
        Δ₀ and U, which no margin and no loss exceeds.
    gamma, covering_number : float
        γ and N: so many L1 balls of that radius cover the feature space.
    delta : float
        δ.

    Returns
    -------
    float

    Examples
    --------
    >>> sizes = dict(n_rows=2000, n_labels=26, n_nonzero=20, C=1, theta=0.5, covering_number=1)
    >>> generalization_bound(**sizes, radius=1, max_margin=1, max_loss=1, gamma=0.01) > 1  # it says nothing
    True
    """
    if not 0 < delta < 1 or n_rows < 1 or covering_number < 1 or gamma <= 0:
        raise ValueError("The bound needs 0 < delta < 1, n_rows ≥ 1, covering_number ≥ 1 and gamma > 0.")
    try:
        regions = math.ldexp(covering_number, n_labels + 1)
    except OverflowError:
        return math.inf
    robustness = 16 * gamma * radius * n_nonzero * max_margin * C + theta
    return robustness + 3 * max_loss * math.sqrt((regions * math.log(2) + 2 * math.log(1 / delta)) / n_rows)
