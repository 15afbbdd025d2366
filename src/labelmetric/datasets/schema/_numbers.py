"""Columns of numbers: finding their decimal mark and unit, and reading a cell by them."""

import math
import re

import numpy as np

from labelmetric._utils.arrays import Floats
from labelmetric.datasets.readers.cells import Cells, Number, is_missing
from labelmetric.datasets.readers.numbers import any_number, decimal_marks, parse_number, split_unit
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._words import truth
from labelmetric.datasets.schema.definition import Column, Role
from labelmetric.errors import InputError, excerpt, listing

USUAL_MARK = {",": ".", ";": ","}  # beside a delimiter
OTHER_MARK = {".": ",", ",": "."}
CODE = re.compile(r"\d+[^\W\d_]")  # such as the seat 12C
UNIT_LETTERS = set("dghklmstw")  # which after a number are a unit, as in 5g, and no code
ENOUGH_CELLS = 3  # for their common form to be evidence
IF_MISSING = "; if it stands for a missing value, give it to --missing"
WAY_OUT = "; if it holds no numbers, give it to --categories, --text or --drop"


def number_column(table: Table, name: str, stated_mark: str | None) -> Column | None:
    """None if it holds words. An error if it is mostly numbers, but not plainly so."""
    cells = table.cells[name]
    if cells.is_numeric:
        return Column(name, Role.NUMBER, unit="")
    if cells.plain_numbers("") is not None:
        return Column(name, Role.NUMBER, stated_mark or "", unit="")
    for mark in stated_mark or ".,":
        is_sure = stated_mark or (mark == "." and USUAL_MARK.get(table.delimiter) != ",")
        if cells.plain_numbers(mark) is not None and (is_sure or decimal_marks(cells.head())):
            return Column(name, Role.NUMBER, mark, unit="")
    head = cells.head()
    n_numbers = sum(any_number(number) is not None for number, _ in map(_amount, head))
    if 10 * n_numbers < len(head):
        return None
    words = cells.filled_words
    unit = _unit(table, name, words)
    amounts = [number for number, _ in map(_amount, words)] if unit else words
    if wrong := [word for word, amount in zip(words, amounts, strict=True) if any_number(amount) is None]:
        counts = dict(zip(cells.distinct.words, cells.distinct.counts(), strict=True))
        if 2 * sum(counts[word] for word in wrong) > sum(counts[word] for word in words):
            return None
        raise _fault(
            table, name, wrong[0], f"is not a number, unlike the rest of the column{IF_MISSING}{WAY_OUT}"
        )
    mark = stated_mark or _decimal_mark(table, name, dict(zip(amounts, words, strict=True)))
    written = (amount for amount in amounts if not isinstance(amount, Number))
    has_thousands = bool(mark) and any(OTHER_MARK[mark] in amount for amount in written)
    return Column(name, Role.NUMBER, mark, has_thousands, unit)


def _amount(word: str) -> tuple[str, str]:
    """The number and its unit. A % stays with the number, which it divides."""
    if word.endswith("%"):
        return word, "%"
    return split_unit(word) or (word, "")


def _unit(table: Table, name: str, words: list[str]) -> str:
    """That of a column of amounts such as $5 or 5 kg, in which every cell has one."""
    unit_of = {word: _amount(word)[1] for word in words}
    units = list(dict.fromkeys(unit_of.values()))
    if "%" in units:
        return "%"  # reading refuses a cell without it
    if "" in units:
        return ""
    are_codes = all(map(CODE.fullmatch, words)) and not set(map(str.lower, units)) <= UNIT_LETTERS
    if len(units) > 1 and not are_codes and len(units) <= len(words) / 4:
        place = table.place_of(name, next(word for word in words if unit_of[word] != units[0]))
        raise InputError(f"{place}: column {excerpt(name)} mixes the units {listing(units)}{WAY_OUT}.")
    return units[0] if len(units) == 1 else ""


def _decimal_mark(table: Table, name: str, word_of: dict[str, str]) -> str:
    """By the column's own cells; where each could be read both ways, by the file's delimiter."""
    amounts = [amount for amount in word_of if not isinstance(amount, Number)]
    marks = decimal_marks(amounts)
    if len(marks) > 1:
        with_comma = next(amount for amount in amounts if parse_number(amount, ".") is None)
        raise _fault(
            table, name, word_of[with_comma], "has a decimal comma, but other rows have a decimal point"
        )
    if marks:
        return marks.pop()
    doubtful = [amount for amount in amounts if "." in amount or "," in amount]
    if not doubtful:
        return ""
    usual = USUAL_MARK.get(table.delimiter, "")
    written = {mark for mark in ".," if any(mark in amount for amount in doubtful)}
    if written == {"."} and usual != ",":
        return "."
    wholes = set(amounts) - set(doubtful)
    is_beside_small_wholes = bool(wholes) and all(len(whole) < 4 for whole in wholes)  # as 1.234 beside 987
    if usual and len(amounts) >= ENOUGH_CELLS and (written == {","} or is_beside_small_wholes):
        return usual
    raise _fault(table, name, word_of[doubtful[0]], _two_readings(doubtful[0]))


def _two_readings(amount: str) -> str:
    values = " or ".join(f"{parse_number(amount, mark):g}" for mark in ".,")
    return f"could be {values}; give the decimal mark with --decimal"


def _fault(table: Table, name: str, word: str, cause: str) -> InputError:
    return InputError(f"{table.cell(name, word)} {cause}.")


class NumberReader:
    """Reads each cell by itself. `trained_on` is the delimiter of the training file."""

    def __init__(
        self, table: Table, name: str, column: Column, trained_on: str | None, stated_mark: str | None
    ) -> None:
        self.table, self.name, self.column, self.stated_mark = table, name, column, stated_mark
        self.notices: list[str] = []
        self.usual = USUAL_MARK.get(table.delimiter, "")
        self.is_saved_otherwise = table.delimiter != trained_on and self.usual not in ("", column.decimal)

    def values(self) -> Floats:
        cells: Cells = self.table.column(self.name)
        if not (self.column.unit or self.column.blank_is_no):
            sure_marks = [mark for mark in ".," if self._mark_of_doubtful(mark) == mark]
            for mark in ["", *sure_marks]:
                if (values := cells.plain_numbers(mark)) is not None:
                    return values
        words, codes = cells.distinct
        return np.array(list(map(self._value, words)))[codes]

    def _mark_of_doubtful(self, written: str) -> str | None:
        """The decimal mark for a cell such as 1,234, which has the `written` mark; None if in doubt."""
        column = self.column
        if self.stated_mark:
            return self.stated_mark
        if not column.decimal:
            return written if written == (self.usual or ".") else None
        if self.is_saved_otherwise:  # then only a column that never had thousands is safe
            return None if column.has_thousands else written
        is_sure = written == column.decimal or column.has_thousands or self.usual == column.decimal
        return column.decimal if is_sure else None

    def _value(self, word: str) -> float:
        if is_missing(word):
            return 0.0 if self.column.blank_is_no and not word else math.nan
        amount, unit = _amount(word)
        by_mark = {mark: value for mark in ".," if (value := parse_number(amount, mark)) is not None}
        if not by_mark:
            meaning = truth(word)
            if meaning is None:
                raise _fault(self.table, self.name, word, f"is not a number{IF_MISSING}")
            return float(meaning)
        if len(set(by_mark.values())) == 1:
            value = next(iter(by_mark.values()))
        elif mark := self._mark_of_doubtful("," if "," in amount else "."):
            value = by_mark[mark]
        else:
            raise _fault(self.table, self.name, word, _two_readings(amount))
        self._compare_units(word, unit, value)
        return value

    def _compare_units(self, word: str, unit: str, value: float) -> None:
        expected = self.column.unit
        if expected is None or unit.casefold() == expected.casefold() or not value:
            return
        found, wanted = (f"the unit {excerpt(one)}" if one else "no unit" for one in (unit, expected))
        cause = f"has {found}, but had {wanted} in training"
        if "%" in (unit, expected) or (unit and expected):
            raise _fault(self.table, self.name, word, f"{cause}; write every row alike")
        if not self.notices:  # one for a column is enough
            place = f"{self.table.source}: column {excerpt(self.name)}"
            self.notices.append(f"{place} {cause}; its numbers are taken as they stand.")
