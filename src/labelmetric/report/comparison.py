"""Our numbers against published ones, or against another run."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind_from_stats

from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.scores import CELL
from labelmetric.evaluation.significance import LEVEL
from labelmetric.report.published import cell_frame
from labelmetric.report.study import PAIR_ON_DATASET, Results

COMPARISON_COLUMNS = [*CELL, "published_mean", "published_std", "mean", "std", "delta", "verdict", "note"]
COMPARISON_COLUMNS += ["within_002", "welch_p"]
NEAR, ROUNDING = 0.02, 1e-12
VERDICTS = ("match", "better", "worse", "not_run")
VERDICT_RULE = "A cell matches when it is within max(2 × published std, min(0.02, published mean / 4))."


def tolerance(published_mean: float, published_std: float) -> float:
    return max(2 * published_std, min(0.02, abs(published_mean) / 4))


def verdict(measure: str, delta: float, allowed: float) -> str:
    if math.isnan(delta):
        return "not_run"
    if abs(delta) <= allowed + ROUNDING:
        return "match"
    return "better" if (delta > 0) == describe(measure).higher_is_better else "worse"


def cell_summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean, sample standard deviation and count of the folds with a value; none if a fold failed."""
    has_failed = (scores.status == "failed").groupby([scores[name] for name in CELL]).transform("any")
    sound = scores[(scores.status == "ok") & ~has_failed.astype(bool)]
    summary = sound.groupby(CELL, sort=False).value.agg(["mean", "std", "count"])
    return summary.fillna({"std": 0.0}).reset_index()


def compare(
    scores: pd.DataFrame, reference: pd.DataFrame, allowed: float | None = None, folds: int | None = None
) -> pd.DataFrame:
    """One row for each cell of `reference`, which has `mean`, `std` and `note`.

    `folds` is how many its means are taken over; by default as many as ours.
    """
    reference = reference[[*CELL, "mean", "std", "note"]]
    reference = reference.rename(columns={"mean": "published_mean", "std": "published_std"})
    cells = reference.merge(cell_summary(scores), on=CELL, how="left")
    cells["delta"] = cells["mean"] - cells.published_mean
    verdicts = []
    for cell in cells.itertuples():
        limit = tolerance(cell.published_mean, cell.published_std) if allowed is None else allowed
        verdicts.append(verdict(cell.measure, cell.delta, limit))
    cells["verdict"] = verdicts
    cells["within_002"] = (cells.delta.abs() <= NEAR + ROUNDING).astype("boolean").mask(cells.delta.isna())
    cells["welch_p"] = _welch_p(cells, folds)
    return cells[COMPARISON_COLUMNS]


def against_paper(results: Results) -> pd.DataFrame:
    return compare(results.scores, cell_frame(results.published.values()), folds=results.paper.folds)


def _welch_p(cells: pd.DataFrame, folds: int | None) -> pd.Series:
    """Of the two means being equal; none for a single split, which has no deviation."""
    count = cells["count"].where(cells["count"] > 1)
    with np.errstate(all="ignore"):
        test = ttest_ind_from_stats(
            mean1=cells["mean"].to_numpy(float),
            std1=cells["std"].to_numpy(float),
            nobs1=count.to_numpy(float),
            mean2=cells.published_mean.to_numpy(float),
            std2=cells.published_std.to_numpy(float),
            nobs2=folds or count.to_numpy(float),
            equal_var=False,
        )
    return pd.Series(test.pvalue, cells.index).mask(cells.delta == 0, 1.0).mask(count.isna())


def hints(comparison: pd.DataFrame, alternatives: pd.DataFrame) -> pd.Series:
    """For each cell that is off, the other convention that comes closest, if it would match."""
    found = pd.Series("", index=comparison.index, dtype=object)
    if alternatives.empty:
        return found
    means = alternatives.set_index([*PAIR_ON_DATASET, "alternative"]).sort_index()
    for cell in comparison[comparison.verdict.isin(["better", "worse"])].itertuples():
        key = (cell.dataset, cell.learner, cell.classifier)
        if cell.measure not in means or key not in means.index:
            continue
        by_alternative = means.loc[key][cell.measure].dropna()
        gaps = (by_alternative - cell.published_mean).abs()
        if len(gaps) and gaps.min() <= tolerance(cell.published_mean, cell.published_std):
            closest = gaps.idxmin()
            found[cell.Index] = f"{closest} gives {by_alternative[closest]:.3f}"
    return found


def verdict_counts(cells: pd.DataFrame) -> dict[str, int]:
    return {name: int((cells.verdict == name).sum()) for name in VERDICTS}


class CloseCounts(NamedTuple):
    """How many cells pass each of the stricter rules."""

    near: int  # within 0.02
    pass_welch: int  # Welch's test finds no difference


def close_counts(cells: pd.DataFrame) -> CloseCounts:
    return CloseCounts(int(cells.within_002.sum()), int((cells.welch_p >= LEVEL).sum()))


def comparable(comparison: pd.DataFrame) -> pd.DataFrame:
    """The cells that ran and are not suspect."""
    return comparison[(comparison.note == "") & (comparison.verdict != "not_run")]
