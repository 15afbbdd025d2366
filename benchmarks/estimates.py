"""Whether what `fit` expects and promises comes true, on real rows with duplicates, groups and times."""

import ast
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import labelmetric as lm
from benchmarks.raw_tables import own_file, train_and_test

PRECISION = 0.8
N_DRAWS = 5  # of the groups that are tested


def doubled() -> Iterator[tuple[lm.Dataset, lm.Dataset]]:
    """The copies get ids of their own, so that only their text shows them."""
    train, test = train_and_test("goemotions")
    n_rows = train.X.shape[0]
    copies = np.random.default_rng(0).permutation(n_rows)[: n_rows // 3]
    train = train.take(np.r_[np.arange(n_rows), copies])
    train.id_columns = {}
    yield train, test


def movies() -> pd.DataFrame:
    return pd.read_csv(own_file("movies", "movies_metadata.csv"))


def by_group(frame: pd.DataFrame, labels: Any, group: str) -> Iterator[tuple[lm.Dataset, lm.Dataset]]:
    data = lm.load(frame, labels, group=group)
    for seed in range(N_DRAWS):
        groups = np.random.default_rng(seed).permutation(np.unique(data.groups))
        is_test = np.isin(data.groups, groups[: len(groups) // 3])
        yield data.take(~is_test), data.take(is_test)


def studios() -> Iterator[tuple[lm.Dataset, lm.Dataset]]:
    """A film's group is its first production company, if it has one."""
    frame = movies()
    companies = frame.pop("production_companies").map(ast.literal_eval)
    frame["studio"] = [own[0]["name"] if own else f"none {at}" for at, own in enumerate(companies)]
    return by_group(frame, "genres", "studio")


def years() -> Iterator[tuple[lm.Dataset, lm.Dataset]]:
    data = lm.load(movies().dropna(subset="release_date"), "genres", time="release_date")
    is_test = data.times > np.quantile(data.times, 0.75)
    yield data.take(~is_test), data.take(is_test)


def measured(train: lm.Dataset, test: lm.Dataset, protocol: str) -> dict[str, float]:
    if protocol == "paper":  # each row by itself
        train = train.take(slice(None))
        train.groups = train.times = None
    model, precise = (lm.fit(train, protocol=protocol, precision=one) for one in (None, PRECISION))
    return {
        "expected micro-F1": model.expected.micro_f1,
        "on the test rows": model.evaluate(test).measures["micro_f1"],
        f"precision for {PRECISION}": precise.evaluate(test).measures["precision"],
    }


def main() -> None:
    warnings.simplefilter("ignore")
    for title, splits in (
        ("GoEmotions, a third doubled", doubled),
        ("Films by studio", studios),
        ("Films by date", years),
    ):
        for protocol in ("careful", "paper"):
            found = pd.DataFrame(measured(train, test, protocol) for train, test in splits())
            gap = (found.iloc[:, 0] - found.iloc[:, 1]).abs().max()
            means = ", ".join(f"{name} {value:.3f}" for name, value in found.mean().items())
            precisions = f"{found.iloc[:, 2].min():.3f} to {found.iloc[:, 2].max():.3f}"
            print(f"{title}, {protocol}: {means}; widest gap {gap:.3f}, precision {precisions}", flush=True)
