"""From a training table and its labels to a schema. What is not stated or plain gets a notice."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from labelmetric.datasets.readers.names import is_unnamed, or_unnamed
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._ids import is_running_number, running_columns
from labelmetric.datasets.schema._infer_column import inferred_column, mean_words, stated_column
from labelmetric.datasets.schema._infer_labels import is_named_alike
from labelmetric.datasets.schema._leaks import Leaks
from labelmetric.datasets.schema._lines import holds_answers, item_key, joined_lines
from labelmetric.datasets.schema._paths import required, root_of, unnested
from labelmetric.datasets.schema._variables import LabelArray
from labelmetric.datasets.schema._words import TAG_COLUMN_NAMES
from labelmetric.datasets.schema.definition import INPUT_ROLES, Column, Role, Schema, Unused
from labelmetric.datasets.schema.labelling import Labelling
from labelmetric.datasets.schema.options import ROLE_OF_OPTION, Options
from labelmetric.errors import InputError, excerpt, listing

PANDAS_INDEX = or_unnamed("", 0)
# The likeliest first.
MAY_NAME_THE_ROWS = (Unused.ID, Unused.REPEATED_ID, Unused.RUNNING_NUMBER, Unused.VARIED, Unused.STRING)


def with_nested_columns(table: Table, options: Options) -> Table:
    """A column of records becomes a column for each key, unless it is named as a whole or like tags."""
    label_columns = options.label_columns or TAG_COLUMN_NAMES
    return unnested(table, [*options.columns_with_a_role, *label_columns])


def inferred_schema(
    found: Labelling, options: Options, notices: list[str]
) -> tuple[Schema, Table, LabelArray]:
    """With the table and its labels, since several lines may be one row."""
    labels = found.labels
    table, stated = _stated_roles(found.table, options)
    schema = Schema(
        label_names=tuple(labels.names),
        label_choice=None if found.columns or options.label_file else options.labels,
        names_by_number=found.names_by_number,
        header=None if table.has_header else tuple(table.names),
        delimiter=table.delimiter,
        missing=options.missing,
    )
    if table.numbering and not stated and not found.columns and not running_columns(table):
        return replace(schema, numbering=table.numbering), table, labels
    columns = _every_column(table, stated, found, options)
    key: tuple[str, ...] = ()
    if [column.role for column in found.columns] == [Role.TAGS]:
        stated_id = next((name for name, role in stated.items() if role is Role.ID), None)
        key = item_key(table, columns, labels.values, stated_id)
    answer = next((column.name for column in columns if column.role is Role.ANSWER), None)
    if answer and not key:
        raise InputError(f"{table.source}: has answers in {excerpt(answer)}, but not one tag on each line.")
    if key:
        n_lines = table.n_rows
        table, labels = joined_lines(table, key, labels, answer)
        notices.append(
            f"{table.source}: joined its {n_lines} lines into {table.n_rows} rows, "
            f"one for each {listing(map(excerpt, key))}."
        )
        # The joined rows are judged anew. Only the answers no longer show what they are.
        anew = _every_column(table, stated, found, options)
        columns = [old if old.role is Role.ANSWER else new for old, new in zip(columns, anew, strict=True)]
    columns = _settled(table, columns, stated, labels, notices)
    if not any(column.role in INPUT_ROLES for column in columns):
        dropped = listing(f"{excerpt(column.name)} ({column.why.value})" for column in columns if column.why)
        hint = (
            f"; it dropped {dropped}, which --text, --categories or --numbers would keep" if dropped else ""
        )
        raise InputError(f"{table.source}: has no usable feature{hint}.")
    return replace(schema, columns=tuple(columns), item_key=key), table, labels


def _stated_roles(table: Table, options: Options) -> tuple[Table, dict[str, Role]]:
    roles: dict[str, Role] = {}
    for option, role in ROLE_OF_OPTION.items():
        if role is Role.ANSWER and options.label_file:
            continue  # that column lies in the second file
        table, found = required(table, options.columns_given_to(option), f"--{option} column")
        roles |= dict.fromkeys(found, role)
    return table, roles


def _every_column(table: Table, stated: dict[str, Role], found: Labelling, options: Options) -> list[Column]:
    """In the table's order. Each is judged by itself."""
    by_name = {column.name: column for column in found.columns}
    if both := sorted(stated.keys() & by_name.keys()):
        option = next(option for option, role in ROLE_OF_OPTION.items() if role is stated[both[0]])
        raise InputError(f"{table.source}: {excerpt(both[0])} is a label, and cannot be given to --{option}.")
    tags = [column.name for column in found.columns if column.role is Role.TAGS]
    holders = {root_of(table, name) for name in (*by_name, *stated)}  # of records that a path leads into

    def column(name: str) -> Column:
        if name in by_name:
            return by_name[name]
        if name in stated:
            return stated_column(table, name, stated[name], options)
        if name == found.key:
            return Column(name, Role.DROPPED, why=Unused.ID)
        if name in holders and any(cell.startswith(("[", "{")) for cell in table.cells[name].head(1)):
            return Column(name, Role.DROPPED, why=Unused.RECORDS)
        if table.has_header and any(is_named_alike(name, one) for one in tags):
            return Column(name, Role.DROPPED, why=Unused.LIKE_TAGS)
        if len(tags) == 1 and name in table.cells and holds_answers(table.cells[name]):
            return Column(name, Role.ANSWER)
        return _unnamed_column(table, name) or inferred_column(table, name, options)

    return list(map(column, table.names))


def _unnamed_column(table: Table, name: str) -> Column | None:
    """One past the header's last name holds a stray remark, or else what the user must explain."""
    if not table.is_sheet or not is_unnamed(name):
        return None
    later_names = table.names[table.names.index(name) :]
    if not all(map(is_unnamed, later_names)):
        return None
    distinct = table.cells[name].distinct
    rows = np.flatnonzero(np.array([bool(word) for word in distinct.words])[distinct.codes])
    if len(rows) > max(1, table.n_rows / 20):
        raise InputError(
            f"{table.place(rows[0])}: has a value past the header's last name, as {len(rows)} rows do; "
            f"name that column in the file, or give {excerpt(name)} to --labels or --drop."
        )
    return Column(name, Role.DROPPED, why=Unused.UNNAMED)


def _settled(
    table: Table, columns: list[Column], stated: dict[str, Role], labels: LabelArray, notices: list[str]
) -> list[Column]:
    """With the id chosen, and without the columns that count the rows or repeat the labels."""
    if not any(column.role in INPUT_ROLES for column in columns):
        columns = [_as_last_resort(table, column) for column in columns]
    leaks, running = Leaks(table, labels.values, labels.names), running_columns(table)

    def misleads(column: Column) -> Unused | None:
        if column.name in running:
            return Unused.RUNNING_NUMBER
        if column.role is Role.NUMBER and column.name in table.cells:
            numbers = table.cells[column.name].plain_numbers("")
            if numbers is not None and is_running_number(numbers):
                return Unused.RUNNING_NUMBER
        return Unused.LABEL_COPY if leaks.repeats_labels(column) else None

    inputs = [column for column in columns if column.role in INPUT_ROLES]
    unused = {
        column.name: why for column in inputs if column.name not in stated and (why := misleads(column))
    }
    if len(unused) < len(inputs):  # else they are all that there is to learn from
        columns = [
            Column(column.name, Role.DROPPED, why=unused[column.name]) if column.name in unused else column
            for column in columns
        ]
    if Role.ID not in stated.values() and (position := _id_position(table, columns)) is not None:
        columns[position] = replace(columns[position], role=Role.ID)
    notices += _decisions(table, [column for column in columns if column.name not in stated])
    return columns


def _as_last_resort(table: Table, column: Column) -> Column:
    """Where there is no other feature, a dropped column of short phrases is taken as text."""
    if column.why is Unused.VARIED and mean_words(table.cells[column.name]) > 1:
        return Column(column.name, Role.TEXT)
    return column


def _id_position(table: Table, columns: list[Column]) -> int | None:
    for why in MAY_NAME_THE_ROWS:
        for at, column in enumerate(columns):
            if column.why is not why or column.name == PANDAS_INDEX:
                continue
            if why in (Unused.ID, Unused.REPEATED_ID):
                return at
            words = table.column(column.name).distinct.words
            if len(words) == table.n_rows and not any(" " in word for word in words):
                return at
    return None


def _decisions(table: Table, inferred: list[Column]) -> list[str]:
    """One notice for each kind of decision. Plain numbers need none, nor does what the format declares."""
    notices = []
    if dropped := [f"{excerpt(column.name)} ({column.why.value})" for column in inferred if column.why]:
        notices.append(
            f"{table.source}: dropped {listing(dropped)} from the features; "
            "--text, --categories or --numbers keeps a column."
        )
    alike: dict[str, list[str]] = defaultdict(list)
    for column in inferred:
        is_declared = column.name not in table.cells or table.cells[column.name].categories
        if not is_declared and (how := _decision(column)):
            alike[how].append(excerpt(column.name))
    return notices + [f"{table.source}: took {listing(columns)} as {how}." for how, columns in alike.items()]


def _decision(column: Column) -> str:
    if column.role is Role.NUMBER:
        form = number_form(column)
        return f"numbers {form}" if form else ""
    return {
        Role.TEXT: "text; --drop leaves a column out",
        Role.CATEGORY: "categories",
        Role.FLAG: "a yes, and a blank as a no" if column.blank_is_no else "yes and no",
        Role.LIST: "lists, with a feature for each item",
        Role.VECTOR: f"vectors of {column.width} features",
        Role.ANSWER: "saying whether the tag on the same line holds",
    }.get(column.role, "")


def number_form(column: Column) -> str:
    """How its numbers are written, if not plainly."""
    forms = [f"in {excerpt(column.unit)}"] if column.unit else []
    if column.decimal == "," or column.has_thousands:
        forms.append(f"with {column.decimal!r} as the decimal mark")
    return ", ".join(forms)
