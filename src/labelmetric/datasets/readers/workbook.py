"""Excel workbooks, read as the cells show."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, repeat
from typing import Any

from labelmetric.datasets import limits
from labelmetric.datasets.readers.cells import Number, as_cell
from labelmetric.datasets.readers.grid import SAMPLE_ROWS, Grid, grids
from labelmetric.datasets.readers.header import Row, names_all
from labelmetric.datasets.roles import Request
from labelmetric.errors import InputError, excerpt, listing, nearest_name

LITERAL = re.compile(r'"[^"]*"|\\.')  # in a number format


def read_workbook(source: str, content: bytes, request: Request) -> Iterator[Grid]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that openpyxl skips
            book = Workbook(source, content)
            title = book.chosen_sheet(request)
            source += f", sheet {excerpt(title)}" * (len(book.titles) > 1)
            rows = list(book.rows(source, title))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl fail in many ways on damaged bytes
        raise InputError(f"{source}: is damaged, locked or no xlsx workbook ({error}).") from error
    width = max((len(cells) for _, cells in rows), default=0)
    padded = (
        (number, cells + [""] * (width - len(cells)) if cells or width > 1 else []) for number, cells in rows
    )
    return grids(source, padded, request, "row")


class Workbook:
    def __init__(self, source: str, content: bytes) -> None:
        self.source, self.content = source, content
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_unpacked(source, sum(info.file_size for info in archive.infolist()))
            sheets = [archive.read(name) for name in archive.namelist() if "worksheets/" in name]
        # Each of these costs another pass, which most workbooks do not need.
        self.has_formulas, self.has_merges = (
            any(re.search(rb"<(\w+:)?%s[ >]" % tag, sheet) for sheet in sheets)
            for tag in (b"f", b"mergeCell")
        )
        self.values = self._opened(read_only=True, data_only=True)
        self.titles = [sheet.title for sheet in self.values.worksheets]

    def _opened(self, **how: bool) -> Any:
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(self.content), keep_links=False, **how)

    def chosen_sheet(self, request: Request) -> str:
        """The one that is named, or the only visible one with data, or with the expected columns."""
        if (named := request.roles.sheet) is not None:
            if named not in self.titles:
                raise InputError(f"{self.source}: has no sheet '{named}'; {nearest_name(named, self.titles)}")
            return named
        starts = {
            sheet.title: [list(map(_shown, row)) for row in islice(_cells(sheet), SAMPLE_ROWS)]
            for sheet in self.values.worksheets
            if sheet.sheet_state == "visible"
        }
        filled = [title for title, rows in starts.items() if sum(map(any, rows)) > 1]
        fitting = [
            title for title in filled if any(names_all(row, request.expected) for row in starts[title])
        ]
        if len(options := fitting or filled or self.titles[:1]) > 1:
            raise InputError(
                f"{self.source}: has data in the sheets {listing(options)}; choose one with --sheet."
            )
        return str(options[0])

    def rows(self, source: str, title: str) -> Iterator[Row]:
        """Cells that are merged down a column all get its value."""
        formulas = _cells(self._opened(read_only=True)[title]) if self.has_formulas else repeat(())
        merged = self._opened()[title].merged_cells.ranges if self.has_merges else ()
        below = {(row, one.min_col) for one in merged for row in range(one.min_row + 1, one.max_row + 1)}
        above: list[str] = []
        for number, (row, written) in enumerate(zip(_cells(self.values[title]), formulas, strict=False), 1):
            for cell, formula in zip(row, written, strict=False):
                if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise InputError(
                        f"{source}, cell {formula.coordinate}: its formula was never calculated; "
                        "open the workbook in a spreadsheet program and save it."
                    )
            cells = [*map(_shown, row), *[""] * (len(above) - len(row))]
            above = [
                above[at] if (number, at + 1) in below and at < len(above) else cell
                for at, cell in enumerate(cells)
            ]
            while above and not above[-1]:
                above.pop()
            yield number, above


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs declare a wrong size
    yield from sheet.iter_rows()


def _shown(cell: Any) -> str:
    text = as_cell(cell.value)
    if isinstance(text, Number):
        form = LITERAL.sub("", cell.number_format)
        if "%" in form:
            return Number(f"{Decimal(text).scaleb(2):f}%")
        if re.fullmatch("00+", form):  # an id such as 007
            return Number(text.zfill(len(form)))
    return text
