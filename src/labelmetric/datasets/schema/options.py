"""The arguments of `load`, checked; and what a reader is told of them."""

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

from labelmetric.datasets.readers.mulan_xml import read_label_names
from labelmetric.datasets.readers.names import folded
from labelmetric.datasets.readers.table import FileOptions
from labelmetric.datasets.readers.text import decode
from labelmetric.datasets.schema._words import TAG_COLUMN_NAMES
from labelmetric.datasets.schema.definition import INPUT_ROLES, LABEL_ROLES, Role, Schema
from labelmetric.datasets.sources.sidecars import label_file
from labelmetric.errors import InputError, nearest_name

LabelChoice: TypeAlias = int | str | os.PathLike[str] | Sequence[str] | None
Names: TypeAlias = str | Sequence[str] | None
ROLE_OF_OPTION = {
    "id": Role.ID,
    "text": Role.TEXT,
    "drop": Role.DROPPED,
    "categories": Role.CATEGORY,
    "lists": Role.LIST,
    "numbers": Role.NUMBER,
    "answer": Role.ANSWER,
    "group": Role.GROUP,
    "time": Role.TIME,
}
COLUMN_LISTS = ("text", "drop", "categories", "lists", "numbers")  # the options that `like` settles


@dataclass(frozen=True)
class Options:
    """`load` describes them."""

    labels: int | tuple[str, ...] | None = None  # in the second file, if there is one
    label_file: Path | None = None
    id: str | None = None
    text: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    answer: str | None = None
    untagged: str | None = None
    group: str | None = None
    time: str | None = None
    separator: tuple[str, ...] = ()
    header: bool | tuple[str, ...] | None = None
    sheet: str | None = None
    label_names: tuple[str, ...] = ()
    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()

    @property
    def label_columns(self) -> tuple[str, ...]:
        return self.labels if isinstance(self.labels, tuple) and not self.label_file else ()

    @property
    def columns_with_a_role(self) -> list[str]:
        return [name for option in ROLE_OF_OPTION for name in self.columns_given_to(option)]

    def columns_given_to(self, option: str) -> tuple[str, ...]:
        return names(getattr(self, option))


OPTIONS = [field.name for field in fields(Options) if field.name not in ("labels", "label_file")]


def names(value: Any) -> tuple[str, ...]:
    """One name, several or none."""
    if value is None:
        return ()
    if isinstance(value, str | int | float):
        return (str(value),)
    return tuple(map(str, value))


def stated_options(
    source: str, labels: LabelChoice, beside: object, has_like: bool, **options: Any
) -> Options:
    """A second file that `labels` names may lie `beside` the data."""
    if unknown := [key for key in options if key not in OPTIONS]:
        raise TypeError(f"Unknown option '{unknown[0]}'; {nearest_name(unknown[0], OPTIONS)}")
    given = {key: value for key, value in options.items() if value is not None}
    for key in COLUMN_LISTS:
        if has_like and given.get(key):
            raise InputError(f"`{key}` cannot be given with `like`, which settles the features.")
    for key in (*COLUMN_LISTS, "separator", "missing"):
        if key in given:
            given[key] = names(given[key])
    if "header" in given and not isinstance(given["header"], bool):
        given["header"] = names(given["header"])
    if "encoding" in given:
        given["encoding"] = _known_encoding(given["encoding"])
    if given.get("untagged", "keep") not in ("keep", "drop"):
        raise InputError(f"--untagged must be keep or drop, not {given['untagged']!r}.")
    if given.get("decimal", ".") not in (".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {given['decimal']!r}.")
    if "label_names" in given:
        given["label_names"] = _label_names(given["label_names"], given.get("encoding"))
    if second := label_file(labels, beside):
        given["label_file"] = second
        columns_there = list(labels[1:]) if isinstance(labels, list | tuple) else []
        labels = columns_there or None
    choice = label_choice(labels, given.get("encoding"))
    found = Options(tuple(choice) if isinstance(choice, list) else choice, **given)
    _require_one_role(source, found)
    return found


def file_options(
    options: Options,
    known: Schema | None,
    reads_labels: bool,
    block: int | None = None,
    is_piped: bool = False,
) -> FileOptions:
    """New rows may lack the training file's labels, or all that the model does not read."""
    inputs = known.names_of(*INPUT_ROLES) if known else []
    may_be_bare = bool(known and len(inputs) == 1 and known.having(Role.TEXT))  # a text on each line
    header: bool | None
    given: tuple[str, ...] = ()  # the names for a file with no header
    delimiter: str | None = None
    if isinstance(options.header, tuple):
        header, given = False, options.header
    elif known and known.header is not None and not options.header:
        header, given, delimiter = False, known.header, known.delimiter
    elif may_be_bare and (options.header is False or (is_piped and options.header is None)):
        header, given, delimiter = False, tuple(inputs), ""
    else:
        header = options.header
    namings = [given] if given else []
    if given and known:
        labels = {*known.names_of(*LABEL_ROLES), *names(known.label_choice)}
        namings.append(tuple(name for name in given if name not in labels))
        namings.append(tuple(name for name in given if name in inputs))
    label_columns = [*options.label_columns, *(known.names_of(Role.TAGS) if known else ())]
    usual = [*TAG_COLUMN_NAMES, folded(label_columns[0])] if len(label_columns) == 1 else TAG_COLUMN_NAMES
    return FileOptions(
        encoding=options.encoding,
        sheet=options.sheet,
        header=header,
        expected=inputs if known else [*options.label_columns, *options.text],
        usual=usual,
        namings=namings,
        may_be_bare=may_be_bare,
        delimiter=delimiter,
        reads_xml=reads_labels and options.labels is None and not options.label_file,
        keeps_empty_rows=not reads_labels,
        block=block,
    )


def label_choice(labels: LabelChoice, encoding: str | None = None) -> int | list[str] | None:
    if labels is None:
        return None
    if isinstance(labels, Integral | int):
        return int(labels)
    if not isinstance(labels, str | os.PathLike):
        if not len(labels):
            raise InputError("`labels` is an empty list; name at least one column.")
        return [str(name) for name in labels]
    path = Path(labels)
    if path.suffix.lower() == ".xml":
        return read_label_names(str(path), _content(path), encoding)
    return [str(labels)]


def _require_one_role(source: str, options: Options) -> None:
    first = dict.fromkeys(options.label_columns, "labels")
    for option in ROLE_OF_OPTION:
        for name in options.columns_given_to(option):
            if first.setdefault(name, option) != option:
                raise InputError(f"{source}: '{name}' is given to both --{first[name]} and --{option}.")


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"--encoding {name}: is unknown; give one such as utf-8, cp1251 or gbk.") from None
    return codecs.lookup(name).name


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: does not exist.")
    return path.read_bytes()


def _label_names(given: Any, encoding: str | None) -> tuple[str, ...]:
    place = "--label-names"
    if isinstance(given, str | os.PathLike):
        place = str(given)
        given = decode(place, _content(Path(given)), encoding).strip().split("\n")
    found = tuple(name.strip() for name in names(given))
    if "" in found or len(set(found)) < len(found):
        raise InputError(f"{place}: the names must differ, and none may be empty.")
    return found
