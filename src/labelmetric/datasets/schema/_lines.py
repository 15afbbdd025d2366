"""Lines that are not one row each: a line of totals, and a line for each item and tag."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from labelmetric._utils.arrays import Booleans, Integers, Labels, with_storage
from labelmetric.datasets.readers.cells import Cells
from labelmetric.datasets.readers.grid import TOTAL
from labelmetric.datasets.readers.names import name_key, spelling_key
from labelmetric.datasets.readers.numbers import any_number, split_unit
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._variables import LabelArray
from labelmetric.datasets.schema._words import ID_NAME, truth
from labelmetric.datasets.schema.definition import INPUT_ROLES, Column, Role, Unused
from labelmetric.errors import InputError, excerpt, listing

FEW_EXCEPTIONS = 0.25  # of the lines, which may hold several tags
ANSWERS = {"accept": True, "accepted": True, "reject": False, "rejected": False}


def ends_in_totals(table: Table, texts: Sequence[str], known_words: Sequence[str] = ()) -> bool:
    """Whether the last row starts with a word like "Total", and has no word that the data has too."""
    if not table.is_sheet or len(table.cells) < 2:
        return False
    last = {name: cells.texts(-1)[0] for name, cells in table.cells.items()}
    words = {name: cell for name, cell in last.items() if any_number(cell) is None and not split_unit(cell)}
    first = next((name for name, cell in last.items() if cell), "")
    if not TOTAL.fullmatch(words.get(first, "")) or name_key(first) in map(name_key, texts):
        return False
    above = {word for name in words for word in table.cells[name].texts(-1001)[:-1]}
    return set(map(spelling_key, [*above, *known_words])).isdisjoint(map(spelling_key, words.values()))


def holds_answers(cells: Cells) -> bool:
    """As a labelling tool writes them, where a person was asked about one tag at a time."""
    words = set(map(spelling_key, cells.head(200)))
    meanings = {ANSWERS[word] for word in words if word in ANSWERS}
    return words <= {*ANSWERS, "ignore"} and meanings == {True, False}


def item_key(table: Table, columns: Sequence[Column], labels: Labels, id_name: str | None) -> tuple[str, ...]:
    """The columns that tell which lines are one item, if the file has a line for each item and tag."""
    inputs = [column.name for column in columns if column.role in INPUT_ROLES]
    has_answers = any(column.role is Role.ANSWER for column in columns)
    tags_of_line = labels.sum(axis=1)
    if np.mean(tags_of_line > 1) > FEW_EXCEPTIONS:
        return ()
    texts = [column.name for column in columns if column.role is Role.TEXT]
    not_dropped = [
        column.name for column in columns if column.why is not Unused.STATED and column.role is not Role.GROUP
    ]
    ids = [id_name] if id_name else [name for name in not_dropped if ID_NAME.fullmatch(name)]
    for name in ids:
        if "" in table.column(name).distinct.words:
            continue
        items = item_of_line(table, [name])
        if (_by_item(items, labels).sum(axis=1)[items] == tags_of_line).all():  # no line adds a tag
            continue
        others = [other for other in inputs if other != name]
        differing = [other for other in others if item_of_line(table, [name, other]).max() > items.max()]
        if others and not differing:
            return (name,)
        # The lines of an id seem to be one item if their texts agree, or else half of their features.
        mostly_agree = set(texts).isdisjoint(differing) if texts else 2 * len(differing) <= len(others)
        if differing and mostly_agree:
            raise InputError(
                f"{table.source}: seems to have a line for each {excerpt(name)} and tag, but such lines "
                f"differ in {listing(map(excerpt, differing))}. Give that to --drop, or to --answer if it "
                f"says whether the tag holds; if each line is a row, give {excerpt(name)} to --group "
                "or --drop."
            )
    return tuple(inputs) if has_answers else ()


def item_of_line(table: Table, key: Sequence[str]) -> Integers:
    """Items count from 0, in the order of their first lines."""
    items = np.zeros(table.n_rows, np.int64)
    for name in key:
        words, codes = table.column(name).distinct
        items = pd.factorize(items * len(words) + codes)[0]
    return items


def joined_lines(
    table: Table, key: Sequence[str], labels: LabelArray, answer: str | None
) -> tuple[Table, LabelArray]:
    """A row for each item: its first line, with the tags of all."""
    items = item_of_line(table, key)
    first_lines = np.unique(items, return_index=True)[1]
    if answer is None:
        return table.take(first_lines), labels._replace(values=_by_item(items, labels.values))
    is_yes = _answers(table, answer)
    yes, no = (_by_item(items, labels.values.multiply(side[:, None])) for side in (is_yes, ~is_yes))
    n_answers = yes + no
    unsettled = np.flatnonzero((n_answers == 1).sum(axis=1) < len(labels.names))
    if len(unsettled):
        item = unsettled[0]
        counts = n_answers[[item]].toarray().ravel()
        label = int(np.argmax(counts != 1))
        found = "both a yes and a no" if counts[label] else "no answer, which is not a no,"
        raise InputError(
            f"{table.place(first_lines[item])}: its item has {found} for {excerpt(labels.names[label])}."
        )
    return table.take(first_lines), labels._replace(values=yes)


def _answers(table: Table, name: str) -> Booleans:
    distinct = table.column(name).distinct
    meanings = [ANSWERS.get(spelling_key(word), truth(word)) for word in distinct.words]
    if None in meanings:
        word = distinct.words[meanings.index(None)]
        raise InputError(
            f"{table.place_of(name, word)}: the answer {excerpt(word)} is neither a yes nor a no; "
            "remove the lines of that item."
        )
    return np.array(meanings, bool)[distinct.codes]


def _by_item(items: Integers, labels: Labels) -> Labels:
    """A row for each item, with the labels of all its lines."""
    lines = sparse.csr_array((np.ones(len(items)), (items, np.arange(len(items)))))
    return with_storage((lines @ sparse.csr_array(labels)).sign(), as_sparse=True)
