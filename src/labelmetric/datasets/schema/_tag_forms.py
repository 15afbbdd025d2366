"""Two habits of writing tags: a weight after each, and a word for a row that has none."""

import re
from collections.abc import Collection, Iterable

from labelmetric.datasets.readers.names import folded

WEIGHTED = re.compile(
    r"(?P<name>.*?\S) *(?:[:=] *|\( *(?=.*\)$))(?P<weight>-?\d*\.?\d+(?:e-?\d+)?) *(?P<per_cent>%?) *\)?"
)
NO_TAG = frozenset(
    {
        "none",
        "nil",
        "nothing",
        "no tag",
        "no tags",
        "no label",
        "no labels",
        "untagged",
        "unlabelled",
        "unlabeled",
    }
)


class NumberedTags(ValueError):
    """Every tag ends in a number that may be a weight, or part of its name."""


def have_weights(tags: Iterable[str]) -> bool:
    """Whether each of these tags has a weight from 0 to 1. Other numbers may be grades or versions."""
    matches = [WEIGHTED.fullmatch(tag) for tag in tags if not says_no_tag(tag)]
    found = list(filter(None, matches))
    if not found or len(found) < len(matches):
        return False
    weights, n_names = list(map(_weight, found)), len({match["name"] for match in found})
    if all(0 <= weight <= 1 for weight in weights) and (n_names > 1 or any(weight % 1 for weight in weights)):
        return True
    if 1 < n_names < len(found):
        raise NumberedTags(found[0][0])
    return False


def without_weights(tags: list[str]) -> list[str]:
    """A tag of weight 0 does not hold."""
    matches = ((tag, WEIGHTED.fullmatch(tag)) for tag in tags)
    return [match["name"] if match else tag for tag, match in matches if not match or _weight(match) > 0]


def _weight(match: re.Match[str]) -> float:
    return float(match["weight"]) / (100 if match["per_cent"] else 1)


def says_no_tag(tag: str) -> bool:
    words = folded(tag.replace("-", " ").strip("()[]<>"))
    return words in NO_TAG or words in ("", "–", "—", "/", ".")


def words_for_no_tag(cells: Collection[list[str]]) -> set[str]:
    """Those that never stand beside a tag, if two other tags are left."""
    every = {tag for tags in cells for tag in tags}
    beside_others = {tag for tags in cells if len(tags) > 1 for tag in tags}
    found = set(filter(says_no_tag, every - beside_others))
    return found if len(every) - len(found) > 1 else set()
