"""Each option against the published cells: the evidence for the defaults, and the causes of the gaps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric.evaluation.readings import Option, Reading
from labelmetric.evaluation.registry import describe
from labelmetric.papers import Cell
from labelmetric.report.claim_tables import option_title
from labelmetric.report.comparison import ROUNDING, tolerance
from labelmetric.report.layout import Varied
from labelmetric.report.study import Results
from labelmetric.report.table import ResultTable


def _gap(results: Results, varied: Varied, cell: Cell, *options: Option) -> float:
    """Ours minus published, signed so that higher is better; NaN if it did not run."""
    pair = Reading(options, varied.study).labels(cell.dataset, (cell.learner, cell.classifier))
    folds = results.values(cell.dataset, pair, cell.measure)
    return describe(cell.measure).sign * (folds.mean() - cell.mean) if len(folds) else np.nan


def _sound_cells(results: Results, varied: Varied) -> list[Cell]:
    cells = results.layout.cells(varied.paper)
    return [cell for cell in cells if not cell.note and not np.isnan(_gap(results, varied, cell))]


def _gaps(results: Results, varied: Varied, option: Option) -> pd.DataFrame:
    """Under the default and under the option, in the column of the method that it changes."""
    learners = option.learners or option.ties_for or ["original"]
    rows = []
    for cell in _sound_cells(results, varied):
        is_changed = any(Reading((option,)).changing(cell.dataset, (cell.learner, cell.classifier)))
        if cell.learner in learners and is_changed:
            gaps = _gap(results, varied, cell), _gap(results, varied, cell, option)
            rows.append((cell.dataset in varied.infer_on, tolerance(cell.mean, cell.std), *gaps))
    return pd.DataFrame(rows, columns=["inferred", "allowed", "default", "option"]).dropna()


class OffCells(NamedTuple):
    """The published cells that do not match under the defaults, and what each option does to them."""

    n_compared: int
    by_default: set[Cell]
    by_option: dict[Option, set[Cell]]

    def mended(self, with_evidence: bool) -> set[Cell]:
        """Those that match under some option; or under one that has more than agreement for it."""
        options = [option for option in self.by_option if option.evidence or not with_evidence]
        return {cell for option in options for cell in self.by_default - self.by_option[option]}


def off_cells(results: Results, varied: Varied) -> OffCells:
    cells = _sound_cells(results, varied)

    def off_under(*options: Option) -> set[Cell]:
        gaps = {cell: abs(_gap(results, varied, cell, *options)) for cell in cells}
        # A cell that did not run has a gap of NaN, and counts as off.
        return {cell for cell, gap in gaps.items() if not gap <= tolerance(cell.mean, cell.std) + ROUNDING}

    return OffCells(len(cells), off_under(), {option: off_under(option) for option in varied.options})


def cause_table(results: Results, varied: Varied) -> ResultTable:
    """Which options bring the cells that are off to match. Only one with evidence counts as a cause."""
    found = off_cells(results, varied)
    off, reached, explained = (
        found.by_default,
        found.mended(with_evidence=False),
        found.mended(with_evidence=True),
    )
    rows = [
        [
            f"{option.choice}: {option_title(option)}",
            option.evidence,
            str(len(off - still_off)),
            str(len(still_off - off)),
        ]
        for option, still_off in found.by_option.items()
        if off - still_off
    ]
    totals = {
        "Off under the defaults": off,
        "With a likely cause: they match under an option that has evidence": explained,
        "No known cause, though they match under some other option": reached - explained,
        "No known cause, and off under every option": off - reached,
    }
    if off:
        rows += [[title, "", str(len(found)), ""] for title, found in totals.items()]
    note = (
        f"Each option is taken alone, on the {found.n_compared} published cells that ran and are not "
        "suspect. Many options are tried, so a match may be a coincidence."
    )
    header = [
        "Option",
        "Evidence apart from agreement",
        "Cells that come to match",
        "Cells that stop matching",
    ]
    title = f"Study {varied.study}: what explains the cells that are off"
    return ResultTable(f"causes_{varied.study}", title, header, rows, note, text_columns=2)


def _agreement(gaps: pd.Series, allowed: pd.Series) -> str:
    """How many cells match, and their mean absolute gap."""
    if gaps.empty:
        return ""
    n_matching = (gaps.abs() <= allowed + ROUNDING).sum()
    return f"{n_matching}/{len(gaps)}, {gaps.abs().mean():.3f}"


def agreement_table(results: Results, varied: Varied) -> ResultTable:
    rows = []
    for option in varied.options:
        gaps = _gaps(results, varied, option)
        if gaps.empty:
            continue
        row = [option.choice, option_title(option)]
        for cells in (gaps[gaps.inferred], gaps[~gaps.inferred]):
            row += [_agreement(cells.default, cells.allowed), _agreement(cells.option, cells.allowed)]
        shifts = (gaps.option - gaps.default).to_numpy()
        largest = shifts[np.abs(shifts).argmax()]
        rows.append([*row, f"{shifts.mean():+.4f}, {largest:+.3f}"])
    header = [
        "Choice",
        "Option",
        "Inference sets: default",
        "option",
        "Other sets: default",
        "option",
        "Shift",
    ]
    note = (
        "Each entry gives the published cells that match and their mean absolute gap, in the column of the "
        "learner that the option changes; for votes and ties, the original distance's. "
        "Defaults are inferred on "
        f"{', '.join(varied.infer_on)} only. Shift is the option's change to those cells from the default, "
        "signed so that higher is better: the mean, and the largest."
    )
    title = f"Study {varied.study}: each option against the published cells"
    return ResultTable(f"options_{varied.study}", title, header, rows, note, text_columns=2)
