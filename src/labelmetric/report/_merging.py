"""One study from several folders, which may hold other data sets, other methods, or both."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from labelmetric.errors import InputError
from labelmetric.report._words import listed
from labelmetric.report.layout import Layout, Part, Varied
from labelmetric.report.study import CELL, Results

T = TypeVar("T")
PAIR_ON_DATASET = CELL[:3]
SIZES = ("rows", "features", "labels")
PREPARATION = ("scale", "max_features", "encoder")
METHOD_SETTINGS = ("class", "params", "tune", "tuning", "fallback_may_win", "while_tuning", "decision")


def merged(by_folder: Mapping[Path, Results]) -> Results:
    """Where several folders ran the same cell, the first one's scores are kept."""
    parts = list(by_folder.values())
    if len(parts) == 1:
        return parts[0]
    for (here, first), (there, second) in combinations(by_folder.items(), 2):
        for what, ours, theirs in _differences(first, second):
            raise InputError(
                f"{here} and {there} cannot be merged: "
                f"{what} is {ours} in the first and {theirs} in the second."
            )
    layout = _layout([part.layout for part in parts])
    frames = {
        name: _in_order(_first_of_each([getattr(part, name) for part in parts], key), layout)
        for name, key in (
            ("fits", PAIR_ON_DATASET),
            ("alternatives", PAIR_ON_DATASET),
            ("sweep", [*PAIR_ON_DATASET, "parameter"]),
            ("convergence", ["dataset", "learner"]),
        )
    }
    by_dataset: dict[str, Any] = {}
    for name in ("statistics", "audit", "hubs", "digests"):
        joined = _joined(getattr(part, name) for part in parts)
        by_dataset[name] = {dataset: joined[dataset] for dataset in layout.datasets if dataset in joined}
    galleries = _joined({(one["dataset"], one["learner"]): one for one in part.galleries} for part in parts)
    return Results(
        layout,
        _in_order(_scores([part.scores for part in parts]), layout),
        galleries=list(galleries.values()),
        runs=[run for part in parts for run in part.runs],
        notices=_union([*(part.notices for part in parts), _notices(parts)]),
        **frames,
        **by_dataset,
    )


def _differences(first: Results, second: Results) -> Iterator[tuple[str, Any, Any]]:
    ours, theirs = _conditions(first), _conditions(second)
    return ((what, value, theirs[what]) for what, value in ours.items() if theirs.get(what, value) != value)


def _conditions(results: Results) -> dict[str, Any]:
    """All that two folders must agree on, where both state it; what tells a user most comes first."""
    layout, found = results.layout, dict[str, Any]()
    for dataset, statistics in results.statistics.items():
        found |= {
            f"the number of {size} of {dataset}": statistics[size] for size in SIZES if size in statistics
        }
        found[f"the number of folds of {dataset}"] = results.table.n_folds[dataset]
    for key, value in (layout.protocol | {"convention": layout.convention, "paper": layout.paper}).items():
        found[
            f"the setting `{key}`" + (", which draws the folds," if key in ("seed", "stratify") else "")
        ] = value
    for dataset in results.statistics:
        digests, about = results.digests.get(dataset, {}), layout.datasets[dataset]
        found |= {f"the digest of the {kind} of {dataset}": digest for kind, digest in digests.items()}
        found |= {f"`{key}` of {dataset}": about[key] for key in PREPARATION if key in about}
    for kind, styles in (("learner", layout.learners), ("classifier", layout.classifiers)):
        for (name, style), key in product(styles.items(), METHOD_SETTINGS):
            found |= {f"`{key}` of the {kind} {name}": style[key]} if key in style else {}
    for name, measure in layout.own_measures.items():
        found[f"the measure {name}"] = (
            f"{measure.function} ({'higher' if measure.higher_is_better else 'lower'})"
        )
    return found


def _notices(parts: list[Results]) -> list[str]:
    notices = [f"These results are merged from {len(parts)} folders."]
    unchecked = [
        dataset
        for first, second in combinations(parts, 2)
        for dataset in first.statistics.keys() & second.statistics.keys()
        if not first.digests.get(dataset, {}).keys() & second.digests.get(dataset, {}).keys()
    ]
    if unchecked:
        notices.append(
            f"They do not say whether their data is the same for {listed(sorted(set(unchecked)))}."
        )
    values = pd.concat(part.scores for part in parts).query("status == 'ok'").groupby([*CELL, "fold"]).value
    if (gap := (values.max() - values.min()).max()) > 0:
        notices.append(
            f"Where several have the same score it differs by up to {gap:.2g}, and the first is kept."
        )
    return notices


def _scores(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Each cell from the first folder that ran it, or else from the first that names it."""
    scores = pd.concat([table.assign(folder=at) for at, table in enumerate(tables)], ignore_index=True)
    scores = scores.assign(is_ok=scores.status == "ok", has_failed=scores.status == "failed")
    cells = scores.groupby([*CELL, "folder"])
    ran = cells.is_ok.transform("any") & ~cells.has_failed.transform("any")
    scores["place"] = scores.folder.where(ran, scores.folder + len(tables))
    return scores.loc[scores.place == scores.groupby(CELL).place.transform("min"), tables[0].columns]


def _first_of_each(frames: list[pd.DataFrame], key: list[str]) -> pd.DataFrame:
    if not (filled := [frame.assign(folder=at) for at, frame in enumerate(frames) if len(frame)]):
        return pd.DataFrame()
    rows = pd.concat(filled, ignore_index=True)
    return rows[rows.folder == rows.groupby(key).folder.transform("min")].drop(columns="folder")


def _in_order(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """As one run writes it: by data set, and then by pair."""
    if frame.empty:
        return frame
    place_of = {name: at for at, name in enumerate(layout.datasets)}
    place_of_pair = {pair: at for at, pair in enumerate(layout.main.pairs)}
    pairs = zip(frame.learner, frame.get("classifier", frame.learner), strict=True)
    places = pd.DataFrame(
        {
            "dataset": [place_of[name] for name in frame.dataset],
            "pair": [place_of_pair.get(pair, len(place_of_pair)) for pair in pairs],
        }
    )
    return frame.iloc[places.sort_values(["dataset", "pair"]).index].reset_index(drop=True)


def _layout(layouts: list[Layout]) -> Layout:
    order = _union([*(one.order for one in layouts), *(one.datasets for one in layouts)])
    main = _part([one.main for one in layouts], order)
    extras = {
        name: _part([one.extras[name] for one in layouts if name in one.extras], order)
        for name in _union(one.extras for one in layouts)
    }
    about = _joined(one.datasets for one in layouts)
    every_varied = [varied for one in layouts for varied in one.varied]
    return replace(
        layouts[0],
        main=main,
        extras=extras,
        order=order,
        datasets={name: about[name] for name in order if name in about},
        caveat=" ".join(_union(one.caveat.splitlines() for one in layouts)),
        varied=[
            _varied([varied for varied in every_varied if varied.study == study], order)
            for study in dict.fromkeys(varied.study for varied in every_varied)
        ],
        focus=_union(one.focus for one in layouts),
        convergence=_union(one.convergence for one in layouts),
        measures=_union(one.measures for one in layouts),
        learners=_joined(one.learners for one in layouts),
        classifiers=_joined(one.classifiers for one in layouts),
        own_measures=_joined(one.own_measures for one in layouts),
        protocol=_joined(one.protocol for one in layouts),
    )


def _part(parts: list[Part], order: list[str]) -> Part:
    named, pairs = _union(part.datasets for part in parts), _union(part.pairs for part in parts)
    datasets = [name for name in order if name in named]
    learners, classifiers = (dict.fromkeys(pair[side] for pair in pairs) for side in (0, 1))
    crossed = list(product(learners, classifiers))
    is_crossed = all(part.is_crossed for part in parts) and len(crossed) == len(pairs)
    return Part(parts[0].title, datasets, crossed if is_crossed else pairs, is_crossed)


def _varied(alike: list[Varied], order: list[str]) -> Varied:
    named = _union(one.datasets for one in alike)
    return alike[0]._replace(
        datasets=[name for name in order if name in named],
        options=list(_joined({option.name: option for option in one.options} for one in alike).values()),
        claims=_joined(one.claims for one in alike),
    )


def _union(lists: Iterable[Iterable[T]]) -> list[T]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _joined(mappings: Iterable[Mapping[Any, T]]) -> dict[Any, T]:
    """The first value for each key."""
    joined: dict[Any, T] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            joined.setdefault(key, value)
    return joined
