"""What a reader returns: the columns of a file, before labels are picked and categories encoded."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labelmetric._utils.arrays import Matrix

# Spreadsheets write TRUE and FALSE in the user's language.
TRUE_WORDS = frozenset(
    {"1", "1.0", "+1", "true", "t", "yes", "y", "x", "✓", "✔"}
    | {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "ja", "oui", "sí", "sì"}
)
FALSE_WORDS = frozenset(
    {"0", "0.0", "-1", "-1.0", "false", "f", "no", "n"}
    | {"falsch", "faux", "falso", "onwaar", "nein", "nee", "non"}
)


def folded(name: str) -> str:
    """A name without the letter case and spacing that people vary."""
    return spelling_key(name.replace("_", " "))


def spelling_key(word: str) -> str:
    """What spellings of one word share: not letter case, Unicode form, spacing or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).removesuffix(".") or word.strip()


def truth(word: str) -> bool | None:
    word = spelling_key(word)
    return True if word in TRUE_WORDS else False if word in FALSE_WORDS else None


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] | None = None  # if given, the column's values are positions in this
    unusable: str | None = None  # why it is no feature, such as "an id"
    fault: str | None = None  # the error to raise if it is used as a feature


@dataclass
class Table:
    source: str
    columns: list[Column]
    values: Matrix  # NaN where a value is missing
    lines: Sequence[int] | None = None  # each row's line in the file
    labels: int | list[str] | None = None  # what the file itself says: a signed count, or names
    label_matrix: Matrix | None = None  # for formats that keep the labels apart
    label_names: list[str] | None = None
    notices: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.source}, " + (f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}")


def numbered_columns(count: int) -> list[Column]:
    return [Column(f"f{index}") for index in range(count)]
