"""The papers' numbers, as printed. They are only ever compared with."""

from collections.abc import Iterable

import pandas as pd

from labelmetric import papers


def _read(paper: str | None, name: str, *columns: str) -> pd.DataFrame:
    """Empty if the paper prints no such table."""
    if paper and paper in papers.names():
        file = papers.FOLDER / paper / f"{name}.csv"
        if file.is_file():
            return pd.read_csv(file)
    return pd.DataFrame(columns=list(columns))


def published_cells(paper: str | None) -> pd.DataFrame:
    return cell_frame(papers.read_cells(paper) if paper else [])


def cell_frame(cells: Iterable[papers.Cell]) -> pd.DataFrame:
    frame = pd.DataFrame(list(cells), columns=list(papers.Cell._fields))
    return frame.astype({"mean": float, "std": float, "note": object})


def published_datasets(paper: str | None) -> pd.DataFrame:
    return _read(paper, "datasets", "dataset").set_index("dataset")


def published_significance(paper: str | None = "commu") -> dict[tuple[str, str, str], tuple[int, int, int]]:
    """Wins, ties and losses by measure, classifier and rival."""
    return {tuple(row[:3]): tuple(row[3:]) for row in _read(paper, "significance").to_numpy()}


def published_seconds(paper: str | None = "commu") -> dict[tuple[str, str, str], float]:
    """By data set, learner and classifier."""
    return {tuple(row[:3]): row[3] for row in _read(paper, "seconds").to_numpy()}
