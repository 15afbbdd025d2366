"""Setting a stored study's scores beside those of the study that reuses it."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from labelmetric.errors import InputError
from labelmetric.report import _stored
from labelmetric.report._merging import first_difference, merged, stated_settings
from labelmetric.report._words import counted
from labelmetric.report.cutting import narrowed
from labelmetric.report.layout import Layout
from labelmetric.report.study import Results


def require_reusable(layout: Layout, folder: Path) -> None:
    """Refuse before any fit what would keep the two from being compared."""
    stored = _only_methods(_stored.read_description(folder).layout, layout)
    datasets = layout.main.datasets
    if difference := first_difference(stated_settings(layout, datasets), stated_settings(stored, datasets)):
        what, ours, theirs = difference
        raise InputError(
            f"config, studies.{layout.name}: cannot reuse {folder.name}, "
            f"as {what} is {ours} here and {theirs} there."
        )


def with_reused(own: Results, folder: Path) -> Results:
    """On the data sets that ran, so that the new methods are ranked on all that the report shows."""
    stored = _stored.load(folder)
    caveat = stored.layout.caveat  # said once, since it may be of methods that a printed table leaves out
    stored = narrowed(stored, own.ran(own.layout.main), stored.layout.main.pairs)
    stored = replace(
        stored,
        layout=_only_methods(stored.layout, own.layout),
        **dict.fromkeys(("alternatives", "sweep", "weak_labels", "convergence"), pd.DataFrame()),
    )
    reused = [pair for pair in stored.layout.main.pairs if pair not in own.layout.main.pairs]
    stored.layout.reused_pairs = stored.layout.reused_pairs | {stored.layout.name: reused}
    notice = (
        f"The scores of {counted(len(reused), 'method')} are those stored in the study {stored.layout.name}."
    )
    whole = merged({Path("results", own.layout.name): own, folder: stored})
    return replace(whole, notices=[f"{notice} {caveat}".strip()])


def _only_methods(stored: Layout, own: Layout) -> Layout:
    """What is shown, and which paper it is compared with, is for the new study to say."""
    return replace(
        stored,
        paper=own.paper,
        caveat="",
        extras={},
        focus=[],
        measures=[],
        varied=[],
        convergence=[],
        order=[],
    )
