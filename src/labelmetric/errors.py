"""The error that users are meant to read, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or argument is wrong. Commands print it as one sentence, with no traceback.

    Examples
    --------
    >>> import labelmetric as lm
    >>> lm.load("absent.csv")
    Traceback (most recent call last):
    labelmetric.errors.InputError: absent.csv: does not exist.
    """


class DataNotice(UserWarning):
    """A file was read, but something in it was dropped or inferred."""


def closest_name(name: object, valid: Iterable[str]) -> str | None:
    """The valid name of which this one may be a misspelling."""
    by_folded = {option.casefold(): option for option in valid}
    close = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    return by_folded[close[0]] if close else None


def nearest_name(name: object, valid: Iterable[str]) -> str:
    """The end of a sentence that points from a misspelt name to the valid one."""
    options = list(dict.fromkeys(valid))
    if (close := closest_name(name, options)) is not None:
        return f"did you mean '{close}'?"
    return f"choose from {listing(options, 12)}." if options else "there are none."


def listing(names: Iterable[object], most: int = 5, total: int = 0) -> str:
    """Names joined by commas, cut short when there are many. They may be only the first of `total`."""
    words = [str(name) for name in names]
    total = total or len(words)
    return ", ".join(words[:most]) + (f" and {total - most} more" if total > most else "")


def excerpt(text: str) -> str:
    """A value from a file, quoted and short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
