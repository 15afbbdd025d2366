"""Columns of tags or of 0/1 vectors: finding how they are written, and reading them as a label matrix."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from operator import add

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import Labels, with_storage
from labelmetric.datasets.readers.cells import is_missing
from labelmetric.datasets.readers.names import folded, spelling_key
from labelmetric.datasets.readers.numbers import parse_number
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._collections import are_flags, collection, literal
from labelmetric.datasets.schema._separators import (
    AmbiguousTags,
    Separator,
    find_separator,
    split,
    split_known,
)
from labelmetric.datasets.schema._words import truth
from labelmetric.datasets.schema.definition import Column, Role
from labelmetric.errors import InputError, excerpt, listing

ENTITY = re.compile(r"&(amp|lt|gt|#\d+);")  # its semicolon divides nothing
WHOLE_NUMBER = re.compile(r"^(\d+)\.0+$")
BITS = re.compile("[01]{3,}")
WEIGHTED = re.compile(
    r"(?P<name>.*?\S) *(?:[:=] *|\( *(?=.*\)$))(?P<weight>-?\d*\.?\d+(?:e-?\d+)?) *(?P<per_cent>%?) *\)?"
)
NO_TAG = frozenset(
    {
        "none",
        "nil",
        "nothing",
        "no tag",
        "no tags",
        "no label",
        "no labels",
        "untagged",
        "unlabelled",
        "unlabeled",
    }
)


def tag_columns(
    table: Table,
    names: Sequence[str],
    separators: tuple[str, ...],
    are_labels_known: bool,
    notices: list[str],
) -> list[Column]:
    """Several columns share one separator. Known labels need none, as they show where a cell divides."""
    if len(names) == 1 and (width := _vector_width(table, names[0])):
        notices.append(f"{table.source}: read {excerpt(names[0])} as 0/1 vectors of {width} labels.")
        return [Column(names[0], Role.TAGS, width=width)]
    is_stated = bool(separators)
    if not separators and not are_labels_known:
        mark, remark = _inferred_separator(table, names)
        if mark or remark:
            how = f"divided the tags at {mark!r}" if mark else "took each cell as a single tag"
            notices.append(f"{table.source}: {how}; {remark or '--separator names another mark'}.")
        separators = (mark,) if mark else ()
    columns = [Column(name, Role.TAGS, separators=separators) for name in names]
    if are_labels_known:
        return columns
    cells = [tags for column in columns for tags in _tags_of_words(table, column, (), len(names) > 1)]
    if no_tag := words_for_no_tag(cells):
        notices.append(f"{table.source}: took {listing(map(excerpt, sorted(no_tag)))} as a row with no tag.")
    try:
        has_weights = have_weights(dict.fromkeys(chain.from_iterable(cells)))
    except NumberedTags as error:
        if is_stated:
            return columns
        raise InputError(
            f"{table.source}: every tag has a number, as {excerpt(str(error))} has. If those are weights, "
            "remove them; if they are part of the names, give --separator what divides the tags."
        ) from None
    if has_weights:
        notices.append(
            f"{table.source}: took the number after each tag as a weight, and any above 0 as a yes."
        )
    return [replace(column, has_weights=has_weights) for column in columns]


def _inferred_separator(table: Table, names: Sequence[str]) -> Separator:
    plain: dict[str, tuple[str, str]] = {}  # each cell that is no list, with its column and as it is written
    has_lists = False
    for name in names:
        for word, items in _parsed(table, name, is_one_of_several=len(names) > 1):
            if items is None:
                plain[_unescaped(word)] = name, word
            elif items:
                has_lists = True
    try:
        return find_separator(list(plain), table.n_rows, is_divided=len(names) > 1 or has_lists)
    except AmbiguousTags as error:
        name, word = plain[error.cell]
        raise InputError(f"{table.place_of(name, word)}: {error}.") from None


def read_tags(table: Table, columns: Sequence[Column], known: Collection[str]) -> tuple[Labels, list[str]]:
    """The labels and their names. An empty cell is a row with no label."""
    if width := columns[0].width:
        return _read_vectors(table, columns[0].name, width), list(map(str, range(width)))
    known_keys = set(map(spelling_key, known))
    tags_by_column = [_tags_of_words(table, column, known_keys, len(columns) > 1) for column in columns]
    if known:  # as in training, whatever the other rows hold
        no_tag = {tag for tags in chain(*tags_by_column) for tag in tags if says_no_tag(tag)}
        no_tag = {tag for tag in no_tag if spelling_key(tag) not in known_keys}
    else:
        no_tag = words_for_no_tag(list(chain(*tags_by_column)))
    for tags in chain(*tags_by_column):
        if no_tag.issuperset(tags):
            tags.clear()
    counts: Counter[str] = Counter()
    for column, tags_of_words in zip(columns, tags_by_column, strict=True):
        rows_of_words = table.column(column.name).distinct.counts().tolist()
        for tags, n_rows in zip(tags_of_words, rows_of_words, strict=True):
            for tag in tags:
                counts[tag] += n_rows
    names, position_of = _label_names(counts)
    by_column = []
    for column, tags_of_words in zip(columns, tags_by_column, strict=True):
        positions = [[position_of[tag] for tag in tags] for tags in tags_of_words]
        codes = table.column(column.name).distinct.codes
        by_column.append(flags_of(positions, len(names))[codes])
    return with_storage(reduce(add, by_column).sign(), as_sparse=True), names


def _tags_of_words(
    table: Table, column: Column, known_keys: Collection[str], is_one_of_several: bool
) -> list[list[str]]:
    """The tags of each distinct cell."""
    _require_every_flag(table, column.name)
    found = [
        _divided(_unescaped(word), column, known_keys) if items is None else items
        for word, items in _parsed(table, column.name, is_one_of_several)
    ]
    if is_one_of_several:  # pandas writes the code 12 as 12.0 in a column that has blanks
        found = [[WHOLE_NUMBER.sub(r"\1", tag) for tag in tags] for tags in found]
    return list(map(without_weights, found)) if column.has_weights else found


def _label_names(counts: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """The labels in order, each in its commonest spelling; and the position of every spelling among them."""
    commonest: dict[str, str] = {}
    for tag, _ in counts.most_common():
        commonest.setdefault(spelling_key(tag), tag)
    keys = sorted(commonest)
    position_of_key = {key: at for at, key in enumerate(keys)}
    return [commonest[key] for key in keys], {tag: position_of_key[spelling_key(tag)] for tag in counts}


def flags_of(positions: list[list[int]], width: int) -> Labels:
    """A row for each list, with 1 at its positions."""
    starts = np.cumsum([0, *map(len, positions)])
    columns = np.fromiter(chain.from_iterable(positions), np.int32, starts[-1])
    flags = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(positions), width))
    flags.sum_duplicates()
    return flags.sign()


def _divided(cell: str, column: Column, known: Collection[str]) -> list[str]:
    return split_known(cell, column.separators, known) if known else split(cell, column.separators)


def _unescaped(word: str) -> str:
    return html.unescape(word) if "&" in word and ENTITY.search(word) else word


def _parsed(table: Table, name: str, is_one_of_several: bool) -> Iterator[tuple[str, list[str] | None]]:
    """Each distinct cell, with its items unless it is plain text."""
    for word in table.column(name).distinct.words:
        if word in ("", "-") or (is_one_of_several and is_missing(word) and word != "?"):
            yield word, []
        elif is_missing(word) and word.casefold() != "none":
            raise InputError(
                f"{table.place_of(name, word)}: the tags are missing ({excerpt(word)}); "
                "leave the cell empty for no tag, and remove a row that is not labelled."
            )
        else:
            try:
                yield word, collection(_unescaped(word))
            except ValueError as error:
                raise InputError(
                    f"{table.place_of(name, word)}: the tag cell {excerpt(word)} {error}."
                ) from None


def _require_every_flag(table: Table, name: str) -> None:
    """Where some cells spell out a label's no, a cell that leaves that label out does not know."""
    flags_of_word: dict[str, dict[object, object]] = {}
    for word in table.column(name).distinct.words:
        if not word:
            flags_of_word[word] = {}
        elif word.startswith("{") and are_flags(value := literal(word)):
            flags_of_word[word] = value
    spelt_out = {label for flags in flags_of_word.values() for label, mark in flags.items() if not mark}
    for word, flags in flags_of_word.items():
        if absent := sorted(map(str, spelt_out - set(flags))):
            raise InputError(
                f"{table.place_of(name, word)}: the tag cell {excerpt(word)} leaves {listing(absent)} "
                "unknown, while other rows say no; give it a value, or remove the row."
            )


def _marks(word: str, items: list[str] | None) -> list[str]:
    """The entries of a cell, if it is a vector: [0, 1, 1], 011 or 0;1;1."""
    if items is not None:
        return items
    return list(word) if BITS.fullmatch(word) else re.split(r"\s*[;|,]\s*|\s+", word)


def _is_mark(item: str) -> bool:
    return item.casefold() in ("true", "false") or parse_number(item, ".") is not None


def _vector_width(table: Table, name: str) -> int:
    """The number of labels if the cells are 0/1 vectors, and 0 if they are tags, even the tags 0 and 1."""
    vectors = []
    for word, items in _parsed(table, name, is_one_of_several=False):
        marks = _marks(word, items)
        if not all(map(_is_mark, marks)):
            return 0
        vectors.append(marks)
    words, lengths = table.column(name).distinct.words, set(map(len, vectors))
    if max(lengths) < 2 or (len(lengths - {0}) > 1 and any(map(BITS.fullmatch, words))):  # tags such as 100
        return 0
    are_binary = all(truth(mark) is not None or is_missing(mark) for mark in chain.from_iterable(vectors))
    has_repeats = any(len(set(marks)) < len(marks) for marks in vectors)  # which tags would not have
    has_one_length = len(lengths) == 1
    if are_binary:
        are_vectors = has_repeats or has_one_length
    else:  # vectors with a stray value, which reading refuses
        are_vectors = has_repeats and has_one_length and _are_mostly_bits(vectors)
    return next(len(marks) for marks in vectors if marks) if are_vectors else 0


def _are_mostly_bits(vectors: list[list[str]]) -> bool:
    marks = list(chain.from_iterable(vectors))
    n_bits = sum(mark in ("0", "1") for mark in marks)
    return 2 * n_bits > len(marks)


def _read_vectors(table: Table, name: str, width: int) -> Labels:
    vectors = {word: _marks(word, items) for word, items in _parsed(table, name, is_one_of_several=False)}
    has_zero = any(mark in ("0", "0.0") for marks in vectors.values() for mark in marks)
    for word, marks in vectors.items():
        if len(marks) != width:
            raise InputError(
                f"{table.place_of(name, word)}: its 0/1 vector has {len(marks)} values, not {width}."
            )
        # Beside 0s, a −1 may mean "unknown".
        if wrong := [mark for mark in marks if truth(mark) is None or (has_zero and mark.startswith("-"))]:
            raise InputError(
                f"{table.place_of(name, word)}: its 0/1 vector holds {excerpt(wrong[0])}, not 0 or 1."
            )
    words, codes = table.column(name).distinct
    positions = [[at for at, mark in enumerate(vectors[word]) if truth(mark)] for word in words]
    return with_storage(flags_of(positions, width)[codes], as_sparse=True)


class NumberedTags(ValueError):
    """Every tag ends in a number that may be a weight, or part of its name."""


def have_weights(tags: Iterable[str]) -> bool:
    """Whether each of these tags has a weight from 0 to 1. Other numbers may be grades or versions."""
    matches = [WEIGHTED.fullmatch(tag) for tag in tags if not says_no_tag(tag)]
    found = list(filter(None, matches))
    if not found or len(found) < len(matches):
        return False
    weights, n_names = list(map(_weight, found)), len({match["name"] for match in found})
    if all(0 <= weight <= 1 for weight in weights) and (n_names > 1 or any(weight % 1 for weight in weights)):
        return True
    if 1 < n_names < len(found):
        raise NumberedTags(found[0][0])
    return False


def without_weights(tags: list[str]) -> list[str]:
    """A tag of weight 0 does not hold."""
    matches = ((tag, WEIGHTED.fullmatch(tag)) for tag in tags)
    return [match["name"] if match else tag for tag, match in matches if not match or _weight(match) > 0]


def _weight(match: re.Match[str]) -> float:
    return float(match["weight"]) / (100 if match["per_cent"] else 1)


def says_no_tag(tag: str) -> bool:
    words = folded(tag.replace("-", " ").strip("()[]<>"))
    return words in NO_TAG or words in ("", "–", "—", "/", ".")


def words_for_no_tag(cells: Collection[list[str]]) -> set[str]:
    """Those that never stand beside a tag, if two other tags are left."""
    every = {tag for tags in cells for tag in tags}
    beside_others = {tag for tags in cells if len(tags) > 1 for tag in tags}
    found = set(filter(says_no_tag, every - beside_others))
    return found if len(every) - len(found) > 1 else set()
