"""COMMU's Theorem 1 on real fits: the least that its bound can be, beside the gap that it bounds.

Each unknown gets the value that favours the bound. The loss's limit U is the largest loss seen, and the
covering number is at least the number of rows that lie more than 2γ apart. A bound above U says nothing.
"""

import warnings
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.common import first_fold
from labelmetric._utils.arrays import Floats, dense, squared_norms
from labelmetric.evaluation.trials import Rows
from labelmetric.learners._commu_objective import TripletObjective
from labelmetric.learners._commu_triplets import TripletMiner, Triplets
from labelmetric.learners.commu import COMMU, _Problem
from labelmetric.learners.commu_bound import generalization_bound

DATASETS = ("emotions", "yeast", "genbase", "arts", "health", "corel5k")
SAMPLE = 500  # rows, for the covering number; fewer only lower the bound


def triplet_losses(model: COMMU, similarity: Floats, rows: Rows) -> tuple[Floats, Triplets]:
    """Each row's worst hinge loss, over triplets among these rows."""
    triplets = TripletMiner(rows.Y).mine(similarity, model.theta, model.n_similar, model.n_dissimilar)
    projections = np.ascontiguousarray(rows.X @ model.bases_.T)
    return TripletObjective(projections, triplets, model.C).at(model.weights_).slacks, triplets


def count_apart(distances: Floats, least: float) -> int:
    kept: list[int] = []
    for row in range(len(distances)):
        if (distances[row, kept] > least).all():
            kept.append(row)
    return len(kept)


def main() -> None:
    warnings.simplefilter("ignore")
    for name in DATASETS:
        train, test = first_fold(name)
        # The theorem is about the optimum, with bases of length at most 1.
        model = COMMU(unit_bases=True, tol=1e-7, max_iter=300, stop_on_increase=False).fit(train.X, train.Y)
        problem = _Problem(train.X, train.Y, "labels", unit_bases=True)
        similarity = model.alpha * problem.cooccurrence + (1 - model.alpha) * problem.cosines
        (seen, triplets), (unseen, _) = (triplet_losses(model, similarity, rows) for rows in (train, test))
        known = {
            "n_rows": train.Y.shape[0],
            "n_labels": train.Y.shape[1],
            "n_nonzero": np.count_nonzero(model.weights_),
            "C": model.C,
            "theta": model.theta,
            "radius": np.sqrt(squared_norms(train.X).max()),
            "max_margin": triplets.margins.max(),
            "max_loss": max(seen.max(), unseen.max()),
        }
        distances = squareform(pdist(dense(train.X[:SAMPLE]), "cityblock"))
        # Between two radii, the smaller limits the first term from below and the larger the covering number.
        radii = [1e-12, *np.geomspace(1e-6, 1, 40) * distances.max()]
        least = min(
            generalization_bound(**known, gamma=small, covering_number=count_apart(distances, 2 * large))
            for small, large in pairwise([*radii, np.inf])
        )
        print(
            f"{name}: {known['n_labels']} labels, gap {abs(seen.mean() - unseen.mean()):.3g}, "
            f"U {known['max_loss']:.3g}, bound at least {least:.3g}, or {least / known['max_loss']:.3g} U"
        )
