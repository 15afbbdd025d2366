"""Columns of tags, as a label matrix."""

import html
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NoReturn

from labelmetric.datasets.readers.numbers import is_missing
from labelmetric.datasets.readers.rows import SparseRows
from labelmetric.datasets.readers.table import Table, spelling_key
from labelmetric.datasets.readers.tag_cells import collection
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, excerpt

SEPARATORS = ";|,\n\t\uff0c\uff1b\u3001"  # of equally good ones, the first wins
ENTITY = re.compile(r"&(amp|lt|gt|#\d+);")  # its semicolon divides nothing
PREFIXES = ("#", "__label__")
MARKS = {"0": False, "1": True, "false": False, "true": True, "-1": False}
Tags = dict[str, list[str]]  # by cell


def split_tags(table: Table, columns: Sequence[Sequence[str]], request: Request) -> None:
    """Give the table the labels that these cells name. An empty cell is a row with no label."""
    n_rows = len(columns[0])
    columns = [[html.unescape(cell) if ENTITY.search(cell) else cell for cell in cells] for cells in columns]
    first_row = {cell: row for cells in columns for row, cell in reversed(list(enumerate(cells)))}
    tags_of: Tags = {}
    for cell, row in sorted(first_row.items(), key=lambda item: item[1]):
        if cell and is_missing(cell) and cell.casefold() not in ("none", "-") and len(columns) == 1:
            raise InputError(
                f"{table.place(row)}: the tags are missing ({excerpt(cell)}); "
                "leave the cell empty for no tag."
            )
        try:
            is_empty = cell in ("", "-") or (len(columns) > 1 and is_missing(cell))
            if (items := [] if is_empty else collection(cell)) is not None:
                tags_of[cell] = items
        except ValueError as error:
            raise InputError(f"{table.place(row)}: the tag cell {excerpt(cell)} {error}.") from None
    plain = {cell: row for cell, row in first_row.items() if cell not in tags_of}
    is_listed = any(tags_of.values())
    tags_of |= _separated(table, plain, request, is_listed or len(columns) > 1)
    tags_of_row = [[tag for cells in columns for tag in tags_of[cells[row]]] for row in range(n_rows)]

    rows = SparseRows()
    if width := _vector_width(table, tags_of_row):
        table.label_names = [str(label) for label in range(width)]
        relevant = [{at for at, mark in enumerate(marks) if MARKS[mark]} for marks in tags_of_row]
    else:
        spellings: dict[str, str] = {}
        counts = Counter(tag for tags in tags_of_row for tag in tags)
        for tag, _ in counts.most_common():
            spellings.setdefault(spelling_key(tag), tag)
        positions = {key: position for position, key in enumerate(sorted(spellings))}
        position_of = {tag: positions[spelling_key(tag)] for tag in counts}
        table.label_names = [spellings[key] for key in positions]
        relevant = [set(map(position_of.__getitem__, tags)) for tags in tags_of_row]
        if sum(count == 1 for count in counts.values()) > max(n_rows / 2, 100):
            table.notices.append(
                f"{table.source}: has {len(positions)} labels for {n_rows} rows; "
                "if its cells were divided wrongly, give --separator."
            )
    for labels in relevant:
        rows.add(labels, [1.0] * len(labels))
    table.label_matrix = rows.matrix(len(table.label_names), table.source, range(n_rows))


def _vector_width(table: Table, tags_of_row: list[list[str]]) -> int:
    """The number of labels if each cell is a 0/1 vector, and else 0."""
    lengths = list(map(len, tags_of_row))
    if max(lengths) < 2 or not all(mark in MARKS for marks in tags_of_row for mark in marks):
        return 0
    if min(lengths) == max(lengths):
        return lengths[0]
    if all(len(set(marks)) == len(marks) for marks in tags_of_row):  # the labels 0 and 1
        return 0
    row = next(row for row, length in enumerate(lengths) if length != lengths[0])
    raise InputError(
        f"{table.place(row)}: its 0/1 vector has {lengths[row]} values, but the first has {lengths[0]}."
    )


def _split(cells: Collection[str], marks: Sequence[str]) -> Tags:
    pattern = re.compile("|".join(map(re.escape, filter(None, marks))) or "(?!)")
    return {cell: [tag for piece in pattern.split(cell) if (tag := piece.strip())] for cell in cells}


def _distinct(tags_of: Tags) -> set[str]:
    return {spelling_key(tag) for tag in {tag for tags in tags_of.values() for tag in tags}}


def _separated(table: Table, cells: dict[str, int], request: Request, is_divided: bool) -> Tags:
    """A column has one separator: the one that leaves the fewest different tags, known ones aside."""
    if request.roles.separator:
        return _split(cells, request.roles.separator)
    if (
        cells
        and len({len(cell) for cell in cells}) == 1
        and all(re.fullmatch("[01]{3,}", cell) for cell in cells)
    ):
        return {cell: list(cell) for cell in cells}
    known = set(map(spelling_key, request.like.label_names if request.like else ()))
    marks = [mark for mark in SEPARATORS + " " * bool(known) if any(mark in cell for cell in cells)]
    if marks:
        options = {mark: _split(cells, [mark]) for mark in [*marks, *[""] * bool(known)]}
        mark = min(options, key=lambda mark: len(_distinct(options[mark]) - known))
        unmarked = _split([cell for cell in cells if mark not in cell], [" "])
        if not known and 2 * len(unmarked) > max(len(cells), 4 * len(_distinct(unmarked))):
            _refuse_spaces(table, cells, unmarked)  # the mark may be part of a few tags
        _notice_other_marks(
            table, cells, options[mark], mark, [other for other in marks if other not in (mark, " ")]
        )
        return options[mark]
    whole, words = _split(cells, []), _split(cells, [" "])
    pieces = [word for tags in words.values() for word in tags]
    if pieces and all(word.startswith(PREFIXES) for word in pieces):
        return {cell: [word.removeprefix("__label__") for word in tags] for cell, tags in words.items()}
    if is_divided:
        return whole
    several = {cell: tags for cell, tags in words.items() if len(tags) > 1}
    if _distinct(several) & _distinct(whole) or set(pieces) <= set(MARKS):
        if not all(re.search(r"\w", word) for tags in several.values() for word in tags):  # as in "a / b"
            _refuse_spaces(table, cells, words)
        table.notices += [
            f"{table.source}: took spaces as the separator between tags; --separator names another."
        ] * bool(several)
        return words
    if several and len(pieces) >= 2 * len(set(pieces)):
        _refuse_spaces(table, cells, words)
    if any(re.search(r"[ /+&:]", cell) for cell in cells):
        table.notices.append(f"{table.source}: took each cell as a single tag; --separator divides them.")
    return whole


def _refuse_spaces(table: Table, cells: dict[str, int], words: Tags) -> NoReturn:
    cell = min((cell for cell in words if len(words[cell]) > 1), key=cells.__getitem__)
    raise InputError(
        f"{table.place(cells[cell])}: {excerpt(cell)} could be one tag or several; give --separator "
        "what divides them, such as ' ', or ';' if each cell is one tag."
    )


def _notice_other_marks(
    table: Table, cells: dict[str, int], tags_of: Tags, mark: str, others: list[str]
) -> None:
    tags = _distinct(tags_of)
    for other in others:
        for cell in sorted(cells, key=cells.__getitem__):
            for tag in (tag for tag in tags_of[cell] if other in tag):
                if _distinct(_split([tag], [other])) <= tags:
                    table.notices.append(
                        f"{table.place(cells[cell])}: took {excerpt(tag)} as one tag; "
                        f"give --separator {mark!r} {other!r} if both divide tags."
                    )
                    return
