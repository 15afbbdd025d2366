"""`features` and `roles`, which stood in for the schema in models of formats 1 to 3."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from labelmetric.datasets.numbered import Numbered
from labelmetric.datasets.schema.definition import LABEL_ROLES, Column, Feature, Role, Schema, Unused


class Roles(NamedTuple):
    """`load` describes most fields. Model files store them by position."""

    labels: int | tuple[str, ...] | None = None
    id: str | None = None
    text: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    separator: tuple[str, ...] = ()
    header: bool | None = None
    sheet: str | None = None
    label_names: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # every column's name, in a table of cells
    units: tuple[tuple[str, str], ...] = ()  # of its numeric columns; "" is none
    inferred: tuple[str, ...] = ()  # the id, if nobody named it
    delimiter: str | None = None  # of a file with no header; "" for fastText, which has none


class Like(Protocol):
    """A data set or a model, whose columns another file is to get."""

    features: Sequence[Feature]
    label_names: list[str]
    roles: Roles
    schema: Schema | None


def schema_of(like: Like) -> Schema:
    """Its own, unless it has none or its features were replaced since."""
    if like.schema is None or like.schema.features != like.features:
        return _from_roles(like.features, like.label_names, like.roles)
    if like.schema.label_names != tuple(like.label_names):
        return replace(like.schema, label_names=tuple(like.label_names))
    return like.schema


def _from_roles(features: Sequence[Feature], label_names: list[str], roles: Roles) -> Schema:
    units, had_cells = dict(roles.units), set(roles.columns)

    def column(name: str, categories: tuple[str, ...] | None) -> Column:
        if categories is not None:
            return Column(name, Role.CATEGORY, categories=categories)
        if name in had_cells and name not in units:
            # Words for yes and no. Whether they were x and blank was not stored; only there are blanks usual.
            return Column(name, Role.FLAG, blank_is_no=True)
        return Column(name, Role.NUMBER, unit=units.get(name))

    numbering = features.numbers if isinstance(features, Numbered) else None
    columns = [column(*feature) for feature in features] if numbering is None else []
    columns += [Column(name, Role.TEXT) for name in roles.text]
    if roles.id:
        columns.append(Column(roles.id, Role.ID, why=Unused.ID if roles.id in roles.inferred else None))
    if roles.separator and isinstance(roles.labels, tuple):
        columns += [Column(name, Role.TAGS, separators=roles.separator) for name in roles.labels]
    return Schema(
        columns=tuple(columns),
        numbering=numbering,
        label_names=tuple(label_names),
        label_choice=roles.labels,
        names_by_number=roles.label_names,
        header=roles.columns if roles.header is False else None,
        delimiter=roles.delimiter,
    )


def roles_of(schema: Schema) -> Roles:
    id_column = schema.id
    has_cells = any(column.unit is not None or column.role is Role.TEXT for column in schema.columns)
    every_name = tuple(column.name for column in schema.columns) if has_cells else ()
    return Roles(
        labels=tuple(schema.names_of(*LABEL_ROLES)) or schema.label_choice,
        id=id_column.name if id_column else None,
        text=tuple(schema.names_of(Role.TEXT)),
        drop=tuple(column.name for column in schema.columns if column.why is Unused.STATED),
        header=None if schema.header is None else False,
        label_names=schema.names_by_number,
        columns=schema.header or every_name,
        units=tuple((column.name, column.unit) for column in schema.columns if column.unit is not None),
        inferred=(id_column.name,) if id_column and id_column.why else (),
        delimiter=None if schema.header is None else schema.delimiter,
    )
