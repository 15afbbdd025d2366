"""Demšar's diagrams of mean ranks: Nemenyi's for all pairs, and Bonferroni–Dunn's against one method."""

from typing import Any

import numpy as np

from labelmetric._utils.arrays import Floats
from labelmetric.evaluation.significance import LEVEL, bonferroni_dunn_difference
from labelmetric.report._ranks import coverage_note
from labelmetric.report.canvas import FONT, Picture, panels
from labelmetric.report.significance_tables import GroupRanking, group_title
from labelmetric.report.study import Pair, Results

Bar = tuple[float, float]  # from one rank to another


def critical_differences(results: Results, found: list[GroupRanking], suffix: str = "") -> Picture:
    figure, grid = _panels(results, found)
    for axes, group in zip(grid, found, strict=True):
        ranks, _, difference = group.test
        _draw(axes, results, group, _cliques(np.sort(ranks), difference), difference)
    caption = f"Methods joined by a bar do not differ by Nemenyi's test at {LEVEL}"
    return Picture(f"critical_difference{suffix}", _caption(results, found, caption), figure)


def bonferroni_dunn(results: Results, found: list[GroupRanking]) -> Picture | None:
    """For one measure, against the first method in focus. None if that is not ranked."""
    control_among = results.layout.first_in_focus
    found = [group for group in found if not group.is_wider and control_among(group.ranks.pairs)]
    if not found:
        return None
    figure, grid = _panels(results, found)
    for axes, group in zip(grid, found, strict=True):
        control = control_among(group.ranks.pairs)
        n_datasets, n_methods = group.ranks.losses.shape
        assert control
        rank, difference = group.ranks.means()[control], bonferroni_dunn_difference(n_methods, n_datasets)
        bar = max(rank - difference, 1), min(rank + difference, n_methods)
        _draw(axes, results, group, [bar], difference, control)
    caption = f"A method outside the bar differs from the one in bold by the Bonferroni–Dunn test at {LEVEL}"
    return Picture(f"bonferroni_dunn_{found[0].ranks.measure}", _caption(results, found, caption), figure)


def _caption(results: Results, found: list[GroupRanking], test: str) -> str:
    covered = coverage_note(results, results.layout.main, (one.ranks for one in found if not one.is_wider))
    if any(group.is_wider for group in found):
        covered += " A further diagram leaves out methods that were skipped, and so covers more."
    return f"Mean ranks, best on the left. {test}; p is Friedman's. {covered}"


def _panels(results: Results, found: list[GroupRanking]) -> tuple[Any, list[Any]]:
    """With the classifiers side by side, if each has as many diagrams."""
    classifiers = list(results.layout.main.groups())
    columns = [classifiers.index(group.classifier) for group in found]
    if len(set(np.bincount(columns, minlength=len(classifiers)))) > 1:
        columns = [0] * len(found)
    n_columns, most = max(columns) + 1, max(len(group.ranks.pairs) for group in found)
    figure, grid = panels(len(found) // n_columns, n_columns, 5.6 if most < 12 else 7, 1.0 + 0.1 * most)
    return figure, [grid[columns[:at].count(column), column] for at, column in enumerate(columns)]


def _draw(
    axes: Any,
    results: Results,
    group: GroupRanking,
    bars: list[Bar],
    difference: float,
    bold: Pair | None = None,
) -> None:
    """An axis of ranks, bars under it, and a line from each rank to its name."""
    layout, part = results.layout, results.layout.main
    pairs, count, ranks = group.ranks.pairs, len(group.ranks.pairs), group.test.mean_ranks
    for level, (first, last) in enumerate(bars):
        height = -0.35 * (level + 1)
        axes.plot([first - 0.04, last + 0.04], [height, height], color="black", linewidth=2.5, zorder=3)
    for place, at in enumerate(np.argsort(ranks, kind="stable")):
        on_left = place < count / 2
        depth = -0.35 * len(bars) - 0.8 - (place if on_left else count - 1 - place)
        edge = 0.9 if on_left else count + 0.1
        axes.plot([ranks[at], ranks[at], edge], [0, depth, depth], color=layout.color(pairs[at], part))
        text = f" {layout.short_title(pairs[at], part)} {ranks[at]:.2f} "
        look = {"family": FONT, "weight": "bold"} if pairs[at] == bold else {}
        axes.text(edge, depth, text, ha="right" if on_left else "left", va="center", **look)
    name = group_title(results, group.ranks.measure, group.classifier)
    covered = f"{len(group.ranks.datasets)} of {group.ranks.n_ran} data sets"
    axes.set_title(f"{name} ({covered}, p = {group.test.p_value:.2g}, CD = {difference:.2f})", fontsize=9)
    ticks = range(1, count + 1, 1 + count // 16)
    axes.set(xlim=(0.9, count + 0.1), ylim=(axes.get_ylim()[0] - 0.4, 0), xticks=ticks, yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)


def _cliques(ranks: Floats, difference: float) -> list[Bar]:
    """The longest runs of sorted ranks that lie within the critical difference."""
    ends = np.searchsorted(ranks, ranks + difference, side="left") - 1
    cliques = []
    for start, end in enumerate(ends):
        is_inside_previous = start > 0 and end <= ends[start - 1]
        if end > start and not is_inside_previous:
            cliques.append((ranks[start], ranks[end]))
    return cliques
