"""Whether the differences between methods agree with a paper's, since those are what it claims."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric.evaluation.registry import describe
from labelmetric.report.agreement_figures import MARKERS
from labelmetric.report.canvas import Picture, legend_above, panels
from labelmetric.report.comparison import close_counts, comparable, compare
from labelmetric.report.published import cell_frame
from labelmetric.report.study import Results
from labelmetric.report.table import ResultTable

LEVEL_WITHIN = 0.005  # a smaller gain counts as none


class Placebo(NamedTuple):
    """How our cells fare against those that a paper prints for its own learner."""

    ran: int
    own_near: int
    unlearned_near: int


def placebo(results: Results) -> Placebo | None:
    """Put the original distance in the place of the paper's learner: a rule that it passes is lax."""
    proposed, scores = results.paper.proposes, results.scores
    printed = cell_frame(cell for cell in results.published.values() if cell.learner == proposed)
    own = comparable(compare(scores, printed))
    unlearned = comparable(compare(scores[scores.learner == "original"].assign(learner=proposed), printed))
    both = own.index.intersection(unlearned.index)
    if both.empty:
        return None
    return Placebo(len(both), close_counts(own.loc[both]).near, close_counts(unlearned.loc[both]).near)


def gains(results: Results) -> pd.DataFrame:
    """By how much the paper's learner is better than each rival, there and here; a row for each case."""
    layout, part = results.layout, results.layout.main
    rows = []
    group_of = {pair: group for group in part.groups().values() for pair in group}
    for (dataset, own, measure), cell in results.published.items():
        if own[0] != results.paper.proposes or cell.note:
            continue
        for rival in group_of.get(own, ()):
            theirs = results.published.get((dataset, rival, measure))
            ours = results.differences(dataset, own, rival, measure)
            if rival[0] != own[0] and theirs and not theirs.note and len(ours):
                published_gain = describe(measure).sign * (cell.mean - theirs.mean)
                rows.append((layout.short_title(rival, part), measure, published_gain, ours.mean()))
    return pd.DataFrame(rows, columns=["rival", "measure", "published", "ours"])


def _direction(gain: pd.Series) -> pd.Series:
    return np.sign(gain).where(gain.abs().round(12) >= LEVEL_WITHIN, 0)


def gain_table(results: Results, found: pd.DataFrame) -> ResultTable:
    own = results.layout.learner_title(results.paper.proposes)
    header = [
        "Against",
        "Cases",
        "Mean gain, paper",
        "Mean gain, ours",
        "Correlation",
        "Same direction",
        "Opposite",
    ]
    note = (
        f"A case is a data set, a measure and a classifier, and a gain is by how much {own} is better in it. "
        f"The direction is better, worse, or level within {LEVEL_WITHIN}. Suspect cells are left out."
    )
    table = ResultTable(
        "gains", f"The gains of {own} over its rivals, here and in the paper", header, note=note
    )
    for rival, cases in found.groupby("rival", sort=False):
        theirs, ours = _direction(cases.published), _direction(cases.ours)
        varies = len(cases) > 2 and cases.published.nunique() > 1 and cases.ours.nunique() > 1
        table.rows.append(
            [
                rival,
                str(len(cases)),
                f"{cases.published.mean():.3f}",
                f"{cases.ours.mean():.3f}",
                f"{cases.published.corr(cases.ours):.2f}" if varies else "",
                str((theirs == ours).sum()),
                str((theirs * ours < 0).sum()),
            ]
        )
    return table


def gain_figure(results: Results, found: pd.DataFrame) -> Picture:
    own, by_rival = results.layout.learner_title(results.paper.proposes), found.groupby("rival", sort=False)
    figure, (row,) = panels(1, len(by_rival), min(3.3, 11 / len(by_rival)), 3.0)
    handles = {}
    for axes, (rival, cases) in zip(row, by_rival, strict=True):
        for at, measure in enumerate(found.measure.unique()):
            shown = cases[cases.measure == measure]
            handles[describe(measure).title] = axes.scatter(
                shown.published,
                shown.ours,
                color=f"C{at}",
                marker=MARKERS[at % len(MARKERS)],
                s=18,
                alpha=0.8,
            )
        axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8, zorder=0)
        axes.axhline(0, color="0.85", linewidth=0.8, zorder=0)
        axes.axvline(0, color="0.85", linewidth=0.8, zorder=0)
        axes.set(title=f"{own} against {rival}", xlabel="published gain")
    row[0].set_ylabel("our gain")
    legend_above(figure, handles)
    return Picture(
        "gains", f"By how much {own} is better than each rival. On the line, we agree with the paper.", figure
    )
