"""The evidence for the defaults: each option against the published column of the method that it changes."""

import numpy as np
import pandas as pd

from labelmetric.evaluation.readings import Option, Reading
from labelmetric.evaluation.registry import describe
from labelmetric.report.comparison import tolerance
from labelmetric.report.layout import Varied
from labelmetric.report.published import published_cells
from labelmetric.report.study import Results
from labelmetric.report.table import Table


def _gaps(results: Results, varied: Varied, option: Option) -> pd.DataFrame:
    """Ours minus published, signed so that higher is better, under the default and under the option."""
    readings, rows = [Reading((), varied.study), Reading((option,), varied.study)], []
    for cell in published_cells(varied.paper).query("note == ''").itertuples():
        labels = [reading.labels(cell.dataset, (cell.learner, cell.classifier)) for reading in readings]
        folds = [results.values(cell.dataset, pair, cell.measure) for pair in labels]
        if (
            cell.learner in (option.learners or ["original"])
            and labels[0] != labels[1]
            and all(map(len, folds))
        ):
            sign = 1 if describe(cell.measure).higher_is_better else -1
            gaps = [sign * (values.mean() - cell.mean) for values in folds]
            rows.append((cell.dataset in varied.infer_on, tolerance(cell.mean, cell.std), *gaps))
    return pd.DataFrame(rows, columns=["inferred", "allowed", "default", "option"])


def agreement_table(results: Results, varied: Varied) -> Table:
    rows = []
    for option in varied.options:
        gaps, row = _gaps(results, varied, option), [option.choice, option.name]
        for part in (gaps[gaps.inferred == inferred] for inferred in (True, False)):
            for gap in (part.default.abs(), part.option.abs()):
                row.append(
                    f"{(gap <= part.allowed + 1e-12).sum()}/{len(gap)}, {gap.mean():.3f}" if len(gap) else ""
                )
        if len(shift := (gaps.option - gaps.default).to_numpy()):
            rows.append([*row, f"{shift.mean():+.4f}, {shift[np.abs(shift).argmax()]:+.3f}"])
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
    return Table(f"options_{varied.study}", title, header, rows, note, text_columns=2)
