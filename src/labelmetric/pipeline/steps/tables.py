"""Gather a study's scores, and write its claims, tables, figures and comparison."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from labelmetric import storage
from labelmetric._utils.notes import read_note
from labelmetric.evaluation.registry import register
from labelmetric.pipeline.specs import TablesSpec
from labelmetric.pipeline.steps.pair import read_scores
from labelmetric.report.folders import seal
from labelmetric.report.study import Results
from labelmetric.report.study_folder import write_study


def run(output: Path, scores: list[Path], sweeps: list[Path], spec: TablesSpec) -> None:
    register(spec.layout.own_measures)
    table, parts = read_scores(spec.cells, scores)
    swept = [row for path in sweeps if not read_note(path) for row in storage.read(path, "sweep")]
    results = Results(
        spec.layout,
        table,
        alternatives=pd.DataFrame([row for part in parts for row in part["alternatives"]]),
        fits=[fit for part in parts for fit in part["fits"]],
        sweep=pd.DataFrame(swept),
        galleries=[gallery for part in parts for gallery in part["galleries"]],
        statistics={part["dataset"]: part["statistics"] for part in parts},
        audit={part["dataset"]: part["audit"] for part in parts},
    )
    seal(output, asdict(write_study(results, output)))
