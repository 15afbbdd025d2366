"""`load`: from a file in any supported format to a data set."""

import os
import warnings
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

from scipy import sparse

from labelmetric._utils.arrays import Matrix
from labelmetric.datasets.dataset import Dataset, Feature
from labelmetric.datasets.encoding import choose_features, encode
from labelmetric.datasets.formats import read_table
from labelmetric.datasets.labels import checked_labels, checked_targets, label_columns, label_positions
from labelmetric.datasets.readers.mulan_xml import read_label_names
from labelmetric.datasets.readers.table import Column, Table, numbered_columns
from labelmetric.errors import DataNotice, InputError, excerpt

LabelChoice: TypeAlias = int | str | os.PathLike[str] | Sequence[str] | None


def load(path: str | os.PathLike[str], labels: LabelChoice = None, *, regression: bool = False) -> Dataset:
    """Read ARFF, CSV, TSV, XC or LIBSVM text, MATLAB or NPZ, plain or packed.

    Parameters
    ----------
    labels : a Mulan XML file, the label columns' names, the name of one column of tags, or a count
        (positive for the first columns, negative for the last). Needed only if the file does not say.
    regression : take the label columns as real-valued targets.

    Raises `InputError` with the file, the place and the cause. What was dropped or inferred is in
    `.notices`, and is also a `DataNotice` warning.

    Examples
    --------
    >>> _ = Path("pets.csv").write_text("weight,tags\\n4,cat;small\\n30,dog\\n")
    >>> data = load("pets.csv", labels="tags")
    >>> data.label_names, data.Y.tolist()
    (['cat', 'dog', 'small'], [[1, 0, 1], [0, 1, 0]])
    """
    data = read_dataset(Path(path), labels, regression)
    data.name = Path(path).name.partition(".")[0]
    for notice in data.notices:
        warnings.warn(notice, DataNotice, stacklevel=2)
    return data


def read_dataset(
    path: Path,
    labels: LabelChoice = None,
    regression: bool = False,
    features: Sequence[Feature] | None = None,
) -> Dataset:
    """As `load`, without the warnings. Given `features`, it encodes as the file they came from."""
    choice = label_choice(labels)
    table = _read(path, choice, not regression, features)
    positions: list[int] = []
    if table.label_matrix is not None:
        names = table.label_names or [str(label) for label in range(table.label_matrix.shape[1])]
        targets = (checked_targets if regression else checked_labels)(table, table.label_matrix, names)
    else:
        positions = label_positions(table, table.labels if choice is None else choice)
        names = [table.columns[position].name for position in positions]
        targets = _targets(table, positions, names) if regression else label_columns(table, positions)
    features = list(features or choose_features(table, positions))
    if not features or not names:
        raise InputError(f"{table.source}: has no {'labels' if features else 'usable feature'}.")
    return Dataset(encode(table, features), targets, features, names, table.notices)


def read_features(path: Path, features: Sequence[Feature]) -> tuple[Matrix, list[str]]:
    """The given features of a file that need not have labels, and the notices."""
    table = _read(path, None, False, features)
    return encode(table, features), table.notices


def _read(
    path: Path, labels: int | list[str] | None, find_labels: bool, features: Sequence[Feature] | None
) -> Table:
    as_text = [feature.name for feature in features or () if feature.categories]
    table = read_table(path, labels, find_labels, as_text)
    if not table.values.shape[0]:
        raise InputError(f"{table.source}: has no data rows.")
    if (
        features
        and table.lines is not None
        and table.label_matrix is not None
        and sparse.issparse(table.values)
    ):
        _add_absent_columns(table, features)
    return table


def _add_absent_columns(table: Table, features: Sequence[Feature]) -> None:
    """LIBSVM text never mentions a feature that is zero in all its rows."""
    numbered = {column.name for column in numbered_columns(len(features) + 1)}
    absent = sorted(
        {feature.name for feature in features} & numbered - {column.name for column in table.columns}
    )
    table.columns += [Column(name) for name in absent]
    table.values.resize((table.values.shape[0], len(table.columns)))


def _targets(table: Table, positions: list[int], names: list[str]) -> Matrix:
    for column in (table.columns[position] for position in positions):
        if column.fault or column.categories is not None or column.unusable:
            raise InputError(
                column.fault or f"{table.source}: the target {excerpt(column.name)} is not numeric."
            )
    return checked_targets(table, table.values[:, positions], names)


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
    if xml.suffix.lower() != ".xml":
        return [str(labels)]
    if not xml.is_file():
        raise InputError(f"{xml}: does not exist.")
    return read_label_names(str(xml), xml.read_bytes())
