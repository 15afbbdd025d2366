"""DataFrames and Parquet files."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import Cells, as_cell
from labelmetric.datasets.readers.grid import Grid
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError


def frame_grid(source: str, frame: pd.DataFrame, first_row: int = 1) -> Grid:
    """An index that has a name is a column too."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_cells(column) for _, column in frame.items()]
    names = [str(name).strip() for name in frame.columns]
    return Grid(source, names, columns, range(first_row, first_row + len(frame)), "row")


def _cells(column: Any) -> Cells:
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
    return column.to_numpy() if is_numeric else [as_cell(value) for value in column.astype(object)]


def read_parquet(source: str, stream: BinaryIO, request: Request) -> Iterator[Grid]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError(f"{source}: Parquet needs the extra `parquet`; run pip install pyarrow.") from None
    try:
        with stream, parquet.ParquetFile(stream) as file:
            n_rows, first_row = file.metadata.num_rows, 1
            limits.check_shape(source, n_rows, file.metadata.num_columns, stored_dense=not request.block)
            for part in file.iter_batches(request.block) if request.block and n_rows else [file.read()]:
                yield frame_grid(source, part.to_pandas(integer_object_nulls=True), first_row)
                first_row += part.num_rows
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{source}: is damaged, or is no Parquet file ({error}).") from error
