"""Giving each column that is no label its role: a feature, a text, the id, or none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from labelmetric._utils.arrays import Matrix
from labelmetric.datasets.leaks import Leaks
from labelmetric.datasets.numbered import numbered
from labelmetric.datasets.readers.table import FREE_TEXT, ID_NAME, Column, Table, find_columns, folded, truth
from labelmetric.datasets.roles import Feature, Roles, names
from labelmetric.datasets.terms import UNSPACED
from labelmetric.errors import InputError, excerpt, listing

TEXT_NAME = re.compile(
    r"(.* )?(text|title|subject|description|body|comment|message|content|abstract|review)s?"
)
WORDY = re.compile(r"\W*[^\W\d_][^\d/@=_]*")
FEW_CATEGORIES, SAMPLE = 20, 1000
SENTENCE = 3  # words


@dataclass
class Selection:
    features: Sequence[Feature]
    text: list[str] = field(default_factory=list)
    id: str | None = None
    dropped: dict[str, str] = field(default_factory=dict)


def select(
    table: Table, label_positions: Sequence[int], targets: Matrix, label_names: list[str], roles: Roles
) -> Selection:
    """What the user named gets that role. Whatever is inferred for the rest gets a notice."""
    given = {
        position: role
        for role in ("id", "text", "drop", "categories")
        for position in find_columns(table, names(getattr(roles, role)), f"--{role} column")
    }
    if table.numbering is not None and not given and not label_positions:
        return Selection(numbered(table.numbering, Feature))
    if both := sorted(given.keys() & set(label_positions)):
        name = excerpt(table.columns[both[0]].name)
        raise InputError(f"{table.source}: {name} is a label, and cannot be given to --{given[both[0]]}.")
    leaks, labels = Leaks(table, targets, label_names), set(label_positions)
    rest = [at for at in range(len(table.columns)) if at not in labels]
    found = {at: given.get(at) or _inferred_role(table, at) for at in rest}
    if not {"text", "feature", "categories"} & set(found.values()):
        found |= {at: "text" for at in rest if found[at] == FREE_TEXT and _mean_words(table.words(at)) > 1}
    used = [at for at in rest if found[at] in ("text", "feature", "categories")]
    for at in (at for at in used if at not in given):
        is_worded = found[at] == "text" or _categories(table.columns[at]) is not None
        if len(used) > 1 and leaks.is_copy(at, is_worded):
            found[at] = "a copy of the labels"
        elif is_worded and leaks.gives_away(at):
            _notice(table, at, "gives the labels away; if new rows will lack it, give it to --drop")
        elif found[at] == "feature":
            _notice_doubts(table, at)

    chosen = Selection(
        [_feature(table, at, found[at]) for at in used if found[at] in ("feature", "categories")]
    )
    chosen.text = [table.columns[at].name for at in used if found[at] == "text"]
    if (id_position := _id_position(table, found)) is not None:
        chosen.id = table.columns[id_position].name
    unused = {at: role for at, role in found.items() if role not in ("text", "feature", "categories", "id")}
    chosen.dropped = {
        table.columns[at].name: "by --drop" if at in given else why for at, why in unused.items()
    }
    if dropped := [
        f"{excerpt(table.columns[at].name)} ({why})" for at, why in unused.items() if at not in given
    ]:
        table.notices.append(
            f"{table.source}: dropped {listing(dropped)} from the features; "
            "--text or --categories keeps a column."
        )
    if inferred := [
        excerpt(table.columns[at].name) for at in used if found[at] == "text" and at not in given
    ]:
        table.notices.append(f"{table.source}: took {listing(inferred)} as text; --drop leaves a column out.")
    return chosen


def _inferred_role(table: Table, at: int) -> str:
    """Either "feature" or "text", or why it is neither."""
    column = table.columns[at]
    is_varied = len(column.categories or ()) > FEW_CATEGORIES and not column.unusable and not column.fault
    if column.unusable in (FREE_TEXT, "a string") or is_varied:
        words = _mean_words(table.words(at))
        if words >= SENTENCE + is_varied or (
            words and not is_varied and TEXT_NAME.fullmatch(folded(column.name))
        ):
            return "text"
        if is_varied and ID_NAME.fullmatch(column.name) and column.name in table.cells:
            return "an id that repeats"
    return column.unusable or "feature"


def _mean_words(cells: list[str]) -> float:
    """The words in a cell, on average; 0 if the column is mostly numbers or codes."""
    sample = list(filter(None, cells))[:SAMPLE]
    pieces = [
        piece for cell in sample for piece in re.sub(f"([{UNSPACED}]{{2}})", r" \1 ", cell[:1000]).split()
    ]
    n_words = sum(bool(WORDY.fullmatch(piece)) for piece in pieces)
    return n_words / len(sample) if 2 * n_words > len(pieces) else 0


def _notice(table: Table, at: int, what: str) -> None:
    table.notices.append(f"{table.source}: column {excerpt(table.columns[at].name)} {what}.")


def _notice_doubts(table: Table, at: int) -> None:
    column = table.columns[at]
    if column.name not in table.cells:
        return
    if ID_NAME.fullmatch(column.name):
        _notice(table, at, "is named like an id, but is used as a feature; --id or --drop leaves it out")
    elif (count := len(column.categories or ())) > FEW_CATEGORIES:
        _notice(
            table, at, f"became {count} features, one a category; if it is an id, give it to --id or --drop"
        )
    if _categories(column) and "NA" in table.cells[column.name]:
        _notice(table, at, "has 'NA', which counts as missing; --categories keeps it as a category")


def _id_position(table: Table, found: dict[int, str]) -> int | None:
    for wanted in ("id", "an id", "an id that repeats", FREE_TEXT, "a string"):
        for at in (at for at, role in found.items() if role == wanted):
            if "id" in wanted.split():
                if wanted == "id" or table.columns[at].name != "Unnamed: 0":
                    return at
            elif len({word for word in table.words(at) if " " not in word}) == table.values.shape[0]:
                return at
    return None


def _feature(table: Table, at: int, role: str) -> Feature:
    column = table.columns[at]
    if role == "categories" and column.categories is None:
        return Feature(column.name, tuple(map(str, np.unique(list(filter(None, table.words(at)))))))
    return Feature(column.name, _categories(column))


def _categories(column: Column) -> tuple[str, ...] | None:
    """None for numbers, and for yes/no words, which count as 1 and 0 in whatever order they are declared."""
    if column.categories is None or None not in _as_numbers(column.categories):
        return None
    return column.categories


def _as_numbers(categories: tuple[str, ...]) -> list[bool | None]:
    """Yes/no words as booleans. Letters such as x, y, n, t and f count only beside their opposite."""
    meanings = [truth(category) if category else False for category in categories]
    if len(set(meanings)) == 1 < len(categories) or {"-1", "0"} <= set(categories):
        return [None] * len(categories)
    return meanings
