"""The role of one column, judged by its name and its own cells."""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from labelmetric.datasets.readers.cells import LARGEST_EXACT, Cells, Kind, is_missing
from labelmetric.datasets.readers.names import folded, spelling_key
from labelmetric.datasets.readers.numbers import parse_number
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._collections import Shortened, collection, literal
from labelmetric.datasets.schema._ids import FEWEST_IDS, MANY_ROWS, are_repeated_codes, are_whole
from labelmetric.datasets.schema._numbers import number_column
from labelmetric.datasets.schema._separators import AmbiguousTags, find_separator, split
from labelmetric.datasets.schema._words import (
    ID_NAME,
    PLAIN_ID_NAME,
    SERIAL_NAME,
    TEXT_NAME,
    TICKS,
    UNSPACED,
    are_yes_and_no,
)
from labelmetric.datasets.schema.apply import read_items
from labelmetric.datasets.schema.definition import Column, Role, Unused
from labelmetric.datasets.schema.options import Options
from labelmetric.errors import InputError, excerpt

DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?")
WORDY = re.compile(r"\W*[^\W\d_][^\d/@=_]*")  # it starts with a letter, and is no code, path or address
UNSPACED_PAIR = re.compile(f"([{UNSPACED}]{{2}})")  # which is about a word
FEW_CATEGORIES = 20
MOST_CATEGORIES = 1000
SENTENCE = 3  # words
REGION = re.compile("[A-Z]{2,5}")  # as EU is, beside which NA is North America


def stated_column(table: Table, name: str, role: Role, options: Options) -> Column:
    if role is Role.CATEGORY:
        cells = table.column(name)
        categories = cells.categories or _spellings(filter(None, cells.distinct.words))
        return Column(name, role, categories=categories)
    if role is Role.NUMBER:
        column = number_column(table, name, options.decimal) if name in table.cells else Column(name, role)
        if column is None:
            raise InputError(f"{table.source}: column {excerpt(name)} holds no numbers, as --numbers says.")
        return column
    if role is Role.LIST:
        return _list_column(table, name, _stated_separators(table, name, options))
    return Column(name, role, why=Unused.STATED if role is Role.DROPPED else None)


def inferred_column(table: Table, name: str, options: Options) -> Column:
    if ID_NAME.fullmatch(name) and (column := _id_column(table, name)):
        return column
    if name not in table.cells:
        return Column(name, Role.NUMBER)
    cells = table.cells[name]
    if cells.kind is Kind.DATES:
        return _dropped(name, Unused.DATE)
    if cells.kind is not Kind.UNDECLARED and are_repeated_codes(cells):
        return _dropped(name, Unused.REPEATED_ID)
    if cells.kind is Kind.STRINGS:
        return Column(name, Role.TEXT) if _is_text(name, cells) else _dropped(name, Unused.STRING)
    if cells.categories:
        return _declared_column(table, name)
    if not cells.head(1):
        return _dropped(name, Unused.EMPTY)
    if column := _collection_column(table, name):
        return column
    may_be_numbers = cells.kind is Kind.UNDECLARED and not _is_flag(cells)
    if may_be_numbers and (column := number_column(table, name, options.decimal)):
        is_serial = table.n_rows >= MANY_ROWS and SERIAL_NAME.fullmatch(name) and _names_the_rows(table, name)
        return _dropped(name, Unused.ID) if is_serial else column
    return _word_column(table, name)


def mean_words(cells: Cells) -> float:
    """The words in a cell, on average; 0 if the column is mostly numbers or codes."""
    sample = cells.head()
    pieces: list[str] = []
    for cell in sample:
        pieces += UNSPACED_PAIR.sub(r" \1 ", cell[:1000]).split()
    n_words = sum(bool(WORDY.fullmatch(piece)) for piece in pieces)
    return n_words / len(sample) if 2 * n_words > len(pieces) else 0


def _dropped(name: str, why: Unused) -> Column:
    return Column(name, Role.DROPPED, why=why)


def _id_column(table: Table, name: str) -> Column | None:
    """For a column that is named like an id. None if it holds fractions, texts or only a few words."""
    cells = table.column(name)
    numbers = cells.plain_numbers(".")
    if not cells.head(1) or cells.kind is Kind.DATES or (numbers is not None and not are_whole(numbers)):
        return None
    if _names_the_rows(table, name) or len(cells.filled_words) == table.n_rows:
        return _dropped(name, Unused.ID)
    words = cells.filled_words
    if numbers is not None and np.mean(numbers == 0) > 0.5:  # it counts the word "id"
        return None
    is_plain = bool(PLAIN_ID_NAME.fullmatch(name))  # a `key` may be a musical one
    if len(words) >= (FEWEST_IDS if is_plain else FEW_CATEGORIES + 1):
        return None if mean_words(cells) >= SENTENCE else _dropped(name, Unused.REPEATED_ID)
    if is_plain and numbers is not None and len(words) > 2:  # such codes have no order
        return Column(name, Role.CATEGORY, categories=cells.categories or _spellings(words))
    return None


def _declared_column(table: Table, name: str) -> Column:
    categories = table.cells[name].categories
    if len(categories) == table.n_rows > 2:  # a value for every row only names the rows
        return _dropped(name, Unused.ID)
    if are_yes_and_no(categories):
        return Column(name, Role.FLAG)
    return Column(name, Role.CATEGORY, categories=categories)


def _names_the_rows(table: Table, name: str) -> bool:
    """Whether each row has a whole number or a word of its own."""
    cells = table.column(name)
    numbers = cells.plain_numbers(".")
    if numbers is not None and np.abs(numbers).max() < LARGEST_EXACT:
        return not (numbers % 1).any() and len(np.unique(numbers)) == table.n_rows
    return len(cells.distinct.words) == table.n_rows and not cells.are_missing().any()


def _is_flag(cells: Cells) -> bool:
    """Yes and no in words, perhaps beside 0 and 1."""
    if cells.plain_numbers(".") is not None or not are_yes_and_no(set(cells.head())):
        return False
    words = cells.filled_words
    return are_yes_and_no(words) and any(parse_number(word, ".") is None for word in words)


def _word_column(table: Table, name: str) -> Column:
    cells = table.cells[name]
    if _is_flag(cells):
        return Column(name, Role.FLAG, blank_is_no=set(map(spelling_key, cells.filled_words)) <= TICKS)
    if all(map(DATE.fullmatch, cells.head())):
        return _dropped(name, Unused.DATE)
    if are_repeated_codes(cells):
        return _dropped(name, Unused.REPEATED_ID)
    is_far_too_varied = cells.has_more_words_than(10 * MOST_CATEGORIES)  # whatever the spellings
    if is_far_too_varied:
        words = cells.head()
    else:
        words = [word for word in cells.distinct.words if not is_missing(word) or word.casefold() == "none"]
    if separators := _list_separators(words):
        return _list_column(table, name, separators)
    categories = _spellings(words)
    if is_far_too_varied or _are_too_many(len(categories), table.n_rows):
        return Column(name, Role.TEXT) if _is_text(name, cells) else _dropped(name, Unused.VARIED)
    if _are_sentences(cells, len(categories)):
        return Column(name, Role.TEXT)
    distinct = cells.distinct.words
    if "NA" in distinct and ("" in distinct or all(map(REGION.fullmatch, words))):  # then it is no blank
        categories = _spellings([*words, "NA"])
    return Column(name, Role.CATEGORY, categories=categories)


def _are_too_many(n_categories: int, n_rows: int) -> bool:
    has_one_for_each_row = n_categories == n_rows and n_rows > 2
    most = min(max(FEW_CATEGORIES, n_rows / 2), MOST_CATEGORIES)
    return has_one_for_each_row or n_categories > most


def _are_sentences(cells: Cells, n_categories: int) -> bool:
    """For cells that are few enough to be categories. Those that repeat must be longer to count as text."""
    words, counts = cells.distinct.words, cells.distinct.counts()
    n_blank = counts[words.index("")] if "" in words else 0
    n_filled = counts.sum() - n_blank
    hardly_repeat = n_categories > max(2, 0.8 * n_filled)
    if hardly_repeat:
        return mean_words(cells) >= SENTENCE
    return n_categories > FEW_CATEGORIES and mean_words(cells) >= SENTENCE + 1


def _is_text(name: str, cells: Cells) -> bool:
    n_words = mean_words(cells)
    return n_words >= SENTENCE or (n_words > 0 and bool(TEXT_NAME.fullmatch(folded(name))))


def _spellings(words: Iterable[str]) -> tuple[str, ...]:
    """Words that differ in letter case are one category."""
    spellings: dict[str, str] = {}
    for word in sorted(map(str, words)):
        spellings.setdefault(spelling_key(word), word)
    return tuple(spellings[key] for key in sorted(spellings))


def _collection_column(table: Table, name: str) -> Column | None:
    """Lists of numbers of one length are vectors, and other lists get a feature for each item."""
    cells = table.cells[name]
    if not all(cell[0] in "[{(" or cell.startswith(("array(", "c(")) for cell in cells.head(5)):
        return None
    head = cells.head(50)
    if any(isinstance(literal(cell), dict) for cell in head):  # with too many keys for a column each
        return _dropped(name, Unused.RECORDS)
    try:
        lists = [collection(cell) for cell in head]
    except Shortened as error:
        raise InputError(
            f"{table.source}: column {excerpt(name)} {error}; save it whole, or --drop it."
        ) from None
    except ValueError:
        return _dropped(name, Unused.RECORDS) if all(cell[-1] in "]}" for cell in head) else None
    if None in lists:
        return None
    filled = [items for items in lists if items]
    if _are_vectors(filled):
        return Column(name, Role.VECTOR, width=len(filled[0]))
    return _list_column(table, name, ())


def _are_vectors(lists: list[list[str]]) -> bool:
    """Whole numbers in lists of several lengths are items, such as the ids of products."""
    items = list(chain.from_iterable(lists))
    if not items or any(parse_number(item, ".") is None for item in items):
        return False
    are_whole = all(item.lstrip("-").isdecimal() for item in items)
    return len(set(map(len, lists))) == 1 or not are_whole


def _list_separators(words: list[str]) -> tuple[str, ...]:
    """Words that hold ; or | are lists if they share their items with each other."""
    for mark in ";|":
        if any(mark in word for word in words):
            items = [item for word in words for item in split(word, [mark])]
            is_short = sum(item.count(" ") for item in items) < SENTENCE * len(items) / 2
            n_distinct = len(set(items))
            are_shared = n_distinct < len(words) and len(items) >= 1.5 * n_distinct
            if is_short and are_shared:
                return (mark,)
    return ()


def _stated_separators(table: Table, name: str, options: Options) -> tuple[str, ...]:
    cells = table.column(name)
    plain = [word for word in cells.distinct.words if not is_missing(word) and word[0] not in "[{("]
    try:
        mark = find_separator(plain, table.n_rows).mark
    except AmbiguousTags as error:
        if options.separator:
            return options.separator
        raise InputError(f"{table.place_of(name, error.cell)}: {error}.") from None
    return (mark,) if mark else ()


def _list_column(table: Table, name: str, separators: tuple[str, ...]) -> Column:
    items = _spellings({item for listed in read_items(table, name, separators) for item in listed})
    if len(items) > MOST_CATEGORIES:
        return Column(name, Role.TEXT)
    if not items:
        return _dropped(name, Unused.EMPTY)
    return Column(name, Role.LIST, categories=items, separators=separators)
