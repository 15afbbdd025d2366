"""The one place where a table's labels are settled: where they lie, how they are written, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from labelmetric._utils.arrays import Integers
from labelmetric.datasets.readers.names import matching
from labelmetric.datasets.readers.table import Table, Variables
from labelmetric.datasets.schema._infer_labels import chosen_columns, label_columns, plain_label_columns
from labelmetric.datasets.schema._paths import with_columns
from labelmetric.datasets.schema._second_file import attached_labels
from labelmetric.datasets.schema._variables import LabelArray, own_labels
from labelmetric.datasets.schema.definition import LABEL_ROLES, Column, Role, Schema
from labelmetric.datasets.schema.labels import aligned, by_number, checked, read_labels
from labelmetric.datasets.schema.options import Options
from labelmetric.errors import listing


@dataclass(frozen=True)
class Labelling:
    table: Table  # with a column for each path that the labels were found at
    labels: LabelArray  # a row for each line
    columns: tuple[Column, ...] = ()  # none if the labels lie apart
    key: str | None = None  # the column by which a second file was joined
    names_by_number: tuple[str, ...] = ()

    def take(self, rows: Integers) -> Self:
        if len(rows) == self.table.n_rows:
            return self
        return replace(
            self, table=self.table.take(rows), labels=self.labels._replace(values=self.labels.values[rows])
        )


def find_labels(
    table: Table,
    file: Variables | None,
    options: Options,
    known: Schema | None,
    regression: bool,
    notices: list[str],
) -> Labelling:
    """What is stated wins over the schema of a training table, and that over what the file says or shows."""
    names_by_number = options.label_names or (known.names_by_number if known else ())
    known_names = known.label_names if known and not names_by_number else ()
    choice = known.label_choice if known and options.labels is None else options.labels
    if options.label_file:
        labels, key = attached_labels(table, options, regression, known_names, notices)
        found = Labelling(table, labels, key=key.ours if key else None)
    elif file and (own := own_labels(file, choice, table.n_rows)):
        found = Labelling(table, checked(table, own, regression))
    else:
        table, columns = _columns(table, options, known, regression, notices)
        found = Labelling(table, read_labels(table, columns, known_names, options.decimal), tuple(columns))
    return _with_names(found, names_by_number) if names_by_number else found


def _with_names(found: Labelling, names: tuple[str, ...]) -> Labelling:
    """Labels that the file gives by number get their names. Each name is a label, even if no row has it."""
    source, numbers = found.table.source, found.labels.names
    names_by_number = by_number(source, numbers, names)
    present = [names_by_number[int(number)] for number in numbers]
    every_name = list(filter(None, names_by_number))
    values, _ = aligned(source, found.labels.values, present, every_name)
    return replace(found, labels=LabelArray(values, every_name), names_by_number=names_by_number)


def _columns(
    table: Table, options: Options, known: Schema | None, regression: bool, notices: list[str]
) -> tuple[Table, list[Column]]:
    choice: int | Sequence[str] | None = options.labels
    if choice is None and known:
        stored, stored_names = known.having(*LABEL_ROLES), known.names_of(*LABEL_ROLES)
        choice = stored_names or known.label_choice
        table, found = with_columns(table, stored_names)
        is_of_same_kind = all((column.role is Role.TARGET) == regression for column in stored)
        if stored and all(found) and is_of_same_kind and not options.separator:
            renamed = [replace(column, name=str(name)) for column, name in zip(stored, found, strict=True)]
            return table, renamed
        if not any(found) and known.label_names and all(matching(known.label_names, table.names)):
            choice = known.label_names
    if choice is None:
        choice = table.declared_labels
    if choice is None:
        choice = plain_label_columns(table, options, regression)
        notices.append(f"{table.source}: took {listing(choice)} as the labels; --labels chooses others.")
    table, chosen = chosen_columns(table, choice)
    are_known = bool(known and not known.names_by_number)
    return table, label_columns(table, chosen, options, regression, are_known, notices)
