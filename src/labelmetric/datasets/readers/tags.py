"""One column of tags, as a label matrix."""

from collections import Counter

import numpy as np

from labelmetric.datasets.readers.numbers import is_missing
from labelmetric.datasets.readers.rows import SparseRows
from labelmetric.datasets.readers.table import Table, spelling_key
from labelmetric.errors import InputError, excerpt

SEPARATORS = ";|,\n"


def split_tags(table: Table, at: int, cells: tuple[str, ...]) -> None:
    """Turn the column at `at` into the table's labels. An empty cell is a row with no label."""
    for row, cell in enumerate(cells):
        if cell and is_missing(cell) and cell.casefold() not in ("none", "-"):
            raise InputError(
                f"{table.place(row)}: the tags are missing ({excerpt(cell)}); "
                "leave the cell empty for no tag."
            )
    tags_of_row = _separated(table, cells)
    spellings: dict[str, str] = {}
    for tag, _ in Counter(tag for tags in tags_of_row for tag in tags).most_common():
        spellings.setdefault(spelling_key(tag), tag)
    positions = {key: position for position, key in enumerate(sorted(spellings))}
    rows = SparseRows()
    for tags in tags_of_row:
        relevant = {positions[spelling_key(tag)] for tag in tags}
        rows.add(relevant, [1.0] * len(relevant))
    table.label_matrix = rows.matrix(len(positions), table.source, range(len(cells)))
    table.label_names = [spellings[key] for key in positions]
    table.values = np.delete(table.values, at, axis=1)
    del table.columns[at]


def _separated(table: Table, cells: tuple[str, ...]) -> list[list[str]]:
    """The first separator that occurs divides tags. Another, or a space, may be part of a tag: it divides
    only if that gives a tag that also stands alone."""
    rows = [_items(cell) for cell in cells]
    is_divided = any(len(tags) > 1 for tags in rows)
    for mark in SEPARATORS + " ":
        tags = {tag for row in rows for tag in row}
        pieces = {piece.strip() for tag in tags if mark in tag for piece in tag.split(mark)}
        if mark == " " and (is_divided or not pieces & tags):
            break
        if pieces and (not is_divided or pieces & tags):
            rows = [
                [piece.strip() for tag in row for piece in tag.split(mark) if piece.strip()] for row in rows
            ]
            is_divided = True
            if mark == " ":
                table.notices.append(f"{table.source}: took spaces as the separator between tags.")
    return rows


def _items(cell: str) -> list[str]:
    """A cell as one text, or as its items if it is a printed list such as ['a', 'b']."""
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return [cell] if cell not in ("", "-") else []
    return [item for word in cell[1:-1].split(",") if (item := word.strip().strip("'\""))]
