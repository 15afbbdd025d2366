"""DataFrames and Parquet files."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import Cells, Kind, number_array, value_array
from labelmetric.datasets.readers.names import or_unnamed
from labelmetric.datasets.readers.table import FileOptions, Table
from labelmetric.errors import InputError

PART_ROWS = 2**14


def frame_table(source: str, frame: pd.DataFrame, first_row: int = 1) -> Table:
    """An index that has a name is a column too."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    limits.check_shape(source, len(frame), len(frame.columns), stored_dense=True)
    names = [or_unnamed(str(name).strip(), at) for at, name in enumerate(frame.columns)]
    cells = {name: _cells(column) for name, (_, column) in zip(names, frame.items(), strict=True)}
    return Table(source, names, range(first_row, first_row + len(frame)), cells, counted_in="row")


def _cells(column: pd.Series) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return Cells([number_array(column.to_numpy())])
    pieces = (column.iloc[start : start + PART_ROWS] for start in range(0, len(column), PART_ROWS))
    kind = Kind.CATEGORIES if isinstance(column.dtype, pd.CategoricalDtype) else Kind.UNDECLARED
    return Cells([value_array(piece.to_numpy(object).tolist()) for piece in pieces], kind)


def read_parquet(source: str, stream: BinaryIO, options: FileOptions) -> Iterator[Table]:
    try:
        with stream, parquet.ParquetFile(stream) as file:
            n_rows, start = file.metadata.num_rows, 0
            if not options.block:
                limits.check_shape(source, n_rows, file.metadata.num_columns, stored_dense=True)
            indexes = _range_indexes(file)
            parts = file.iter_batches(options.block) if options.block and n_rows else [file.read()]
            for part in parts:
                frame = part.to_pandas(integer_object_nulls=True)
                for index in indexes:
                    if len(index) == n_rows:
                        frame.index = index[start : start + len(frame)]
                yield frame_table(source, frame, start + 1)
                start += part.num_rows
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source}: is damaged, or is no Parquet file ({error}).") from error


def _range_indexes(file: parquet.ParquetFile) -> list[pd.RangeIndex]:
    """pandas keeps an index that is a range in the metadata alone, where a batch loses it."""
    indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    return [
        pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
        for index in indexes
        if isinstance(index, dict)
    ]
