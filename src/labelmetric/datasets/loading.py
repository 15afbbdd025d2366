"""`load`: from a file in any supported format, or a DataFrame, to a data set."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from labelmetric._utils.arrays import Matrix
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.encoding import encode
from labelmetric.datasets.formats import read_tables
from labelmetric.datasets.label_files import attach_labels
from labelmetric.datasets.labels import aligned, by_number, find_targets
from labelmetric.datasets.options import LabelChoice, Names, label_choice, stated_roles
from labelmetric.datasets.readers.numbers import is_missing
from labelmetric.datasets.readers.table import MissingLabels, Table, find_columns, matching_columns
from labelmetric.datasets.roles import Feature, Like, Request, Roles, names, require_one_role
from labelmetric.datasets.selection import Selection, select
from labelmetric.datasets.sidecars import label_file
from labelmetric.errors import DataNotice, InputError, excerpt, listing

__all__ = ["LabelChoice", "label_choice", "load", "read_dataset", "read_features", "read_inputs"]
Origin: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def load(
    path: Origin,
    labels: LabelChoice = None,
    *,
    regression: bool = False,
    like: Like | None = None,
    id: str | None = None,
    text: Names = None,
    drop: Names = None,
    categories: Names = None,
    separator: Names = None,
    header: bool | Sequence[str] | None = None,
    sheet: str | None = None,
    label_names: Names | os.PathLike[str] = None,
) -> Dataset:
    """Read a DataFrame, or a file in one of the formats of docs/your-files.md.

    Parameters
    ----------
    labels : the label columns' names, the name of one column of tags, a count (positive for the first
        columns, negative for the last), a Mulan XML file, or a second file that holds the labels.
        Needed only if the file does not say.
    regression : take the label columns as real-valued targets.
    like : a data set or a model, whose columns and labels this one is to have, in the same order.
    id, text, drop, categories : the columns with that role. The others' roles are inferred.
    separator : what divides the tags in a cell.
    header : False if the file has none, which names its columns column1, column2, …; or their names.
    sheet : the one to read, in a workbook with several.
    label_names : the names of labels that the file gives by number, or a file with one on each line.

    Raises `InputError` with the file, the place and the cause. What was dropped or inferred is in
    `.notices`, and is also a `DataNotice` warning.

    Examples
    --------
    >>> _ = Path("pets.csv").write_text("weight,tags\\n4,cat;small\\n30,dog\\n")
    >>> data = load("pets.csv", labels="tags")
    >>> data.label_names, data.Y.tolist()
    (['cat', 'dog', 'small'], [[1, 0, 1], [0, 1, 0]])
    >>> load(pd.DataFrame({"tags": ["dog"], "weight": [25]}), like=data).Y.tolist()
    [[0, 1, 0]]
    """
    options: dict[str, Any] = {"id": id, "text": text, "drop": drop, "categories": categories, "sheet": sheet}
    options |= {"separator": separator, "header": header, "label_names": label_names}
    try:
        data = read_dataset(path, labels, regression, like=like, **options)
    except MissingLabels:
        if like is None or labels is not None:
            raise
        (data,) = read_inputs(path, like, **options)
        data.notices.append(f"{source_name(path)}: has no labels, so Y is all zero.")
    warn(data.notices)
    return data


def warn(notices: Sequence[str]) -> None:
    for notice in notices:
        warnings.warn(notice, DataNotice, stacklevel=3)


def source_name(origin: Origin) -> str:
    return "The DataFrame" if isinstance(origin, pd.DataFrame) else str(origin)


def _opened(origin: Origin) -> Any:
    if not isinstance(origin, str | os.PathLike | pd.DataFrame):
        raise InputError(f"Expected a path or a DataFrame, not a {type(origin).__name__}.")
    return origin if isinstance(origin, pd.DataFrame) else Path(origin)


def read_dataset(
    path: Origin,
    labels: LabelChoice = None,
    regression: bool = False,
    features: Sequence[Feature] | None = None,
    *,
    like: Like | None = None,
    all_labels: bool = False,
    **options: Any,
) -> Dataset:
    """As `load`, without the warnings. `all_labels` keeps the file's own labels in spite of `like`."""
    if features:
        like, all_labels = _with_features(features), True
    origin, second = _opened(path), label_file(labels, path)
    roles = stated_roles(like, None if second else labels, **options)
    require_one_role(source_name(path), roles)
    request = Request(roles._replace(labels=None) if second else roles, like, not second, regression)
    (table,) = read_tables(origin, request)
    if second:
        attach_labels(table, second, request)
    targets, label_names, positions = find_targets(table, request)
    roles = roles._replace(labels=None if table.labels is None else names(table.labels))
    if roles.label_names:
        roles = roles._replace(label_names=by_number(table, label_names, roles.label_names))
        named = [roles.label_names[int(number)] for number in label_names]
        label_names = list(filter(None, roles.label_names))
        targets = aligned(table.source, targets, named, label_names)[0]
    unseen: dict[str, int] = {}
    if like and not all_labels:
        columns = (
            zip(like.label_names, matching_columns(table, like.label_names), strict=True)
            if positions and not roles.label_names
            else ()
        )
        if absent := [name for name, at in columns if at is None]:
            raise InputError(f"{table.source}: has no column for the labels {listing(absent)}.")
        targets, unseen = aligned(table.source, targets, label_names, like.label_names)
        label_names = like.label_names
        if unseen:
            found = listing((f"{name} ({count})" for name, count in unseen.items()), 20)
            table.notices.append(f"{table.source}: left out labels that training never saw: {found}.")
    chosen = _known(like, roles) if like else select(table, positions, targets, label_names, roles)
    if not label_names:
        raise InputError(f"{table.source}: has no labels.")
    if not len(chosen.features) and not chosen.text:
        found = listing(f"{excerpt(name)} ({why})" for name, why in chosen.dropped.items())
        hint = f"; it dropped {found}, which --text or --categories would keep" if found else ""
        raise InputError(f"{table.source}: has no usable feature{hint}.")
    data = _dataset(table, chosen, targets, label_names, roles if like else _resolved(table, chosen, roles))
    data.unseen_labels = unseen
    data.name = "" if isinstance(origin, pd.DataFrame) else origin.name.partition(".")[0]
    return data


def read_inputs(path: Origin, like: Like, block: int | None = None, **options: Any) -> Iterator[Dataset]:
    """New rows with the columns of `like`, and no labels. An empty row stays a row."""
    roles, said = stated_roles(like, None, **options), set[str]()
    request = Request(roles, like, wants_labels=False, keeps_empty_rows=True, block=block)
    for table in read_tables(_opened(path), request):
        no_labels = sparse.csr_array((table.values.shape[0], len(like.label_names)))
        data = _dataset(table, _known(like, roles), no_labels, like.label_names, roles)
        if options.get("id"):
            find_columns(table, [options["id"]], "--id column")
        data.notices = [one for one in (*data.notices, *_empty_notices(table, data)) if _is_news(one, said)]
        yield data


def read_features(path: Path, features: Sequence[Feature]) -> tuple[Matrix, list[str]]:
    """The given features of a file that need not have labels, and the notices."""
    (data,) = read_inputs(path, _with_features(features))
    return data.X, data.notices


def _with_features(features: Sequence[Feature]) -> Dataset:
    return Dataset(None, None, features, [])


def _known(like: Like, roles: Roles) -> Selection:
    return Selection(like.features, list(like.roles.text), roles.id)


def _resolved(table: Table, chosen: Selection, roles: Roles) -> Roles:
    """All that is needed to read another file alike."""
    columns = table.columns if table.cells else ()
    return roles._replace(
        id=chosen.id,
        inferred=() if roles.id else names(chosen.id),
        text=tuple(chosen.text),
        header=None if table.has_header else False,
        columns=tuple(table.cells),
        delimiter=None if table.has_header else table.delimiter,
        units=tuple((column.name, column.unit) for column in columns if column.unit is not None),
    )


def _dataset(
    table: Table, chosen: Selection, targets: Matrix, label_names: list[str], roles: Roles
) -> Dataset:
    X = encode(table, chosen.features, roles)
    data = Dataset(
        X, targets, chosen.features, label_names, table.notices, roles=roles, dropped=chosen.dropped
    )
    for name, position in zip(chosen.text, find_columns(table, chosen.text, "text"), strict=True):
        data.text[name] = ["" if is_missing(cell) else str(cell) for cell in table.words(position)]
    for at in matching_columns(table, names(chosen.id)):
        data.ids = None if at is None else list(map(str, table.words(at)))
    return data


def _empty_notices(table: Table, data: Dataset) -> Iterator[str]:
    if sparse.issparse(data.X):
        return
    texts = np.array([[not cell for cell in cells] for cells in data.text.values()], bool)
    is_empty = np.hstack([np.isnan(data.X), texts.reshape(-1, len(data.X)).T])
    owners = np.array([*(one.name for one in data.features for _ in one.column_names), *data.text], object)
    if len(rows := np.flatnonzero(is_empty.all(axis=1))):
        yield f"{table.place(rows[0])}: is empty; it keeps its place, but its prediction rests on nothing."
    if empty := list(dict.fromkeys(owners[is_empty.all(axis=0)])):
        span = f"{table.place(0)} to {table.place(len(data.X) - 1).rpartition(' ')[2]}"
        yield f"{span}: there is no usable value in {listing(map(excerpt, empty))}, which counts as missing."


def _is_news(notice: str, said: set[str]) -> bool:
    """Whether no earlier block had this notice, at whatever line."""
    what = notice.partition(": ")[2]
    is_news = what not in said and len(said) < 100
    said.update([what] * is_news)
    return is_news
