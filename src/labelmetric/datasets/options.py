"""From the arguments of `load` to the roles that they state."""

import os
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

from labelmetric.datasets.readers.mulan_xml import read_label_names
from labelmetric.datasets.readers.text import decode
from labelmetric.datasets.roles import Like, Roles, names
from labelmetric.errors import InputError, nearest_name

LabelChoice: TypeAlias = int | str | os.PathLike[str] | Sequence[str] | None
Names: TypeAlias = str | Sequence[str] | None
LISTS = ("text", "drop", "categories", "separator")
OPTIONS = (*LISTS, "id", "header", "sheet", "label_names")


def stated_roles(like: Like | None, labels: LabelChoice, **options: Any) -> Roles:
    """What is not stated is taken from `like`, but for the sheet."""
    if unknown := [key for key in options if key not in OPTIONS]:
        raise TypeError(f"Unknown option '{unknown[0]}'; {nearest_name(unknown[0], OPTIONS)}")
    given = {key: value for key, value in options.items() if value is not None}
    if like and (fixed := [key for key in ("text", "drop", "categories") if given.get(key)]):
        raise InputError(f"`{fixed[0]}` cannot be given with `like`, which settles the features.")
    given |= {key: names(given[key]) for key in LISTS if key in given}
    if not isinstance(header := given.get("header", True), bool):
        given |= {"header": False, "columns": names(header), "delimiter": None}
    if "label_names" in given:
        given["label_names"] = _label_names(given["label_names"])
    if (choice := label_choice(labels)) is not None:
        given["labels"] = choice if isinstance(choice, int) else tuple(choice)
    return (like.roles._replace(sheet=None, drop=(), categories=()) if like else Roles())._replace(**given)


def label_choice(labels: LabelChoice) -> int | list[str] | None:
    if labels is None:
        return None
    if isinstance(labels, Integral | int):
        return int(labels)
    if not isinstance(labels, str | os.PathLike):
        if not len(labels):
            raise InputError("`labels` is an empty list; name at least one column.")
        return [str(name) for name in labels]
    xml = Path(labels)
    return read_label_names(str(xml), _content(xml)) if xml.suffix.lower() == ".xml" else [str(labels)]


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: does not exist.")
    return path.read_bytes()


def _label_names(given: Any) -> tuple[str, ...]:
    place = "--label-names"
    if isinstance(given, str | os.PathLike):
        place, given = str(given), decode(str(given), _content(Path(given))).strip().split("\n")
    found = tuple(name.strip() for name in names(given))
    if "" in found or len(set(found)) < len(found):
        raise InputError(f"{place}: the names must differ, and none may be empty.")
    return found
