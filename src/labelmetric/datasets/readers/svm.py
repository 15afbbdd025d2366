"""LIBSVM's multi-label text, and the XC repository's, which adds a line with the shape."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from labelmetric.datasets import limits
from labelmetric.datasets.readers.rows import SparseRowCollector
from labelmetric.datasets.readers.table import Variables
from labelmetric.errors import InputError, excerpt

SHAPE = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})(?:\s+(\d{1,18}))?\s*")
NUMBER = re.compile(r"\d{1,9}")


class DeclaredShape(NamedTuple):
    n_rows: int
    n_features: int
    n_labels: int  # 0 if the shape line has only two numbers


def read_svm(source: str, lines: Iterable[str]) -> Variables:
    """The matrices X and Y, whose columns keep their numbers; only X if the shape line has two numbers."""
    declared: DeclaredShape | None = None
    features, labels = SparseRowCollector(), SparseRowCollector()
    row_lines: list[int] = []
    blank_lines: list[int] = []  # below the shape line
    for number, line in enumerate(lines, 1):
        body, comment, _ = line.partition("#")
        if not body.strip():
            if declared and not comment:
                blank_lines.append(number)
        elif not row_lines and not declared and (match := SHAPE.fullmatch(body)):
            declared = DeclaredShape(*map(int, match.groups(default="0")))
            _check_limits(f"{source}, line {number}", declared)
        else:
            try:
                _add_row(body, features, labels)
            except ValueError as error:
                raise InputError(f"{source}, line {number}: {error}.") from None
            row_lines.append(number)
            limits.check_shape(source, len(row_lines), 0)

    if declared:
        for number in _lines_of_empty_rows(declared.n_rows, row_lines, blank_lines):
            features.add([], [])
            labels.add([], [])
            row_lines.append(number)
        if len(row_lines) != declared.n_rows:
            raise InputError(
                f"{source}: declares {declared.n_rows} rows but has {len(row_lines)}; is it cut off?"
            )
    shape = declared or DeclaredShape(len(row_lines), _width(features), _width(labels))
    _check_limits(source, shape)

    file_order = sorted(range(len(row_lines)), key=row_lines.__getitem__)
    arrays, first_numbers = {}, {}
    for name, rows, width, what in (
        ("X", features, shape.n_features, "feature"),
        ("Y", labels, shape.n_labels, "label"),
    ):
        matrix = rows.matrix(width, source, row_lines, what)[file_order]
        # Without a shape line, numbering starts at 1 unless a 0 appears.
        first_numbers[name] = 0 if declared or 0 in rows.columns else 1
        arrays[name] = matrix[:, first_numbers[name] :] if width else matrix
    if declared and not declared.n_labels:
        del arrays["Y"]
    return Variables(source, arrays, sorted(row_lines), first_numbers)


def _width(rows: SparseRowCollector) -> int:
    return max(rows.columns, default=-1) + 1


def _check_limits(place: str, shape: DeclaredShape) -> None:
    limits.check_shape(place, shape.n_rows, max(shape.n_features, shape.n_labels))


def _lines_of_empty_rows(n_declared: int, row_lines: list[int], blank_lines: list[int]) -> list[int]:
    """A blank line is a row with no labels and no features, if the declared count needs it."""
    n_needed = n_declared - len(row_lines)
    if not 0 < n_needed <= len(blank_lines):
        return []
    spare = blank_lines[n_needed:]
    are_spare_at_the_end = not spare or spare[0] > max(row_lines, default=0)
    return blank_lines[:n_needed] if are_spare_at_the_end else []


def _add_row(body: str, features: SparseRowCollector, labels: SparseRowCollector) -> None:
    words = body.split()
    n_label_words = next((at for at, word in enumerate(words) if ":" in word), len(words))
    label_words = words[:n_label_words]
    if not all(left.endswith(",") or right.startswith(",") for left, right in pairwise(label_words)):
        raise ValueError(f"expected labels between commas and then index:value, but found {excerpt(body)}")
    relevant = [label for label in ",".join(label_words).split(",") if label]
    if wrong := [word for word in relevant if not NUMBER.fullmatch(word)]:
        raise ValueError(f"the label {excerpt(wrong[0])} is not a whole number from 0 up")
    columns, values = [], []
    for word in words[n_label_words:]:
        index, _, value = word.partition(":")
        try:
            if not NUMBER.fullmatch(index) or "_" in value:
                raise ValueError
            columns.append(int(index))
            values.append(float(value))
        except ValueError:
            raise ValueError(f"{excerpt(word)} is not of the form index:value") from None
    features.add(columns, values)
    distinct = set(map(int, relevant))
    labels.add(distinct, [1.0] * len(distinct))
