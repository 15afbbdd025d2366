"""Our numbers against published ones, or against another run."""

import math

import pandas as pd

from labelmetric.evaluation.registry import describe
from labelmetric.report.study import CELL

COMPARISON_COLUMNS = [*CELL, "published_mean", "published_std", "mean", "std", "delta", "verdict", "note"]
VERDICTS = ("match", "better", "worse", "not_run")
VERDICT_RULE = "A cell matches when it is within max(2 × published std, min(0.02, published mean / 4))."


def tolerance(published_mean: float, published_std: float) -> float:
    return max(2 * published_std, min(0.02, abs(published_mean) / 4))


def verdict(measure: str, delta: float, allowed: float) -> str:
    if math.isnan(delta):
        return "not_run"
    if abs(delta) <= allowed + 1e-12:
        return "match"
    return "better" if (delta > 0) == describe(measure).higher_is_better else "worse"


def cell_summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean and sample standard deviation over the folds with a value; none if a fold failed."""
    has_failed = (scores.status == "failed").groupby([scores[name] for name in CELL]).transform("any")
    sound = scores[(scores.status == "ok") & ~has_failed.astype(bool)]
    summary = sound.groupby(CELL, sort=False).value.agg(["mean", "std"])
    return summary.fillna({"std": 0.0}).reset_index()


def compare(scores: pd.DataFrame, reference: pd.DataFrame, allowed: float | None = None) -> pd.DataFrame:
    """One row for each cell of `reference`, which has `mean`, `std` and `note`."""
    reference = reference.rename(columns={"mean": "published_mean", "std": "published_std"})
    cells = reference.merge(cell_summary(scores), on=CELL, how="left")
    cells["delta"] = cells["mean"] - cells.published_mean
    cells["verdict"] = [
        verdict(
            cell.measure,
            cell.delta,
            tolerance(cell.published_mean, cell.published_std) if allowed is None else allowed,
        )
        for cell in cells.itertuples()
    ]
    return cells[COMPARISON_COLUMNS]


def hints(comparison: pd.DataFrame, alternatives: pd.DataFrame) -> pd.Series:
    """For each cell that is off, the other convention that comes closest, if it would match."""
    found = pd.Series("", index=comparison.index, dtype=object)
    if alternatives.empty:
        return found
    means = alternatives.drop(columns="fold").groupby([*CELL[:3], "alternative"]).mean()
    for cell in comparison[comparison.verdict.isin(["better", "worse"])].itertuples():
        key = (cell.dataset, cell.learner, cell.classifier)
        options = (
            means.loc[key][cell.measure].dropna() if cell.measure in means and key in means.index else ()
        )
        if len(options):
            closest = (options - cell.published_mean).abs().idxmin()
            if abs(options[closest] - cell.published_mean) <= tolerance(
                cell.published_mean, cell.published_std
            ):
                found[cell.Index] = f"{closest} gives {options[closest]:.3f}"
    return found


def verdict_counts(cells: pd.DataFrame) -> dict[str, int]:
    return {name: int((cells.verdict == name).sum()) for name in VERDICTS}


def summary_line(name: str, comparison: pd.DataFrame) -> str:
    counts = verdict_counts(comparison[comparison.note == ""])
    ran = sum(counts.values()) - counts["not_run"]
    if not ran:
        return f"{name}: none of the published cells was run."
    line = (
        f"{name}: {counts['match']} of {ran} published cells match, "
        f"with {counts['better']} better and {counts['worse']} worse; not run: {counts['not_run']}"
    )
    suspect = int((comparison.note != "").sum())
    return f"{line}; suspect, and counted apart: {suspect}." if suspect else f"{line}."
