"""What several commands make of their options."""

import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import read_dataset
from labelmetric.errors import InputError


def label_choice(words: list[str] | None) -> Any:
    if not words or len(words) > 1:
        return words
    if re.fullmatch(r"[+-]?\d+", words[0]):
        return int(words[0])
    return [name.strip() for name in words[0].split(",")] if "," in words[0] else words[0]


def read_data(options: Namespace) -> Dataset:
    data = read_dataset(options.file, label_choice(options.labels))
    print_notices(data.notices)
    return data


def print_notices(notices: list[str]) -> None:
    for notice in notices:
        print(f"Notice: {notice}", file=sys.stderr)


def refuse_overwriting(output: Path | None, *inputs: Path) -> None:
    if output and output.is_dir():
        raise InputError(f"{output}: is a folder; name a file to write.")
    if output and output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: is also an input, and would be overwritten; choose another output.")
