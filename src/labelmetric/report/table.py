"""A table of text, and its forms in Markdown, CSV and LaTeX. Every cell stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelmetric._utils.escaping import as_csv_text
from labelmetric._utils.files import write_text
from labelmetric.report.latex import as_latex as as_latex
from labelmetric.report.latex import table_latex


@dataclass
class Table:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    note: str = ""
    bold: list[tuple[int, int]] = field(default_factory=list)  # (row, column)
    quoted_rows: list[int] = field(default_factory=list)  # those that give a paper's numbers
    text_columns: int = 1  # aligned left; the rest hold numbers
    # For readers only: CSV and Markdown keep to the plain cells.
    marks: list[tuple[int, int, str]] = field(default_factory=list)  # (row, column, significance)
    legend: str = ""  # of the marks
    footer: list[str] = field(default_factory=list)

    def add_quoted(self, row: list[str]) -> None:
        self.quoted_rows.append(len(self.rows))
        self.rows.append(row)

    def write(self, folder: Path, *for_latex: Any) -> None:
        for suffix, text in (
            ("md", self.markdown()),
            ("csv", self.csv()),
            ("tex", self.latex(*for_latex)),
        ):
            write_text(folder / f"{self.name}.{suffix}", text)

    def markdown(self) -> str:
        rule = [":--" if column < self.text_columns else "--:" for column in range(len(self.header))]
        grid = [list(map(as_markdown, self.header)), rule, *self._marked(as_markdown, "**%s**")]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in grid]
        return (
            "\n\n".join(
                filter(None, [f"**{as_markdown(self.title)}**", "\n".join(lines), as_markdown(self.note)])
            )
            + "\n"
        )

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            map(as_csv_text, row) for row in [self.header, *self.rows]
        )
        return text.getvalue()

    def latex(self, study: str = "", titles: Mapping[str, str | None] | None = None, aside: str = "") -> str:
        return table_latex(self, study, titles or {}, aside)

    def _marked(self, escape: Callable[[str], str], emphasis: str) -> list[list[str]]:
        rows = [list(map(escape, row)) for row in self.rows]
        for row, column in self.bold:
            rows[row][column] = emphasis % rows[row][column]
        return rows


def as_markdown(text: str) -> str:
    text = re.sub(r"([\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
