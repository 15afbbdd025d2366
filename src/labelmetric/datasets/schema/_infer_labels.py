"""Which columns hold the labels, and in what form."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, takewhile

import numpy as np

from labelmetric.datasets.readers.cells import Cells, is_missing
from labelmetric.datasets.readers.names import folded
from labelmetric.datasets.readers.numbers import any_number
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._infer_column import inferred_column
from labelmetric.datasets.schema._numbers import number_column
from labelmetric.datasets.schema._paths import absence, with_columns
from labelmetric.datasets.schema._tags import tag_columns
from labelmetric.datasets.schema._words import TAG_COLUMN_NAMES, TICKS, are_yes_and_no, truth
from labelmetric.datasets.schema.definition import FEATURE_ROLES, Column, Role, Unused
from labelmetric.datasets.schema.options import Options
from labelmetric.errors import InputError, excerpt, listing

UNKNOWN_NUMBERS = {-1, -9, -99, -999, 0.5, 9, 99, 999}  # what people write for a label that is not known


class MissingLabels(InputError):
    """The file shows no labels at all."""


def chosen_columns(table: Table, choice: int | Sequence[str]) -> tuple[Table, list[str]]:
    """In the file's order, from names or from Meka's signed count."""
    if isinstance(choice, int):
        if not 0 < abs(choice) < len(table.names):
            raise InputError(
                f"{table.source}: cannot take {abs(choice)} of its {len(table.names)} columns as labels."
            )
        return table, list(table.names[:choice] if choice > 0 else table.names[choice:])
    table, found = with_columns(table, choice)
    if None in found:
        message = absence(table, choice, found, "label")
        raise InputError(message) if any(found) else MissingLabels(message)
    chosen = set(found)
    return table, [name for name in table.names if name in chosen]


def plain_label_columns(table: Table, options: Options, regression: bool) -> list[str]:
    """The columns named like tags; else the yes/no columns, if they stand together at one end."""
    if table.matrix is None and not regression:
        stated = set(map(folded, options.columns_with_a_role))
        free = [name for name in table.cells if folded(name) not in stated]
        named = [name for name in free if _stem(name) in TAG_COLUMN_NAMES and not _is_flag(table.cells[name])]
        if _are_one_series(named):
            return named
        if not named and (flags := _flags_at_one_end(table, free, options)):
            return flags
    raise MissingLabels(
        f"{table.source}: does not say which columns are labels; give --labels their names, their count "
        "(negative for the last columns), a Mulan XML file, or a file that holds them."
    )


def is_named_alike(name: str, tag_column: str) -> bool:
    """As label2 is like label."""
    return _is_numbered(name) and _stem(name) == _stem(tag_column)


def label_columns(
    table: Table,
    chosen: Sequence[str],
    options: Options,
    regression: bool,
    are_known: bool,
    notices: list[str],
) -> list[Column]:
    if regression:
        return [_target(table, name, options) for name in chosen]
    if table.matrix is not None and not options.separator:
        return [Column(name, Role.LABEL) for name in chosen]
    cells = [table.column(name) for name in chosen]
    if _are_tags(cells) or (options.separator and not all(map(_is_flag, cells))):
        return tag_columns(table, chosen, options.separator, are_known, notices)
    # A blank is a no only where no label has a no spelt out; beside a tick, it always is.
    words = list(map(_some_words, cells))
    has_no = any(truth(word) is False for word in chain.from_iterable(words))
    columns, with_blanks = [], []
    for name, own_words in zip(chosen, words, strict=True):
        is_ticked = bool(own_words) and set(map(folded, own_words)) <= TICKS
        blank_is_no = is_ticked or not has_no
        columns.append(Column(name, Role.LABEL, blank_is_no=blank_is_no))
        if blank_is_no and "" in table.column(name).distinct.words:
            with_blanks.append(name)
    if with_blanks:
        notices.append(f"{table.source}: took a blank in {listing(map(excerpt, with_blanks))} as a no.")
    return columns


def _stem(name: str) -> str:
    """The folded name, without a number at its end."""
    return re.sub(r"[ .-]?\d+$", "", folded(name))


def _is_numbered(name: str) -> bool:
    return _stem(name) != folded(name)


def _are_one_series(names: list[str]) -> bool:
    """Such as label, label2 and label3; but not tags and labels, nor tag and tags."""
    stems = {_stem(name).removesuffix("s") for name in names}
    unnumbered = [name for name in names if not _is_numbered(name)]
    return len(stems) == 1 and len(unnumbered) <= 1


def _some_words(cells: Cells) -> Counter[str]:
    """The cells that hold a value, with their counts; only the first, where these vary widely."""
    head = Counter(cells.head(200))
    if len(head) > 12:
        return head
    if (numbers := cells.plain_numbers(".")) is not None:
        values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        return Counter({f"{value:g}": int(count) for value, count in zip(values, counts, strict=True)})
    pairs = zip(cells.distinct.words, cells.distinct.counts().tolist(), strict=True)
    return Counter({word: count for word, count in pairs if not is_missing(word)})


def _is_flag(cells: Cells) -> bool:
    return are_yes_and_no(_some_words(cells))


def _is_nearly_flag(cells: Cells) -> bool:
    """Yes and no, but for a mark that may mean "unknown". It is to be refused, not made a feature."""
    counts = _some_words(cells)
    if len(counts) > 3:
        return False
    for odd, count in counts.items():
        number = any_number(odd)
        others = set(counts) - {odd}
        # A word beside a lone "yes" is rather a second category.
        may_mean_unknown = len(others) > 1 if number is None else number in UNKNOWN_NUMBERS
        is_minority = 2 * count < counts.total()
        if may_mean_unknown and is_minority and are_yes_and_no(others):
            return True
    return False


def _are_tags(columns: list[Cells]) -> bool:
    counts: Counter[str] = Counter()
    for cells in columns:
        counts += _some_words(cells)
    if len(columns) == 1:
        return not counts or not all(truth(word) is not None for word in counts)
    n_tag_cells = sum(
        count for word, count in counts.items() if truth(word) is None and any_number(word) is None
    )
    return 2 * n_tag_cells > counts.total()


def _flags_at_one_end(table: Table, free: list[str], options: Options) -> list[str]:
    """Two or more, with every feature on one side of them. Ids, dates and texts may stand anywhere."""
    flags = [name for name in free if _is_flag(table.cells[name])]
    others = [name for name in free if name not in flags]
    nearly_flags = [name for name in others if _is_nearly_flag(table.cells[name])]
    if not flags or len(flags) + len(nearly_flags) < 2:
        return []
    roles = {name: _role(table, name, options) for name in others}
    roles |= dict.fromkeys([*options.categories, *options.lists], Role.CATEGORY)
    ordered = [name for name in table.names if name in flags or roles.get(name) in FEATURE_ROLES]
    has_text = Role.TEXT in roles.values() or bool(options.text)
    for from_end in (ordered[::-1], ordered):
        run = set(takewhile(lambda name: name in flags or _is_nearly_flag(table.cells[name]), from_end))
        leaves_a_feature = len(run) < len(ordered) or has_text
        if len(run) > 1 and run >= set(flags) and leaves_a_feature:
            return [name for name in ordered if name in run]
    return []


def _role(table: Table, name: str, options: Options) -> Role:
    with suppress(InputError):  # it is raised again if the column stays a feature
        column = inferred_column(table, name, options)
        return Role.TEXT if column.why is Unused.VARIED else column.role
    return Role.NUMBER


def _target(table: Table, name: str, options: Options) -> Column:
    column = number_column(table, name, options.decimal) if name in table.cells else Column(name, Role.NUMBER)
    if column is None:
        raise InputError(f"{table.source}: the target {excerpt(name)} is not numeric.")
    return replace(column, role=Role.TARGET)
