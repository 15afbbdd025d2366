"""`review`: the given labels that are most likely missing or wrong, and the labels that get confused."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from labelmetric._utils.arrays import Booleans, Floats, Integers, dense, row_blocks
from labelmetric.classifiers.recommended._calibration import label_prior
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import Origin
from labelmetric.datasets.schema.options import LabelChoice
from labelmetric.models.training import loaded, recipes_for, train


class Review(NamedTuple):
    """`mistakes` has the columns row, id, label, given and score, with the likeliest mistake first.

    `confused` has the columns label, other and rows: how many rows have one of the two and seem to need the
    other in its place.
    """

    mistakes: pd.DataFrame
    confused: pd.DataFrame


def review(
    data: Origin | Dataset,
    labels: LabelChoice = None,
    *,
    encoder: str | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Review:
    """Score each row by the recommended model as if it were a new row, and compare with its labels.

    The arguments are those of `fit`.

    Examples
    --------
    >>> rows = pd.DataFrame({"kg": range(60), "tags": ["light"] * 30 + ["heavy"] * 30})
    >>> rows.loc[4, "tags"] = "heavy"
    >>> sorted(review(rows).mistakes[:2][["row", "label", "given"]].values.tolist())
    [[5, 'heavy', 1], [5, 'light', 0]]
    """
    source, dataset = loaded(data, labels, options)
    left_out = train(source, dataset, recipes_for(None, None), "none", encoder, jobs=jobs).left_out
    assert left_out
    return reviewed(dataset, left_out.scores_of)


def reviewed(data: Dataset, left_out: Callable[[Integers], Floats]) -> Review:
    (n_rows, n_labels), prior = data.targets.shape, label_prior(data.targets)
    found, confusions = [], sparse.csr_array((n_labels, n_labels))
    for block in row_blocks(n_rows, n_labels):
        rows = np.arange(n_rows)[block]
        scores, given = left_out(rows), dense(data.targets[block]) > 0
        suspicion = _suspicion(scores, given, prior)
        at, label = np.nonzero(suspicion > 0)
        columns = {"row": rows[at], "label": label, "given": given[at, label].astype(int)}
        found.append(pd.DataFrame(columns | {"score": scores[at, label], "suspicion": suspicion[at, label]}))
        doubted, wanted = (
            sparse.csr_array(one, dtype=float) for one in (given & (scores < 0.5), ~given & (scores >= 0.5))
        )
        confusions += doubted.T @ wanted
    mistakes = pd.concat(found).sort_values("suspicion", ascending=False, kind="stable", ignore_index=True)
    names = np.array(data.label_names, dtype=object)
    mistakes.insert(1, "id", [data.ids[row] for row in mistakes.row] if data.ids else "")
    mistakes = mistakes.assign(row=mistakes.row + 1, label=names[mistakes.label]).drop(columns="suspicion")
    pairs = sparse.triu(confusions + confusions.T, format="coo")
    confused = pd.DataFrame(
        {"label": names[pairs.row], "other": names[pairs.col], "rows": pairs.data.astype(int)}
    )
    return Review(mistakes, confused.sort_values("rows", ascending=False, kind="stable", ignore_index=True))


def _suspicion(scores: Floats, given: Booleans, prior: Floats) -> Floats:
    """Log odds of a mistake, up to a constant.

    A label that is not given is suspect as far as it is likely. A given one is suspect as far as it is less
    likely than a slip would make it. A slip may hit any label alike or favour the common ones, so its chance
    is taken halfway.
    """
    by_slip = (logit(prior) + logit(prior.mean())) / 2
    alone = np.where(given, by_slip - logit(scores), logit(scores))
    # One label is often given in place of another, so a row's worst of each kind back each other up.
    wrong, missing = (np.where(side, alone, -np.inf).max(axis=1, keepdims=True) for side in (given, ~given))
    is_worst = alone == np.where(given, wrong, missing)
    return np.where(is_worst, alone + np.logaddexp(0, np.where(given, missing, wrong)), alone)
