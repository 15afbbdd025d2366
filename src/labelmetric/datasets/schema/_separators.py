"""What divides the tags in a cell: found once for a column, and then applied to each cell by itself."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from labelmetric.datasets.readers.names import spelling_key
from labelmetric.errors import excerpt

SEPARATORS = ";|,\n\t\uff0c\uff1b\u3001"  # of equally good ones, the first wins
JOINERS = ("#", "/", "+", "&", "::", ":", "^", "~", "_")  # which are more often part of a tag
PREFIXES = ("#", "__label__")
CONJUNCTION = re.compile(r"(and|or|&) ")
Tags = dict[str, list[str]]  # by cell


class AmbiguousTags(ValueError):
    """A cell could be one tag or several."""

    def __init__(self, cell: str, mark: str = " ") -> None:
        super().__init__(
            f"{excerpt(cell)} could be one tag or several; give --separator what divides them, "
            f"such as {mark!r}, or ';' if each cell is one tag"
        )
        self.cell = cell


class Separator(NamedTuple):
    mark: str  # "" if each cell is one tag
    remark: str = ""


def split(cell: str, marks: Sequence[str]) -> list[str]:
    pieces = [cell.replace("__label__", " ") if " " in marks else cell]  # fastText's, which may be joined
    for mark in filter(None, marks):
        pieces = [piece for whole in pieces for piece in whole.split(mark)]
    return list(filter(None, map(str.strip, pieces)))


def split_known(cell: str, marks: Sequence[str], known: Collection[str]) -> list[str]:
    """As in training. `known` has the spelling keys of its tags."""
    tags = []
    for tag in split(cell, marks):
        if spelling_key(tag) in known:
            tags.append(tag)
        else:
            tags += _split_unknown(tag, known, had_separator=bool(marks))
    return tags


def _split_unknown(tag: str, known: Collection[str], had_separator: bool) -> list[str]:
    """An unknown tag may yet be known ones, which this file divides by another mark."""
    marks = SEPARATORS if had_separator else f"{SEPARATORS} "
    for mark in marks:
        if mark in tag:
            pieces = split(tag, [mark])
            is_known = [spelling_key(piece) in known for piece in pieces]
            one_is_enough = not had_separator and mark != " "
            if all(is_known) or (one_is_enough and any(is_known)):
                return pieces
    return [tag]


def find_separator(cells: Sequence[str], n_rows: int, is_divided: bool = False) -> Separator:
    """For these distinct cells: the mark that leaves the fewest different tags.

    `is_divided` says that other cells hold lists, or that the tags fill several columns.
    """
    are_classes = n_rows >= 3 * len(cells)  # cells that repeat so much may each be the name of a class
    if marks := [mark for mark in SEPARATORS if any(mark in cell for cell in cells)]:
        mark = min(marks, key=lambda mark: len(_distinct(_split_all(cells, mark))))
        _require_no_rival(cells, mark, are_classes)
        return Separator(mark, _remark_on_others(cells, mark, marks))
    if cells and all(word.startswith(PREFIXES) for cell in cells for word in cell.split()):
        return Separator(" ")
    if is_divided:
        return Separator("")
    if joiner := _joiner(cells):
        return Separator(joiner)
    if _are_divided_by_spaces(cells, are_classes):
        return Separator(" ")
    has_marks = any(re.search(r"[ /+&:#]", cell) for cell in cells)
    return Separator("", "--separator divides them" if has_marks else "")


def _joiner(cells: Sequence[str]) -> str | None:
    """A mark such as / divides tags only if each of its pieces is also a whole cell."""
    whole_cells = _keys(cells)
    for mark in JOINERS:
        joined = _with_several(_split_all(cells, mark))
        of_known = [cell for cell, tags in joined.items() if _keys(tags) <= whole_cells]
        if of_known and len(of_known) == len(joined):
            return mark
        if of_known and 2 * len(of_known) >= len(joined):
            raise AmbiguousTags(of_known[0], mark)
        pieces = _distinct(joined)
        if len(pieces) < len(joined) and pieces & whole_cells:  # a few pieces make many combinations
            raise AmbiguousTags(next(iter(joined)), mark)
    return None


def _are_divided_by_spaces(cells: Sequence[str], are_classes: bool) -> bool:
    words = _split_all(cells, " ")
    several = _with_several(words)
    if not several:
        return False
    if _distinct(several) & _keys(cells):
        _require_words_as_tags(words, several, are_classes)
        return True
    words_repeat = sum(map(len, words.values())) >= 2 * len(_distinct(words))
    if words_repeat:
        raise AmbiguousTags(next(iter(several)))
    return False


def _split_all(cells: Iterable[str], mark: str) -> Tags:
    return {cell: split(cell, [mark]) for cell in cells}


def _with_several(tags_of: Tags) -> Tags:
    return {cell: tags for cell, tags in tags_of.items() if len(tags) > 1}


def _keys(tags: Iterable[str]) -> set[str]:
    return set(map(spelling_key, tags))


def _distinct(tags_of: Tags) -> set[str]:
    return _keys({tag for tags in tags_of.values() for tag in tags})


def _require_no_rival(cells: Sequence[str], mark: str, are_classes: bool) -> None:
    """The mark may be part of a few tags that spaces divide, and a comma may be part of a phrase."""
    unmarked = _split_all((cell for cell in cells if mark not in cell), " ")
    if 2 * len(unmarked) > max(len(cells), 4 * len(_distinct(unmarked))):
        raise AmbiguousTags(next(iter(_with_several(unmarked))))
    if mark == ",":
        tags_of = _split_all(cells, mark)
        is_no_gain = are_classes and len(_distinct(tags_of)) > len(cells)
        for cell, tags in tags_of.items():
            if any(CONJUNCTION.match(tag) or (is_no_gain and " " in tag) for tag in tags[1:]):
                raise AmbiguousTags(cell)


def _require_words_as_tags(words: Tags, several: Tags, are_classes: bool) -> None:
    """Some word also stands alone; but so does the History of Art History."""
    for cell, tags in several.items():
        if not all(re.search(r"\w", word) for word in tags):  # as in "a / b"
            raise AmbiguousTags(cell)
    if 2 * len(_distinct(words)) <= len(words):  # a few words make many combinations
        return
    whole_cells = _keys(words)
    for cell, tags in several.items():
        if cell != cell.lower() or (are_classes and not _keys(tags) <= whole_cells):
            raise AmbiguousTags(cell)


def _remark_on_others(cells: Sequence[str], mark: str, marks: list[str]) -> str:
    tags = list(dict.fromkeys(tag for cell in cells for tag in split(cell, [mark])))
    keys = _keys(tags)
    for other in marks:
        for tag in tags:
            if other in tag and _keys(split(tag, [other])) <= keys:
                return f"{excerpt(tag)} is one tag, unless you give --separator {mark!r} {other!r}"
    return ""
