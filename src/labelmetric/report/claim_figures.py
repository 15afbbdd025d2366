"""A claim's figure under each reading."""

import textwrap

import numpy as np

from labelmetric.report.canvas import Picture, legend_above, panels
from labelmetric.report.claim_tables import FIGURES, Verdict

HOLDS, FAILS = "#0072B2", "#D55E00"


def spread(verdict: Verdict) -> Picture:
    claim = verdict.claim
    rows = {"default": list(verdict.findings.values())}
    rows |= {f"{option.choice}: {option.name}": verdict.under(option) for option in verdict.options()}
    figure, ((axes,),) = panels(1, 1, 7.5, 0.9 + 0.22 * len(rows))
    for at, findings in enumerate(rows.values()):
        found = list(dict.fromkeys(findings))
        figures = [one.figure for one in found]
        colors = [HOLDS if one.holds else FAILS for one in found]
        axes.scatter(figures, [at] * len(found), color=colors, marker="|", s=45, linewidths=0.8)
        axes.scatter(figures[0], at, color=colors[0], edgecolors="black", s=42, zorder=3)
    bound = axes.axvline(
        claim.at_least if np.isfinite(claim.at_least) else claim.at_most, color="0.3", linestyle="--"
    )
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(title=textwrap.fill(claim.text, 45), xlabel=FIGURES[claim.figure], ylim=(len(rows) - 0.5, -0.5))
    marks = {name: axes.scatter([], [], color=color) for name, color in (("holds", HOLDS), ("fails", FAILS))}
    legend_above(figure, marks | {"the rule's bound": bound})
    caption = (
        f"{claim.text}. A dot is that option alone, and each stroke a reading that combines it with others. "
        "The top row has every reading."
    )
    return Picture(f"claim_{verdict.name}", caption, figure)
