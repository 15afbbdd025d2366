"""Rows that nobody has tagged yet. Unlike rows to which no tag applies, they come in long blocks."""

import numpy as np

from labelmetric._utils.arrays import Booleans, Integers, Labels, distinct_label_sets
from labelmetric.datasets.readers.table import Table
from labelmetric.datasets.schema._paths import required
from labelmetric.datasets.schema._times import read_times
from labelmetric.datasets.schema.options import Options
from labelmetric.errors import InputError

SHORTEST_BLOCK, MOST_BLOCKS = 10, 5
FEWEST_TAGGED = 20  # rows, to know how often a row has no tag
CHANCE = 1e-6  # of so long a block, below which it is no chance


def rows_to_learn_from(table: Table, labels: Labels, options: Options, notices: list[str]) -> Integers:
    is_untagged = labels.sum(axis=1) == 0
    if options.untagged == "keep" or is_untagged.all():
        return np.arange(table.n_rows)
    if options.untagged == "drop":
        return np.flatnonzero(~is_untagged)
    orders = [np.arange(table.n_rows)]
    if options.time:
        with_times, (name,) = required(table, [options.time], "--time column")
        orders.append(np.argsort(read_times(with_times, name), kind="stable"))
    is_waiting = np.zeros(table.n_rows, bool)
    for order in orders:
        is_waiting[order] |= _in_long_blocks(is_untagged[order])
    if is_waiting.any():
        found = (
            f"{table.place(int(is_waiting.argmax()))}: starts a block of {is_waiting.sum()} rows with no tag"
        )
        if _is_sorted(labels[~is_untagged]):
            raise InputError(
                f"{found}, in a file that is sorted by its tags. Give --untagged keep if no tag applies to "
                "them, or --untagged drop if they are not tagged yet."
            )
        notices.append(f"{found}; they are left out as not tagged yet, and --untagged keep takes them in.")
    return np.flatnonzero(~is_waiting)


def _in_long_blocks(is_untagged: Booleans) -> Booleans:
    """The longest runs, if the other rows would hardly ever give even the shortest of them."""
    edges = np.flatnonzero(np.diff(np.r_[False, is_untagged, False]))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    longest_first = np.argsort(-lengths, kind="stable")
    n_tagged, in_block = int((~is_untagged).sum()), np.zeros(len(is_untagged), bool)
    for n_blocks in range(min(MOST_BLOCKS, len(lengths)), 0, -1):
        blocks, others = longest_first[:n_blocks], lengths[longest_first[n_blocks:]]
        # Where untagged rows tend to follow each other, a run goes on more often than their share says.
        share = (others.sum() + 1) / (others.sum() + n_tagged + 2)
        goes_on = max(share, 1 - len(others) / others.sum()) if len(others) else share
        shortest = lengths[blocks[-1]]
        is_no_chance = len(is_untagged) * goes_on**shortest < CHANCE
        if n_tagged >= FEWEST_TAGGED and shortest >= SHORTEST_BLOCK and is_no_chance:
            for block in blocks:
                in_block[starts[block] : starts[block] + lengths[block]] = True
            break
    return in_block


def _is_sorted(labels: Labels) -> bool:
    """Whether the rows of each label set stand together."""
    sets, set_of_row = distinct_label_sets(labels)
    return 1 < sets.shape[0] <= len(set_of_row) / 2 and bool((np.diff(set_of_row) >= 0).all())
