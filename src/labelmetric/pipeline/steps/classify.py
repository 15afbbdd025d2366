"""Score one data set's stored fits. A new measure, convention or vote refits nothing."""

import hashlib
import json
import logging
import math
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric import storage
from labelmetric._utils.classes import instantiate
from labelmetric.datasets.audit import audit
from labelmetric.datasets.dataset import Dataset, Feature
from labelmetric.datasets.hubs import hub_warning
from labelmetric.evaluation.experiment import Experiment
from labelmetric.evaluation.fitting import Record
from labelmetric.evaluation.measures import accuracy_measures, named_convention
from labelmetric.evaluation.scoring import Scorer
from labelmetric.pipeline.gallery import gallery
from labelmetric.pipeline.notes import Note, cause, read_note
from labelmetric.pipeline.specs import Scored, ScoreSpec

log = logging.getLogger(__name__)
DIGEST_ROWS = 256  # at a time, so that images are not copied whole
Rows = dict[str, list[dict[str, Any]]]


def run(output: Path, data: Path, folds: Path, fits: list[Path], spec: ScoreSpec) -> None:
    experiment, causes = Experiment(data, folds), []
    found: Rows = {"scores": [], "alternatives": [], "fits": [], "galleries": [], "machines": []}

    @lru_cache(maxsize=1)
    def records(folder: str) -> dict[tuple[int, int], Record]:
        paths = [path for path in fits if path.parent.name == folder and not read_note(path, only_alone=True)]
        return {
            (one["fold"], one.get("position", 0)): one for path in paths for one in storage.read(path, "fits")
        }

    for pair, fold in ((pair, fold) for pair in spec.pairs for fold in range(experiment.n_folds)):
        key = {"dataset": spec.dataset, "learner": pair.learner, "classifier": pair.classifier, "fold": fold}
        status, values = "skipped", {}
        if not pair.limits.exclude(*experiment.rows.Y.shape):
            record = records(pair.fits).get((fold, pair.position), {"status": "failed"})
            try:
                status = record["status"]
                values = _score(experiment, spec, pair, record, key, found) if status == "ok" else {}
            except Exception as error:
                log.exception("failed")
                status = "failed"
                causes.append(f"fold {fold}, {pair.classifier} after {pair.learner}: {cause(error)}")
        for measure in dict.fromkeys([*spec.measures, *values]):
            value = values.get(measure, math.nan)  # also where a convention leaves out every test row
            cell = (
                {"value": None, "status": "skipped" if status == "ok" else status}
                if math.isnan(value)
                else {}
            )
            found["scores"].append(key | {"measure": measure, "value": value, "status": status} | cell)
    prepared = experiment.data
    features = list(map(Feature, prepared.get("feature_names", [])))
    text = {str(at): cells for at, cells in enumerate(prepared.get("text", ()))}
    whole = Dataset(prepared["X"], prepared["Y"], features, prepared["label_names"], text=text)
    findings = audit(whole) if features or text else []
    about = {
        "dataset": spec.dataset,
        "statistics": prepared["statistics"]
        | {"test_share": experiment.tested.mean(), "repeats": experiment.tested.sum(axis=0).max()}
        | {"has_text": bool(text)},
        "audit": prepared["audit"] + findings,
        "hubs": hub_warning(whole) if features or text else "",
        "digests": {
            "data": _digest(prepared["X"], prepared["Y"], text=list(text.values())),
            "folds": _digest(experiment.tested),
        },
    }
    storage.write(output, "scores", about | found, Note("failed", causes).encoded() if causes else b"")


def _digest(*matrices: Any, text: Any = ()) -> str:
    """Of the values alone, whatever file they came from and however they are held."""
    found = hashlib.sha256(json.dumps([list(cells) for cells in text]).encode())
    for matrix in matrices:
        for start in range(0, matrix.shape[0], DIGEST_ROWS):
            rows = sparse.csr_array(matrix[start : start + DIGEST_ROWS], dtype=np.float64, copy=True)
            rows.sum_duplicates()
            rows.eliminate_zeros()
            for part in (rows.shape, rows.indptr, rows.indices, rows.data):
                found.update(np.asarray(part, "<f8").tobytes())
    return found.hexdigest()[:16]


def _score(
    experiment: Experiment, spec: ScoreSpec, pair: Scored, record: Record, key: dict[str, Any], found: Rows
) -> dict[str, float]:
    train, test = (experiment.rows.Y[rows] for rows in experiment.indices(record["fold"]))
    voter = pair.voter and instantiate(pair.voter.class_path, pair.voter.params, 0)
    scorer = Scorer(
        record, voter, train, test, named_convention(spec.convention, pair.ties), pair.by_cardinality
    )
    values = scorer.measures(spec.measures)
    if "form" in experiment.data:
        values |= accuracy_measures(test, scorer.predicted, experiment.data["label_names"])
    if "machine" in record and record["machine"] not in found["machines"]:
        found["machines"].append(record["machine"])
    if "test_embedding" in record:
        found["galleries"].append(key | gallery(experiment, record))
    if spec.with_alternatives and sparse.issparse(test):
        found["alternatives"] += [
            key | {"alternative": name} | other for name, other in scorer.alternatives()
        ]
    if details := {name: record[name] for name in ("params", "seconds", "diagnostics") if name in record}:
        found["fits"].append(key | details | scorer.retrieval())
    return values
