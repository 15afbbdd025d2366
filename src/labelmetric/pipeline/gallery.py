"""What the report needs to show images beside their neighbours."""

import math
from typing import Any

import numpy as np

from labelmetric._utils.arrays import dense
from labelmetric.evaluation.experiment import Experiment

N_QUERIES, N_SHOWN = 6, 5


def gallery(experiment: Experiment, record: dict[str, Any]) -> dict[str, Any]:
    """From a fit that kept its test embedding, on a data set stored as thumbnails."""
    from sklearn.manifold import TSNE

    train, test = experiment.indices(record["fold"])
    queries = np.unique(np.linspace(0, len(test) - 1, N_QUERIES).astype(int))
    rows = np.column_stack([test[queries], train[record["test_neighbors"][queries, :N_SHOWN]]])
    thumbnails, Y = experiment.rows.X, dense(experiment.rows.Y) > 0
    side, embedding = math.isqrt(thumbnails.shape[1] // 3), record["test_embedding"]
    tsne = TSNE(perplexity=min(20, len(test) / 3), init="random", random_state=0)
    return {
        "images": thumbnails[rows].reshape(*rows.shape, side, side, 3),
        "image_labels": Y[rows],
        "map": tsne.fit_transform(embedding) if len(test) > 2 else np.zeros((len(test), 2)),
        "map_labels": Y[test],
        "label_names": experiment.data["label_names"],
    }
