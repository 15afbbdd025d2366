"""The default run beside an earlier release: its CPU time, and how far the means lie apart.

BENCH_ONLY narrows the run to some data sets; set it empty for the whole run.
"""

import io
import os

import pandas as pd

from benchmarks.common import absolute_mirror, earlier_release, report
from benchmarks.workflow import run_workflow

CELL = ["dataset", "learner", "classifier", "measure"]


def gaps_in_deviations(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.Series:
    """Per cell that both have, the gap between the means over the earlier deviation between folds."""
    new, old = (scores.groupby(CELL).value for scores in (ours, theirs))
    gaps = (new.mean() - old.mean()).abs().dropna()
    return (gaps / old.std()).where(gaps > 1e-9, 0).loc[gaps.index]


def main() -> None:
    only = os.environ.get("BENCH_ONLY", "health scene").split()
    absolute_mirror()
    with earlier_release() as (release, earlier):
        ours, theirs = (run_workflow(1, only, env) for env in (os.environ, earlier))
    report("The default run, CPU time", ours[1], release, theirs[1])
    for new, old in zip(ours[2], theirs[2], strict=True):
        gaps = gaps_in_deviations(pd.read_csv(io.StringIO(new)), pd.read_csv(io.StringIO(old)))
        print(f"{len(gaps)} means, {(gaps == 0).sum()} equal; the largest gap is {gaps.max():.2f} deviations")
