"""The papers' numbers, as printed. They are only ever compared with."""

from pathlib import Path

import pandas as pd

COMMU_LEARNERS = ("commu", "lm", "nje", "original")
COMMU_RANK_SHARES = {"knn": (53.8, 28.8), "mlknn": (52.5, 31.3)}  # per cent of cases first and second, §4.2
MEASURE_TABLES = {
    "commu": {"ranking_loss": 3, "coverage": 4, "average_precision": 5, "micro_f1": 6, "macro_f1": 7},
    "bir": {"micro_f1": 2, "example_f1": 3},
}
DATASET_TABLE = {"commu": 2, "bir": 1}


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(name))


def published_cells(paper: str | None) -> pd.DataFrame:
    """The cells of a study's paper. BiR's image table is the paper "bir-images"."""
    cells = _read("published.csv").fillna({"note": ""})
    cells.loc[cells.dataset == "scene2000", "paper"] = "bir-images"
    return cells[cells.paper == paper].drop(columns="paper").reset_index(drop=True)


def published_datasets(paper: str | None) -> pd.DataFrame:
    statistics = _read("published_datasets.csv")
    return statistics[statistics.paper == paper].set_index("dataset")


def published_significance() -> dict[tuple[str, str, str], tuple[int, int, int]]:
    """COMMU's Table 8: wins, ties and losses by measure, classifier and rival."""
    return {tuple(row[:3]): tuple(row[3:]) for row in _read("published_significance.csv").to_numpy()}


def published_seconds() -> dict[tuple[str, str, str], float]:
    """COMMU's Table 9, by data set, learner and classifier."""
    return {tuple(row[:3]): row[3] for row in _read("published_seconds.csv").to_numpy()}
