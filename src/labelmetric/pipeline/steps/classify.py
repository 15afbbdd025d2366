"""Score one data set's stored fits. A new measure, convention or vote refits nothing."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelmetric import storage
from labelmetric.arrays import Floats, Labels, Matrix, distinct_label_sets
from labelmetric.measure_names import LABEL_MEASURES, REGRESSION_MEASURES
from labelmetric.measures import (
    CONVENTIONS,
    Convention,
    accuracy_measures,
    ranking_measures,
    retrieval_precision,
    rrmse,
    set_measures,
)
from labelmetric.neighbors.search import Neighbors
from labelmetric.pipeline.classes import instantiate
from labelmetric.pipeline.experiment import Experiment
from labelmetric.pipeline.gallery import gallery

OTHER_TIES: dict[str, dict[str, Any]] = {
    "ties all get the worst rank (sklearn)": {"ties": "worst"},
    "ties go to the higher label, also in the ranking loss (mulan)": {
        "ties": "higher_index",
        "tied_pair_is_error": False,
    },
    "ties go to the lower label": {"ties": "lower_index", "tied_pair_is_error": False},
}
OTHER_VOTES = [(weights, threshold) for weights in ("uniform", "distance") for threshold in (0.5, 0.3, 0.2)]


def run(
    output: Path,
    dataset: str,
    prepared: str,
    folds: str,
    pairs: list[dict[str, Any]],
    convention: str,
    with_alternatives: bool,
) -> None:
    experiment = Experiment(prepared, folds)
    Y = experiment.rows.Y
    names = LABEL_MEASURES if sparse.issparse(Y) else REGRESSION_MEASURES
    has_images = "form" in experiment.data
    scores, alternatives, fits, galleries = [], [], [], []
    for pair in pairs:
        for record in (record for path in pair["fits"] for record in storage.read(Path(path), "fits")):
            key = {
                "dataset": dataset,
                "learner": pair["learner"],
                "classifier": pair["classifier"]["name"],
                "fold": record["fold"],
            }
            values: dict[str, float] = {}
            if record["status"] == "ok":
                train, test = (Y[rows] for rows in experiment.indices(record["fold"]))
                scorer = Scorer(record, pair["classifier"], train, test, CONVENTIONS[convention])
                values = scorer.measures()
                if has_images:
                    values |= accuracy_measures(test, scorer.predicted, experiment.data["label_names"])
                if "test_embedding" in record:
                    galleries.append(key | gallery(experiment, record))
                if with_alternatives and sparse.issparse(Y):
                    alternatives += [
                        key | {"alternative": name} | other for name, other in scorer.alternatives()
                    ]
                details = {name: record[name] for name in ("params", "seconds", "diagnostics")}
                fits.append(key | details | scorer.retrieval())
            for measure in dict.fromkeys([*names, *values]):
                value = values.get(measure, math.nan)  # also where a convention leaves out every test row
                status = "skipped" if math.isnan(value) else "ok"
                scores.append(
                    key | {"measure": measure, "value": value if status == "ok" else None, "status": status}
                )
    about = {name: experiment.data[name] for name in ("statistics", "audit")} | {"galleries": galleries}
    storage.write(
        output,
        "scores",
        {"dataset": dataset, "scores": scores, "alternatives": alternatives, "fits": fits} | about,
    )


class Scorer:
    """Measures of one classifier on one fold."""

    def __init__(
        self,
        record: dict[str, Any],
        classifier: dict[str, Any],
        train: Matrix,
        test: Matrix,
        convention: Convention,
    ) -> None:
        self.record, self.classifier, self.convention = record, classifier, convention
        self.train, self.test = train, test
        if "scores" in record:
            self.scores, self.predicted = record["scores"], record.get("predicted")
        else:
            self.scores, self.predicted = self._vote({})

    def measures(self) -> dict[str, float]:
        if not sparse.issparse(self.test):
            return {"rrmse": rrmse(self.test, self.scores, self.train.mean(axis=0))}
        ranking = ranking_measures(self.test, self.scores, self.convention)
        return ranking | set_measures(self.test, self.predicted, self.convention)

    def alternatives(self) -> Iterator[tuple[str, dict[str, float]]]:
        """The same neighbours under each other convention, one change at a time."""
        for name, change in OTHER_TIES.items():
            yield name, ranking_measures(self.test, self.scores, replace(self.convention, **change))
        other = 1 - self.convention.zero_division
        yield (
            f"0/0 counts as {other:g}",
            set_measures(self.test, self.predicted, replace(self.convention, zero_division=other)),
        )
        if "test_neighbors" in self.record and self.classifier["class"] == "labelmetric.KNN":
            for weights, threshold in OTHER_VOTES:
                scores, predicted = self._vote({"weights": weights, "threshold": threshold})
                vote = "1/d" if weights == "distance" else "unweighted"
                yield f"{vote} vote at {threshold}", set_measures(self.test, predicted, self.convention)
                if threshold == 0.5:
                    yield f"{vote} vote", ranking_measures(self.test, scores, self.convention)

    def retrieval(self) -> dict[str, float]:
        """Precision of the items retrieved for each test label set, between chance and the best possible."""
        if "retrieved" not in self.record:
            return {}
        queries, retrieved = distinct_label_sets(self.test)[0], self.record["retrieved"]
        labelled = np.flatnonzero(queries.sum(axis=1))
        if not labelled.size:
            return {}
        queries, retrieved = queries[labelled], retrieved[labelled]
        shared = (queries @ self.test.T).tocoo()
        relevant = np.bincount(shared.row[shared.data == queries.sum(axis=1)[shared.row]])
        return {
            "retrieval_precision": retrieval_precision(queries, self.test, retrieved),
            "retrieval_chance": float(relevant.mean() / self.test.shape[0]),
            "retrieval_ceiling": float(np.minimum(relevant / retrieved.shape[1], 1).mean()),
        }

    def _vote(self, change: dict[str, Any]) -> tuple[Floats, Labels]:
        model = instantiate(self.classifier["class"], self.classifier["params"] | change, seed=0)
        among_train = self.record["train_neighbors"]
        model.fit_neighbors(self.train, Neighbors(among_train, np.empty((len(among_train), 0))))
        scores = model.vote(Neighbors(self.record["test_neighbors"], self.record["test_distances"]))
        return scores, sparse.csr_array(model.decide(scores), dtype=np.float64)
