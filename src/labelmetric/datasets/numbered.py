"""Columns that are known only by their numbers. A short file may declare millions of them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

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
