"""A table of text, and its forms in Markdown, CSV and LaTeX. Every cell stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from labelmetric._utils.escaping import as_csv_text
from labelmetric._utils.files import write_text

LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
    },
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}"},
    **{
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "–": "--",
        "†": r"$\dagger$",
        "≤": r"$\le$",
        "ß": r"\ss{}",
    },
}
LATEX_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0308": '"',
    "\u030a": "r",
    "\u030c": "v",
    "\u0327": "c",
}
# \begin{document} redefines \@nodocument, so the same file compiles alone and under \input.
LATEX_FRAME = r"""\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\labelmetricend{}
\else
  \documentclass{article}
  \usepackage[paperwidth=%dpt,paperheight=%dpt,margin=20pt]{geometry}
  \pagestyle{empty}
  \def\labelmetricend{\end{document}}
  \begin{document}
\fi
\begin{table}[htp]
\centering\small
%s
\end{table}
\labelmetricend
"""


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

    def add_quoted(self, row: list[str]) -> None:
        self.quoted_rows.append(len(self.rows))
        self.rows.append(row)

    def write(self, folder: Path) -> None:
        for suffix, text in (("md", self.markdown()), ("csv", self.csv()), ("tex", self.latex())):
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

    def latex(self) -> str:
        columns = "".join("l" if column < self.text_columns else "r" for column in range(len(self.header)))
        head, *body = (
            " & ".join(row) + r" \\"
            for row in [list(map(as_latex, self.header)), *self._marked(as_latex, r"\textbf{%s}")]
        )
        lines = [
            rf"\textbf{{{as_latex(self.title)}}}\par\medskip",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            head,
            r"\hline",
        ]
        lines += [*body, r"\hline", r"\end{tabular}", rf"\par\medskip {as_latex(self.note)}"]
        width = sum(5.6 * max(map(len, column)) + 12 for column in zip(self.header, *self.rows, strict=True))
        return LATEX_FRAME % (
            min(max(width + 60, 420), 16000),
            min(11 * len(body) + 200, 16000),
            "\n".join(lines),
        )

    def _marked(self, escape: Callable[[str], str], emphasis: str) -> list[list[str]]:
        rows = [list(map(escape, row)) for row in self.rows]
        for row, column in self.bold:
            rows[row][column] = emphasis % rows[row][column]
        return rows


def as_markdown(text: str) -> str:
    text = re.sub(r"([\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def as_latex(text: str) -> str:
    """ASCII that pdflatex takes with no package. A character beyond its fonts is shown by its code point."""

    def spelled(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in LATEX or " " <= character <= "~":
            return LATEX.get(character, character)
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in LATEX_ACCENTS:
            return f"\\{LATEX_ACCENTS[marks[0]]}{{{base}}}"
        return f"(U+{ord(character):04X})"

    return "".join(map(spelled, " ".join(unicodedata.normalize("NFC", text).split())))
