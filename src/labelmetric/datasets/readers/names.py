"""Names, which people spell in more than one way."""

import unicodedata
from collections.abc import Iterable, Sequence

UNNAMED = "Unnamed: "


def spelling_key(word: str) -> str:
    """What spellings of one word share: not letter case, Unicode form, spacing or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).removesuffix(".") or word.strip()


def folded(name: str) -> str:
    """A name without the letter case and spacing that people vary."""
    return spelling_key(name.replace("_", " "))


def name_key(name: str) -> str:
    """As `folded`, and with no space at all: "Ticket ID", "ticket_id" and "TicketID" are one name."""
    return folded(name).replace(" ", "")


def names_all(cells: Iterable[str], expected: Sequence[str]) -> bool:
    return bool(expected) and set(map(name_key, expected)) <= set(map(name_key, cells))


def matching(wanted: Sequence[str], present: Iterable[str]) -> list[str | None]:
    """For each wanted name the same one, or else the only one that differs in letter case or spacing."""
    if not wanted:  # there may be millions present
        return []
    exact = set(present)
    if exact.issuperset(wanted):
        return list(wanted)
    by_key: dict[str, list[str]] = {}
    for name in exact:
        by_key.setdefault(name_key(name), []).append(name)

    def match(name: str) -> str | None:
        if name in exact:
            return name
        alike = by_key.get(name_key(name), [])
        return alike[0] if len(alike) == 1 else None

    return list(map(match, wanted))


def or_unnamed(name: str, position: int) -> str:
    """Every column needs a name. This is the one that pandas gives."""
    return name or f"{UNNAMED}{position}"


def is_unnamed(name: str) -> bool:
    """Also in a file that pandas read and saved again."""
    return name.startswith(UNNAMED)
