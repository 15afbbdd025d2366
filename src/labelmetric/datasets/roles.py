"""What a file's columns are for: as the user says it, and as a data set or a model remembers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from labelmetric.errors import InputError


class Feature(NamedTuple):
    """A column of the file. Two categories become one 0/1 column; more become one column each."""

    name: str
    categories: tuple[str, ...] | None = None

    @property
    def column_names(self) -> list[str]:
        if self.categories is None or len(self.categories) <= 2:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories]


class Roles(NamedTuple):
    """`load` describes most fields. Model files store them by position, so a new one goes last."""

    labels: int | tuple[str, ...] | None = None
    id: str | None = None
    text: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    separator: tuple[str, ...] = ()
    header: bool | None = None
    sheet: str | None = None
    label_names: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # every column's name, for a file with no header
    units: tuple[tuple[str, str], ...] = ()  # of the numeric columns; "" is none
    inferred: tuple[str, ...] = ()  # the id, if nobody named it
    delimiter: str | None = None  # of a file with no header; "" for fastText, which has none


class Like(Protocol):
    """A data set or a model, whose columns another file is to get."""

    features: Sequence[Feature]
    label_names: list[str]
    roles: Roles


@dataclass(frozen=True)
class Request:
    """What a reader is told."""

    roles: Roles
    like: Like | None = None
    wants_labels: bool = True
    regression: bool = False
    keeps_empty_rows: bool = False
    block: int | None = None  # rows a table, where the format can be read in parts
    holds_only_labels: bool = False

    @property
    def label_columns(self) -> tuple[str, ...]:
        return self.roles.labels if isinstance(self.roles.labels, tuple) else ()

    @property
    def inputs(self) -> list[str]:
        """The columns that the rows are known to be described by."""
        features = self.like.features if self.like else ()
        return [*(feature.name for feature in features), *self.roles.text]

    @property
    def expected(self) -> list[str]:
        """The names by which to know the header."""
        return self.inputs if self.like else [*self.label_columns, *self.roles.text]


def names(value: Any) -> tuple[str, ...]:
    """One name, several or none."""
    return () if value is None else (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def require_one_role(source: str, roles: Roles) -> None:
    first: dict[str, str] = {}
    for role in ("labels", "id", "text", "drop", "categories"):
        for name in () if isinstance(given := getattr(roles, role), int) else names(given):
            if first.setdefault(name, role) != role:
                raise InputError(f"{source}: '{name}' is given to both --{first[name]} and --{role}.")
