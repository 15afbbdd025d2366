"""The schema: all that is needed to read a table's cells as they were read in training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

T = TypeVar("T")
MOST_LISTED = 100_000


class Numbered(Sequence[T]):
    """`make("f7")` for each number, made when it is asked for."""

    def __init__(self, numbers: range, make: Callable[[str], T]) -> None:
        self.numbers, self.make = numbers, make

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        found = self.numbers[at]
        return numbered(found, self.make) if isinstance(found, range) else self.make(f"f{found}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbered) and (self.numbers, self.make) == (other.numbers, other.make)


def numbered(numbers: range, make: Callable[[str], T]) -> Sequence[T]:
    items = Numbered(numbers, make)
    return items if len(items) > MOST_LISTED else list(items)


class Role(Enum):
    """Model files store these values."""

    NUMBER = "number"
    FLAG = "yes/no"
    CATEGORY = "categories"
    LIST = "list"  # a 0/1 feature for each item
    VECTOR = "vector"  # a feature for each number
    TEXT = "text"
    ID = "id"
    GROUP = "group"  # rows of one group stay in one fold
    TIME = "time"  # a fold trains on earlier rows only
    DROPPED = "dropped"
    LABEL = "label"
    TAGS = "tags"
    TARGET = "target"
    ANSWER = "answer"  # whether the tag on the same line holds


FEATURE_ROLES = frozenset([Role.NUMBER, Role.FLAG, Role.CATEGORY, Role.LIST, Role.VECTOR])
INPUT_ROLES = FEATURE_ROLES | {Role.TEXT}
LABEL_ROLES = frozenset([Role.LABEL, Role.TAGS, Role.TARGET])


class Unused(Enum):
    """Why a column is no feature. Model files store these values."""

    STATED = "by --drop"
    ID = "an id"
    REPEATED_ID = "an id that repeats"
    RUNNING_NUMBER = "a running number"
    DATE = "a date"
    STRING = "a string"
    EMPTY = "empty"
    VARIED = "too many different words"
    RECORDS = "records"
    UNNAMED = "no name, and hardly a value"
    LABEL_COPY = "a copy of the labels"
    LIKE_TAGS = "named like the tags"


class Feature(NamedTuple):
    """A column of the file. Two categories become one 0/1 column; more become one column each."""

    name: str
    categories: tuple[str, ...] | None = None

    @property
    def column_names(self) -> list[str]:
        if self.categories is None or len(self.categories) <= 2:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories]

    def as_column(self) -> "Column":
        if self.categories is None:
            return Column(self.name, Role.NUMBER)
        return Column(self.name, Role.CATEGORY, categories=self.categories)


@dataclass(frozen=True)
class Column:
    name: str  # or a path into nested records, such as meta.author
    role: Role
    decimal: str = ""  # the mark; "" if no cell showed one
    has_thousands: bool = False  # whether some cell had the other mark between its thousands
    unit: str | None = None  # "" if its numbers have none; None if the format cannot show one
    categories: tuple[str, ...] = ()  # or the items of its lists
    separators: tuple[str, ...] = ()  # between tags or items
    width: int = 0  # of its vectors, also those of labels
    has_weights: bool = False  # whether each of its tags is followed by a weight
    blank_is_no: bool = False  # and else it is missing
    why: Unused | None = None  # for a dropped column, and for an id that nobody named

    def features(self) -> list[Feature]:
        if self.role is Role.LIST:
            return [Feature(f"{self.name}={item}") for item in self.categories]
        if self.role is Role.VECTOR:
            return [Feature(f"{self.name}[{at}]") for at in range(self.width)]
        return [Feature(self.name, self.categories if self.role is Role.CATEGORY else None)]


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...] = ()  # in the file's order
    numbering: range | None = None  # in their place, if every feature is a number that is named f0, f1, …
    label_names: tuple[str, ...] = ()
    label_choice: int | tuple[str, ...] | None = None  # as it was stated, if no column here holds the labels
    names_by_number: tuple[str, ...] = ()  # of labels that the file gives by number
    item_key: tuple[str, ...] = ()  # lines that agree in these columns are one row, with all their tags
    header: tuple[str, ...] | None = None  # the columns' names, if the file had no header
    delimiter: str | None = None  # "" if the format has none
    missing: tuple[str, ...] = ()  # words that the user said stand for a missing value

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def names_of(self, *roles: Role) -> list[str]:
        return [column.name for column in self.having(*roles)]

    @cached_property
    def features(self) -> Sequence[Feature]:
        if self.numbering is not None:
            return numbered(self.numbering, Feature)
        return [feature for column in self.having(*FEATURE_ROLES) for feature in column.features()]

    @property
    def id(self) -> Column | None:
        return next(iter(self.having(Role.ID)), None)

    def with_column(self, name: str, role: Role) -> Self:
        """For a role that only one column has, such as the id."""
        others = (column for column in self.columns if column.role is not role)
        return replace(self, columns=(*others, Column(name, role)))
