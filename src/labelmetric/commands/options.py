"""What several commands make of their options."""

import csv
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from labelmetric._utils.escaping import from_csv_text
from labelmetric._utils.files import require_replaceable
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import read_dataset
from labelmetric.datasets.schema.options import COLUMN_LISTS, OPTIONS
from labelmetric.errors import InputError


def label_choice(words: list[str] | None) -> Any:
    if not words or len(words) > 1:
        return words
    if re.fullmatch(r"[+-]?\d+", words[0]):
        return int(words[0])
    return _split_at_commas(words[0]) if "," in words[0] else words[0]


def _split_at_commas(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _header(options: Namespace) -> bool | list[str] | None:
    """Whether the file has one, or the names in its place; None if neither option was given."""
    if options.header:
        return True
    if options.no_header is None:
        return None
    return options.no_header or False


def load_options(options: Namespace) -> dict[str, Any]:
    """The arguments of `load` that were given, which are also a data set's keys in the config."""
    found: dict[str, Any] = {key: getattr(options, key, None) for key in OPTIONS}
    for key in COLUMN_LISTS:
        if found[key] and len(found[key]) == 1:
            found[key] = _split_at_commas(found[key][0])
    if found["separator"]:
        found["separator"] = [mark.replace("\\t", "\t").replace("\\n", "\n") for mark in found["separator"]]
    found["header"] = _header(options)
    return {key: value for key, value in found.items() if value is not None}


def read_data(options: Namespace, like: Any = None) -> Dataset:
    data = read_dataset(options.file, label_choice(options.labels), like=like, **load_options(options))
    print_notices(data.notices)
    return data


def print_notices(notices: list[str]) -> None:
    for notice in notices:
        print(f"Notice: {notice}", file=sys.stderr)


def require_room_for_table(options: Namespace, is_our_header: Callable[[list[str]], bool], what: str) -> None:
    """The output may replace an earlier one of the same command, unless that is also the input."""
    output: Path | None = options.output
    if output is None:
        return

    def is_ours(path: Path) -> bool:
        with path.open(encoding="utf-8", newline="") as stream, suppress(csv.Error, UnicodeError):
            return is_our_header(list(map(from_csv_text, next(csv.reader(stream)))))
        return False

    # Unlike `Path.exists`, this takes a column's name that is too long for a path.
    inputs = filter(os.path.exists, [options.file, *(getattr(options, "labels", None) or [])[:1]])
    if output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"{output}: is also an input, and would be overwritten; choose another output.")
    require_replaceable(output, is_ours, what)
