"""Labels that lie in a second file."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelmetric.datasets.readers.formats import read_file
from labelmetric.datasets.readers.names import folded, matching, or_unnamed
from labelmetric.datasets.readers.table import FileOptions, Table, Variables
from labelmetric.datasets.schema._infer_labels import chosen_columns, label_columns
from labelmetric.datasets.schema._lines import item_of_line, joined_lines
from labelmetric.datasets.schema._missing import with_missing
from labelmetric.datasets.schema._variables import LabelArray, only_labels
from labelmetric.datasets.schema._words import ID_NAME, TAG_COLUMN_NAMES, truth
from labelmetric.datasets.schema.definition import Role
from labelmetric.datasets.schema.labels import checked, read_labels
from labelmetric.datasets.schema.options import Options
from labelmetric.errors import InputError, excerpt


class JoinColumns(NamedTuple):
    """The column that names the rows, in each file."""

    ours: str
    theirs: str


def attached_labels(
    table: Table, options: Options, regression: bool, known: tuple[str, ...], notices: list[str]
) -> tuple[LabelArray, JoinColumns | None]:
    """Rows are matched by a column that both files have, and else by their order."""
    assert options.label_file
    how = FileOptions(options.encoding, header=False, may_be_bare=True, keeps_empty_rows=True)
    found = read_file(options.label_file, how)
    if isinstance(found, Variables):
        return checked(table, only_labels(found, options.labels, table.n_rows), regression), None
    other = with_missing(_with_header(next(found), table, options), options.missing)
    notices += other.notices
    if key := _key(table, other, options):
        notices.append(
            f"{other.source}: matched its {excerpt(key.theirs)} with {excerpt(key.ours)} in {table.source}."
        )
    elif other.n_rows != table.n_rows:
        raise InputError(
            f"{other.source}: has labels for {other.n_rows} rows, but {table.source} has {table.n_rows}; "
            "to match rows by a column that both have, give it to --id."
        )
    other, chosen = _label_columns(other, key, options)
    columns = label_columns(other, chosen, options, regression, bool(known), notices)
    labels = read_labels(other, columns, known, options.decimal)
    if not other.has_header and columns[0].role is not Role.TAGS:
        labels = labels._replace(names=list(map(str, range(len(chosen)))))
    if key:
        labels = _joined(table, other, key, labels, options)
    return labels, key


def _label_columns(other: Table, key: JoinColumns | None, options: Options) -> tuple[Table, list[str]]:
    """Those that are stated; else the one that is named like tags; else all but the key."""
    if options.labels is not None:
        return chosen_columns(other, options.labels)
    key_name = key.theirs if key else None
    rest = [name for name in other.names if name not in (key_name, options.answer)]
    named = [name for name in rest if folded(name) in TAG_COLUMN_NAMES]
    return other, named if len(named) == 1 else rest


def _with_header(other: Table, table: Table, options: Options) -> Table:
    """The first row is a header if it is one too many, or has a name that is known from elsewhere."""
    if other.has_header or other.n_rows < 2 or not other.is_sheet:
        return other
    first = [or_unnamed(cells.first(), at) for at, cells in enumerate(other.cells.values())]
    stated = options.labels if isinstance(options.labels, tuple) else ()
    has_one_more = other.n_rows == table.n_rows + 1 and not first[0].isdecimal()
    is_named = any(folded(name) in TAG_COLUMN_NAMES or ID_NAME.fullmatch(name) for name in first)
    if not (has_one_more or is_named or any(matching(first, [*table.cells, *stated]))):
        return other
    body = other.take(np.arange(1, other.n_rows))
    cells = dict(zip(first, body.cells.values(), strict=True))
    return replace(body, names=first, cells=cells, has_header=True)


def _key(table: Table, other: Table, options: Options) -> JoinColumns | None:
    """A column with the same name in both files, or else one whose values mostly occur in the other file."""
    if len(other.names) < 2:  # its one column holds the labels
        return None
    candidates = [name for name in other.cells if folded(name) not in TAG_COLUMN_NAMES]
    stated = list(filter(None, matching([options.id], table.names))) if options.id else []
    namesakes = zip(matching(candidates, stated or table.cells), candidates, strict=True)
    shared = [JoinColumns(ours, theirs) for ours, theirs in namesakes if ours]
    for key in shared:
        if stated or ID_NAME.fullmatch(key.theirs):
            return key
    for key in shared:
        if _names_rows(table, key.ours):
            return key
    our_candidates = stated or (name for name in table.cells if _names_rows(table, name))
    for ours in our_candidates:
        ids = set(table.column(ours).distinct.words)
        for theirs in candidates:
            shared_ids = ids.intersection(other.cells[theirs].distinct.words)
            if 2 * len(shared_ids) > len(ids):
                return JoinColumns(ours, theirs)
    return None


def _names_rows(table: Table, name: str) -> bool:
    cells = table.cells[name]
    numbers = cells.plain_numbers(".")
    if numbers is not None and (numbers % 1).any():
        return False
    words = cells.distinct.words
    return len(words) == table.n_rows and any(truth(word) is None for word in words)


def _joined(table: Table, other: Table, key: JoinColumns, labels: LabelArray, options: Options) -> LabelArray:
    """An id may have several lines, one for each of its tags."""
    if sparse.issparse(labels.values):
        answer = matching([options.answer], other.names)[0] if options.answer else None
        other, labels = joined_lines(other, [key.theirs], labels, answer)
    elif item_of_line(other, [key.theirs]).max() + 1 < other.n_rows:
        raise InputError(f"{other.source}: an id has several lines of targets.")
    line_of = {name: line for line, name in enumerate(other.column(key.theirs).texts())}
    ours = table.column(key.ours).texts()
    if absent := [row for row, name in enumerate(ours) if name not in line_of]:
        raise InputError(
            f"{table.place(absent[0])}: the id {excerpt(ours[absent[0]])} is not in {other.source}; "
            "give it a line there, which may have no tag."
        )
    return labels._replace(values=labels.values[np.array([line_of[name] for name in ours])])
