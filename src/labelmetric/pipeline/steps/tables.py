"""Gather a study's scores, and write its tables, figures and comparison."""

import json
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from labelmetric import storage
from labelmetric.files import write_text
from labelmetric.measure_names import LABEL_MEASURES, REGRESSION_MEASURES
from labelmetric.pipeline.stamps import forget_other_stamps
from labelmetric.report.study import SCORE_COLUMNS, Layout, Results
from labelmetric.report.study_folder import write_study


def run(
    output: Path,
    layout: dict[str, Any],
    scores: list[str],
    sweeps: list[str],
    unavailable: list[dict[str, Any]],
) -> None:
    forget_other_stamps(output)
    study = Layout.from_plain(layout)
    parts = [storage.read(Path(path), "scores") for path in scores]
    rows = [row for part in parts for row in part["scores"]]
    for entry in unavailable:
        measures = REGRESSION_MEASURES if study.datasets[entry["dataset"]]["regression"] else LABEL_MEASURES
        rows += [
            dict(
                zip(SCORE_COLUMNS, (entry["dataset"], *pair, fold, measure, None, "unavailable"), strict=True)
            )
            for pair, fold, measure in product(entry["pairs"], range(entry["n_folds"]), measures)
        ]
    results = Results(
        study,
        scores=pd.DataFrame(rows, columns=SCORE_COLUMNS).astype({"value": float}),
        alternatives=pd.DataFrame([row for part in parts for row in part["alternatives"]]),
        fits=[fit for part in parts for fit in part["fits"]],
        sweep=pd.DataFrame([row for path in sweeps for row in storage.read(Path(path), "sweep")]),
        galleries=[gallery for part in parts for gallery in part["galleries"]],
        statistics={part["dataset"]: part["statistics"] for part in parts},
        audit={part["dataset"]: part["audit"] for part in parts},
    )
    section = write_study(results, Path("results", study.name))
    write_text(output, json.dumps({"format_version": 1} | asdict(section)))
