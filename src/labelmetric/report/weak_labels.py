"""The table and the curves of a study that spoils its training labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.significance import LEVEL, holm, wilcoxon
from labelmetric.report._words import counted
from labelmetric.report.agreement_figures import MARKERS
from labelmetric.report.canvas import Picture, legend_above, panels
from labelmetric.report.score_tables import convention_note
from labelmetric.report.study import PAIR_ON_DATASET, Pair, Results
from labelmetric.report.table import ResultTable

TITLES = {
    "missing_labels": "true labels removed",
    "noisy_labels": "labels flipped",
    "candidate_labels": "false labels added",
}


class Curve(NamedTuple):
    """One measure under one kind of spoiling."""

    measure: str
    kind: str
    means: dict[float, pd.DataFrame]  # by share, from 0: data sets × pairs

    @property
    def pairs(self) -> list[Pair]:
        return list(self.means[0])


def found_curves(results: Results) -> list[Curve]:
    """Each curve is over the data sets on which all its methods have a score at every share."""
    if results.weak_labels.empty:
        return []
    found = []
    for measure in results.headline_measures(results.layout.main):
        for kind, spoiled in results.weak_labels.groupby("spoiling", sort=False):
            scores = pd.concat([results.scores.assign(share=0.0), spoiled])
            cells = scores[scores.measure == measure].groupby(["share", *PAIR_ON_DATASET])
            means = cells.value.mean().mask(
                cells.status.agg(lambda folds: "failed" in set(folds)).astype(bool)
            )
            table = means.unstack(["learner", "classifier"])
            ran = table.drop(index=0.0, errors="ignore").dropna(axis="columns", how="all")
            table = table[[pair for pair in results.layout.main.columns() if pair in ran]]
            by_share = table.unstack("share").dropna()
            if by_share.size:
                shares = table.index.unique("share")
                found.append(
                    Curve(measure, kind, {one: by_share.xs(one, level="share", axis=1) for one in shares})
                )
    return found


def loss_table(results: Results, curves: list[Curve]) -> ResultTable:
    layout = results.layout
    pairs = list(dict.fromkeys(pair for curve in curves for pair in curve.pairs))
    table = ResultTable(
        "weak_labels",
        "Scores with spoiled training labels",
        ["Measure", "Training labels", *map(layout.title, pairs)],
        note=f"{_covered(curves)} In brackets is the change from clean labels. {convention_note(layout)}",
        text_columns=2,
        has_methods_across=True,
    )
    for curve in curves:
        title, clean = describe(curve.measure).title, curve.means[0]
        clean_row = [
            title,
            "clean",
            *(f"{clean[pair].mean():.3f}" if pair in clean else "" for pair in pairs),
        ]
        if clean_row not in table.rows:
            table.rows.append(clean_row)
        for share, means in list(curve.means.items())[1:]:
            change = means - clean
            _mark_losses(table, results, describe(curve.measure).sign * change, pairs)
            cells = [
                f"{means[one].mean():.3f} ({change[one].mean():+.3f})" if one in means else ""
                for one in pairs
            ]
            table.rows.append([title, f"{100 * share:g}% of {TITLES[curve.kind]}", *cells])
    return table


def _mark_losses(table: ResultTable, results: Results, gains: pd.DataFrame, pairs: list[Pair]) -> None:
    """In the row to come, each method that loses more or less than the first in focus does."""
    own = results.layout.first_in_focus(list(gains))
    leads = {rival: (gains[own] - gains[rival]).to_numpy() for rival in gains if own and rival != own}
    for (rival, lead), p_value in zip(leads.items(), holm(list(map(wilcoxon, leads.values()))), strict=True):
        if own and p_value < LEVEL:
            column = table.text_columns + pairs.index(rival)
            table.marks.append((len(table.rows), column, "•" if np.median(lead) > 0 else "◦"))
            table.legend = (
                f"• {results.layout.title(own)} loses significantly less, and ◦ more "
                f"(Wilcoxon's test over the data sets at {LEVEL}, with Holm's adjustment along the line)."
            )


def _covered(curves: list[Curve]) -> str:
    *fewer, most = sorted({len(curve.means[0]) for curve in curves})
    sets = " or ".join([*map(str, fewer), counted(most, "data set")])
    return f"Means over the folds and over {sets}. The test rows keep their true labels."


def curve_figure(results: Results, found: list[Curve]) -> Picture:
    layout = results.layout
    measures = list(dict.fromkeys(curve.measure for curve in found))
    kinds = list(dict.fromkeys(curve.kind for curve in found))
    figure, grid = panels(len(measures), len(kinds), 2.7, 2.3, sharey="row", sharex="col")
    handles = {}
    for curve in found:
        axes = grid[measures.index(curve.measure), kinds.index(curve.kind)]
        for pair in curve.pairs:
            (handles[layout.title(pair)],) = axes.plot(
                [100 * share for share in curve.means],
                [means[pair].mean() for means in curve.means.values()],
                color=layout.color(pair, layout.main),
                marker=MARKERS[layout.main.pairs.index(pair) % len(MARKERS)],
                markersize=4,
                linewidth=1.2,
            )
    for axes, measure in zip(grid[:, 0], measures, strict=True):
        axes.set_ylabel(describe(measure).title)
    for axes, kind in zip(grid[-1], kinds, strict=True):
        axes.set_xlabel(f"% of {TITLES[kind]}")
    legend_above(figure, handles)
    return Picture("weak_labels", f"Scores as more training labels are spoiled. {_covered(found)}", figure)
