"""`load`: from a file in any supported format, or a DataFrame, to a data set."""

import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
import pandas as pd
from scipy import sparse

from labelmetric._utils.arrays import Integers
from labelmetric._utils.frames import as_pandas
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.readers.formats import STANDARD_INPUT, Origin, origin_name, read_file
from labelmetric.datasets.readers.names import matching
from labelmetric.datasets.readers.table import Table, Variables
from labelmetric.datasets.schema import apply, infer
from labelmetric.datasets.schema._infer_labels import MissingLabels
from labelmetric.datasets.schema._lines import ends_in_totals, joined_lines
from labelmetric.datasets.schema._missing import with_missing
from labelmetric.datasets.schema._paths import required
from labelmetric.datasets.schema._tags import flags_of
from labelmetric.datasets.schema._untagged import rows_to_learn_from
from labelmetric.datasets.schema._variables import LabelArray, feature_table
from labelmetric.datasets.schema.definition import Role, Schema
from labelmetric.datasets.schema.labelling import Labelling, find_labels
from labelmetric.datasets.schema.labels import aligned
from labelmetric.datasets.schema.options import (
    ROLE_OF_OPTION,
    LabelChoice,
    Names,
    Options,
    file_options,
    label_choice,
    stated_options,
)
from labelmetric.errors import DataNotice, InputError, excerpt, listing

__all__ = ["LabelChoice", "label_choice", "load", "read_dataset", "read_features", "read_inputs"]
PathOrTable: TypeAlias = str | os.PathLike[str] | pd.DataFrame | list[dict[str, Any]]
MOST_NOTICES = 100  # for the blocks of one file


class Like(Protocol):
    """A model or a data set, whose columns another file is to get."""

    label_names: list[str]

    @property
    def schema(self) -> Schema | None: ...


def schema_of(like: Like) -> Schema:
    return like.whole_schema() if isinstance(like, Dataset) else cast(Schema, like.schema)


def load(
    path: PathOrTable,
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
    lists: Names = None,
    answer: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    group: str | None = None,
    time: str | None = None,
    numbers: Names = None,
    untagged: str | None = None,
    missing: Names = None,
) -> Dataset:
    """Read a file or a DataFrame as a data set.

    The role of each column is inferred, unless an argument names it.

    Parameters
    ----------
    path : str, path-like, DataFrame or list of dict
        The table. A DataFrame may also be of polars or Arrow.
        A file may be CSV, TSV, xlsx, JSON, JSON Lines, Parquet, ARFF, LIBSVM or fastText text,
        MATLAB, NumPy or R, and may be packed by gzip, bzip2, zip or rar.
    labels : str, sequence of str, int or path-like, optional
        The label columns' names, the name of one column of tags, a count (positive for the first
        columns, negative for the last), a Mulan XML file, or a second file that holds the labels.
        A name may be a path into nested records, such as "result.value.choices". A second file may be
        followed by its label columns. Needed only if the file does not say.
    regression : bool, default=False
        Whether to take the label columns as real-valued targets.
    like : Dataset or Model, optional
        The result gets its features and labels, in the same order. It settles the roles, so `text`,
        `drop`, `categories`, `lists` and `numbers` cannot be given with it.
    id : str, optional
        The column that names the rows.
    text : str or sequence of str, optional
        The columns of free text.
    drop : str or sequence of str, optional
        The columns to leave out.
    categories : str or sequence of str, optional
        The columns in which each value is a category, even if it is a number.
    separator : str or sequence of str, optional
        What divides the tags in a cell.
    header : bool or sequence of str, optional
        True if the first row names the columns. False if none does, which names them column1, column2
        and so on. Or the names, for a file that has none. By default the header is looked for.
    sheet : str, optional
        The sheet to read, in a workbook with several.
    label_names : sequence of str, str or path-like, optional
        The names of labels that the file gives by number, or a file with one name on each line.
    lists : str or sequence of str, optional
        The columns whose cells list several items. Each item becomes a 0/1 feature.
    answer : str, optional
        In a file with a line for each item and tag, the column that says whether the tag holds.
    encoding : str, optional
        The encoding of a text file, such as "cp1252", unless it is UTF-8 or has a byte order mark.
    decimal : {".", ","}, optional
        The decimal mark, where a cell such as 1,234 could be read in two ways.
    group : str, optional
        A column that is no feature. Rows with the same value stay on one side of every split.
    time : str, optional
        A column of dates or numbers that is no feature. Rows are then scored by a model of earlier rows.
    numbers : str or sequence of str, optional
        The columns that are features, although they look like ids or running numbers.
    untagged : {"keep", "drop"}, optional
        Whether rows with no label are rows to which none applies, or are left out. By default only a long
        block of them is left out of training data, as not tagged yet.
    missing : str or sequence of str, optional
        Further words that stand for a missing value, such as "Unknown". A model remembers them.

    Returns
    -------
    Dataset
        The features, the labels, and the names of both.

    Raises
    ------
    InputError
        If the file is broken or ambiguous. The message gives the file, the place and the cause.

    Warns
    -----
    DataNotice
        For each thing that was dropped or inferred. The same sentences are in the result's `notices`.

    Examples
    --------
    >>> _ = Path("pets.csv").write_text("weight,tags\\n4,cat;small\\n30,dog\\n")
    >>> data = load("pets.csv", labels="tags")
    >>> data.label_names, data.Y.tolist()
    (['cat', 'dog', 'small'], [[1, 0, 1], [0, 1, 0]])
    >>> load(pd.DataFrame({"tags": ["dog"], "weight": [25]}), like=data).Y.tolist()
    [[0, 1, 0]]
    """
    options: dict[str, Any] = {
        "id": id,
        "text": text,
        "drop": drop,
        "categories": categories,
        "separator": separator,
        "header": header,
        "sheet": sheet,
        "label_names": label_names,
        "lists": lists,
        "answer": answer,
        "encoding": encoding,
        "decimal": decimal,
        "group": group,
        "time": time,
        "numbers": numbers,
        "untagged": untagged,
        "missing": missing,
    }
    path = as_pandas(path)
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


def source_name(origin: PathOrTable) -> str:
    return origin_name(_readable(origin))


def _readable(origin: PathOrTable) -> Origin:
    if isinstance(origin, str | os.PathLike):
        return Path(origin)
    origin = as_pandas(origin)
    are_records = isinstance(origin, list) and len(origin) > 0 and isinstance(origin[0], dict)
    if isinstance(origin, pd.DataFrame) or are_records:
        return origin
    raise InputError(f"Expected a path or a DataFrame, not a {type(origin).__name__}.")


def read_dataset(
    path: PathOrTable,
    labels: LabelChoice = None,
    regression: bool = False,
    *,
    like: Like | None = None,
    all_labels: bool = False,
    **stated: Any,
) -> Dataset:
    """As `load`, without the warnings. `all_labels` keeps the file's own labels in spite of `like`."""
    origin = _readable(path)
    known = schema_of(like) if like else None
    options = stated_options(source_name(origin), labels, path, has_like=known is not None, **stated)
    file = read_file(origin, file_options(options, known, reads_labels=True))
    (table,) = _tables(file, options, known)
    notices = list(table.notices)
    if table.n_rows > 1 and _ends_in_totals(table, options, known):
        notices.append(f"{table.source}: skipped the totals in {table.counted_in} {table.lines[-1]}.")
        table = table.take(np.arange(table.n_rows - 1))
    if not known:
        table = infer.with_nested_columns(table, options)
    variables = file if isinstance(file, Variables) else None
    found = find_labels(table, variables, options, known, regression, notices)
    if not regression and (options.untagged or not known or all_labels):  # a test file is taken as it is
        found = found.take(rows_to_learn_from(found.table, found.labels.values, options, notices))
    unseen: dict[str, Integers] = {}
    if known:
        schema = _with_stated_columns(known, options, found.table)
        table, own = _rows_as_in_training(found, known)
        if not all_labels:
            own, unseen = _known_labels(found, own, known, notices)
    else:
        schema, table, own = infer.inferred_schema(found, options, notices)
    if not own.names:
        raise InputError(f"{table.source}: has no labels.")
    data = _dataset(table, schema, options, own, notices)
    if not known:
        data.dropped = {column.name: column.why.value for column in schema.columns if column.why}
    if unseen:
        data.unseen_labels = {name: len(rows) for name, rows in unseen.items()}
        data.unseen_targets = sparse.csr_array(flags_of(list(map(list, unseen.values())), table.n_rows).T)
    data.groups, data.times = apply.read_groups_and_times(table, schema)
    data.id_columns, data.row_numbers = apply.read_id_columns(table, schema), table.row_numbers
    data.name = origin.name.partition(".")[0] if isinstance(origin, Path) else ""
    return data


def read_features(frame: pd.DataFrame, **stated: Any) -> Dataset:
    """Training rows whose labels lie elsewhere."""
    options = stated_options(source_name(frame), None, frame, has_like=False, **stated)
    file = read_file(frame, file_options(options, None, reads_labels=False))
    (table,) = _tables(file, options, None)
    table = infer.with_nested_columns(table, options)
    notices: list[str] = []
    found = Labelling(table, LabelArray(sparse.csr_array((table.n_rows, 0)), []))
    schema, table, no_labels = infer.inferred_schema(found, options, notices)
    return _dataset(table, schema, options, no_labels, notices)


def read_inputs(path: PathOrTable, like: Like, block: int | None = None, **stated: Any) -> Iterator[Dataset]:
    """New rows with the columns of `like`, and no labels. Every line stays a row, even an empty one."""
    schema = schema_of(like)
    options = stated_options(source_name(path), None, path, has_like=True, **stated)
    origin = _readable(path)
    is_piped = isinstance(origin, Path) and origin == STANDARD_INPUT
    how = file_options(options, schema, reads_labels=False, block=block, is_piped=is_piped)
    said: set[str] = set()
    for table in _tables(read_file(origin, how), options, schema):
        schema = _with_stated_columns(schema, options, table)
        no_labels = LabelArray(sparse.csr_array((table.n_rows, len(like.label_names))), like.label_names)
        data = _dataset(table, schema, options, no_labels, list(table.notices))
        if is_piped and not table.has_header and options.header is None and schema.header is None:
            data.notices.append(
                f"{table.source}: has no header, so each line is a text, as with --no-header."
            )
        if _ends_in_totals(table, options, schema):
            data.notices.append(
                f"{table.place(table.n_rows - 1)}: looks like totals, but is predicted as a row."
            )
        data.notices = _not_yet_said([*data.notices, *_empty_notices(table, data)], said)
        yield data


def _with_stated_columns(known: Schema, options: Options, table: Table) -> Schema:
    """A file that is read like another may have its own id, group and time."""
    for option in ("id", "group", "time"):
        if name := getattr(options, option):
            required(table, [name], f"--{option} column")
            known = known.with_column(name, ROLE_OF_OPTION[option])
    return known


def _tables(file: Iterator[Table] | Variables, options: Options, known: Schema | None) -> Iterator[Table]:
    if isinstance(file, Variables):
        choice = known.label_choice if known and options.labels is None else options.labels
        file = iter([feature_table(file, None if options.label_file else choice)])
    return (with_missing(table, [*options.missing, *(known.missing if known else ())]) for table in file)


def _ends_in_totals(table: Table, options: Options, known: Schema | None) -> bool:
    if known is None:
        return ends_in_totals(table, options.text)
    categories = [category for column in known.columns for category in column.categories]
    return ends_in_totals(table, known.names_of(Role.TEXT), [*known.label_names, *categories])


def _rows_as_in_training(found: Labelling, known: Schema) -> tuple[Table, LabelArray]:
    """Where the training file had a line for each item and tag, so may this one."""
    key = matching(known.item_key, found.table.names)
    if not key or not all(key) or not found.columns:
        return found.table, found.labels
    answer = next(filter(None, matching(known.names_of(Role.ANSWER), found.table.names)), None)
    return joined_lines(found.table, list(filter(None, key)), found.labels, answer)


def _known_labels(
    found: Labelling, own: LabelArray, known: Schema, notices: list[str]
) -> tuple[LabelArray, dict[str, Integers]]:
    """The training table's labels, and the rows that carry each of the others."""
    source, wanted = found.table.source, list(known.label_names)
    if found.columns and found.columns[0].role is not Role.TAGS and not found.names_by_number:
        matches = matching(wanted, own.names)
        if absent := [name for name, match in zip(wanted, matches, strict=True) if match is None]:
            raise InputError(f"{source}: has no column for the labels {listing(absent)}.")
        known_name = dict(zip(matches, wanted, strict=True))
        own = own._replace(names=[known_name.get(name, name) for name in own.names])
    values, unseen = aligned(source, own.values, own.names, wanted)
    if unseen:
        counts = listing((f"{name} ({len(rows)})" for name, rows in unseen.items()), 20)
        notices.append(f"{source}: has labels that training never saw, which no model can predict: {counts}.")
    return LabelArray(values, wanted), unseen


def _dataset(
    table: Table, schema: Schema, options: Options, labels: LabelArray, notices: list[str]
) -> Dataset:
    X, text, ids = apply.read_inputs(table, schema, options.decimal, notices)
    return Dataset(
        X,
        labels.values,
        schema.features,
        labels.names,
        notices,
        text=text,
        ids=ids,
        schema=schema,
    )


def _empty_notices(table: Table, data: Dataset) -> Iterator[str]:
    """Of the first row, and of all columns, in which every value is missing."""
    if sparse.issparse(data.X):
        return
    is_blank_text = [np.array([not cell for cell in cells], bool) for cells in data.text.values()]
    is_empty = np.column_stack([np.isnan(data.X), *is_blank_text])
    empty_rows = np.flatnonzero(is_empty.all(axis=1))
    if len(empty_rows):
        place = table.place(empty_rows[0])
        yield f"{place}: is empty; it keeps its place, but its prediction rests on nothing."
    # A feature with several categories takes several columns of X.
    names = [feature.name for feature in data.features for _ in feature.column_names]
    empty_columns = dict.fromkeys(compress([*names, *data.text], np.all(is_empty, axis=0).tolist()))
    if empty_columns:
        yield (
            f"{table.place(0)} to {table.lines[-1]}: there is no usable value in "
            f"{listing(map(excerpt, empty_columns))}, which counts as missing."
        )


def _not_yet_said(notices: list[str], said: set[str]) -> list[str]:
    """Those that no earlier block had, at whatever line. They are added to `said`."""
    new = []
    for notice in notices:
        _, _, without_place = notice.partition(": ")
        if without_place not in said and len(said) < MOST_NOTICES:
            said.add(without_place)
            new.append(notice)
    return new
