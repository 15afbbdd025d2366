"""What a reader returns: the columns of a file, before labels are picked and categories encoded."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Floats, Matrix
from labelmetric.datasets.readers.cells import Cells, as_words
from labelmetric.errors import InputError, excerpt, nearest_name

TAG_COLUMN_NAMES = ("tags", "labels", "tag", "label", "categories", "classes", "topics", "genres", "keywords")
ID_NAME = re.compile(
    r"(?i:.*[ _.-])?(?i:id|uuid|guid)|.*[a-z]I[dD]|(?i:index|key|row|no\.?|nr\.?|#|unnamed: 0)"
)
FREE_TEXT = "too many different words"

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


def name_key(name: str) -> str:
    return folded(name).replace(" ", "")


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
    unit: str | None = None  # of its numbers, where the format can show one


@dataclass
class Table:
    source: str
    columns: Sequence[Column]
    values: Matrix  # NaN where a value is missing
    lines: Sequence[int] | None = None  # each row's line in the file
    labels: int | list[str] | None = None  # what the file itself says: a signed count, or names
    label_matrix: Matrix | None = None  # for formats that keep the labels apart
    label_names: list[str] | None = None
    notices: list[str] = field(default_factory=list)
    cells: dict[str, Cells] = field(default_factory=dict)  # as they were written, by column
    numbering: range | None = None  # if the columns have no names but f0, f1, …
    omits_zero_columns: bool = False
    counted_in: str = "line"
    has_header: bool = True
    delimiter: str = ""

    def place(self, row: int) -> str:
        where = f"row {row + 1}" if self.lines is None else f"{self.counted_in} {self.lines[row]}"
        return f"{self.source}, {where}"

    def words(self, position: int) -> list[str]:
        """A column as text."""
        column = self.columns[position]
        if column.name in self.cells:
            return list(as_words(self.cells[column.name]))
        values = column_values(self.values, position)
        if column.categories is None:
            return list(as_words(values))
        return ["" if np.isnan(code) else column.categories[int(code)] for code in values]


def column_values(values: Matrix, position: int) -> Floats:
    return values[:, [position]].toarray().ravel() if sparse.issparse(values) else values[:, position]


def matching_columns(table: Table, names: Sequence[str]) -> list[int | None]:
    """Positions by exact name, else by a unique name that differs in letter case or spacing."""
    exact = {column.name: position for position, column in enumerate(table.columns)} if names else {}
    loose: dict[str, list[int]] = {}
    for name, position in () if set(names) <= exact.keys() else exact.items():
        loose.setdefault(name_key(name), []).append(position)
    matches = ([exact[name]] if name in exact else loose.get(name_key(name), []) for name in names)
    return [found[0] if len(found) == 1 else None for found in matches]


class MissingLabels(InputError):
    """The file shows no labels at all."""


def find_labels(table: Table, names: Sequence[str]) -> list[int]:
    try:
        return find_columns(table, names, "label")
    except InputError as error:
        raise (MissingLabels if set(matching_columns(table, names)) == {None} else InputError)(
            *error.args
        ) from None


def find_columns(table: Table, names: Sequence[str], role: str) -> list[int]:
    positions = matching_columns(table, names)
    if None in positions:
        name, claimed = names[positions.index(None)], set(names)
        hint = nearest_name(name, [column.name for column in table.columns if column.name not in claimed])
        if table.cells and not hint.startswith("did"):
            hint += " If those are values, give --no-header."
        raise InputError(f"{table.source}: the {role} {excerpt(name)} is not a column; {hint}")
    return [position for position in positions if position is not None]
