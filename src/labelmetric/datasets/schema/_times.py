"""A column of times, as numbers in the same order."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from labelmetric._utils.arrays import Floats
from labelmetric.datasets.readers.table import Table
from labelmetric.errors import InputError, excerpt


def read_times(table: Table, name: str) -> Floats:
    """Numbers, or dates of one form. Where day and month could be swapped, that must not change the order."""
    cells = table.column(name)
    numbers = cells.plain_numbers(".")
    if numbers is not None and np.isfinite(numbers).all():
        return numbers
    words, codes = cells.distinct
    by_form = [_seconds(words, form) for form in _forms(str(words[0]))]
    whole = [seconds for seconds in by_form if not np.isnan(seconds).any()]
    if not whole:
        best = min(by_form, key=lambda seconds: np.isnan(seconds).sum())
        word = "" if "" in words else words[np.isnan(best).argmax()]
        raise InputError(
            f"{table.cell(name, word)} is no time like the others; "
            "give every row a number, or a date such as 2024-01-31."
        )
    if any((np.argsort(seconds) != np.argsort(whole[0])).any() for seconds in whole):
        raise InputError(
            f"{table.source}: in column {excerpt(name)}, {excerpt(words[0])} could start with the day or the "
            "month; write the dates as 2024-01-31."
        )
    return whole[0][codes]


def _forms(word: str) -> list[str]:
    """The date formats that it may have. Nobody writes the day between the year and the month."""
    if word[:4].isdecimal() and word[4:5] == "-":
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        guessed = [guess_datetime_format(word, dayfirst=day_first) for day_first in (False, True)]
    return [form for form in guessed if form and not form.startswith(("%Y/%d", "%Y.%d"))] or ["ISO8601"]


def _seconds(words: list[str], form: str) -> Floats:
    times = pd.to_datetime(pd.Series(words), format=form, utc=True, errors="coerce")
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
