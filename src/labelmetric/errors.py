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


def nearest_name(name: object, valid: Iterable[str]) -> str:
    """The end of a sentence that points from a misspelt name to the valid one."""
    by_folded = {option.casefold(): option for option in valid}
    if close := get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5):
        return f"did you mean '{by_folded[close[0]]}'?"
    return f"choose from {listing(by_folded.values(), 12)}." if by_folded else "there are none."


def listing(names: Iterable[object], most: int = 5, total: int = 0) -> str:
    """Names joined by commas, cut short when there are many. They may be only the first of `total`."""
    words = [str(name) for name in names]
    total = total or len(words)
    return ", ".join(words[:most]) + (f" and {total - most} more" if total > most else "")


def excerpt(text: str) -> str:
    """A value from a file, quoted and short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
