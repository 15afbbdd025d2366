"""A table as LaTeX that compiles alone and under \\input. It uses booktabs and graphicx if loaded."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from typing import Any

LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\`{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "†": r"$\dagger$",
    "•": r"$\bullet$",
    "◦": r"$\circ$",
    "▲": r"$\bigtriangleup$",
    "▼": r"$\bigtriangledown$",
    "≤": r"$\le$",
    "ß": r"\ss{}",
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
  \usepackage[paperwidth=%(width)dpt,paperheight=%(height)dpt,margin=20pt]{geometry}
  \IfFileExists{booktabs.sty}{\usepackage{booktabs}}{}
  \pagestyle{empty}
  \def\labelmetricend{\end{document}}
  \begin{document}
\fi
\begin{%(float)s}[htp]
\centering\small\setlength{\tabcolsep}{4pt}
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\ifdefined\cmidrule\def\grouprule{\cmidrule(lr)}\else\let\grouprule\cline\fi
%(body)s
\end{%(float)s}
\labelmetricend
"""
COLUMN_POINTS, PAGE_POINTS = 240, 500  # of a usual two-column paper
LARGEST_POINTS = 16000  # TeX refuses a length much beyond this
# A table that is wider than the text shrinks to fit.
FITTED = r"""
\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"""


def table_latex(table: Any, study: str, titles: Mapping[str, str | None], aside: str) -> str:
    """`titles` has each method's title, with the LaTeX that its author wrote for it, if any.

    `aside` is a part of the note that a paper would say once, in its text; it becomes a comment.
    """
    with_titles = partial(_with_titles, titles=titles)
    columns = zip(table.short_header(), *table.rows, strict=True)
    width = sum(4.6 * max(map(len, column)) + 8 for column in columns)  # in points, roughly
    alignment = "".join("l" if column < table.text_columns else "r" for column in range(len(table.header)))
    label = re.sub(r"[^A-Za-z0-9_-]", "-", f"{study}-{table.file_name}".lstrip("-"))
    note = table.note.replace(aside, "")
    lines = [
        rf"\caption{{{with_titles(table.title)}}}\label{{tab:{label}}}\smallskip",
        rf"\sbox0{{\begin{{tabular}}{{{alignment}}}",
        *_tabular_lines(table, with_titles, is_wide=width > PAGE_POINTS),
        r"\end{tabular}}" + FITTED,
        rf"\par\smallskip\footnotesize {with_titles(f'{table.legend} {note}')}",
    ]
    if note != table.note:
        lines.append(f"% {as_latex(aside)}")
    return LATEX_FRAME % {
        "width": min(max(1.25 * width + 80, 420), LARGEST_POINTS),
        "height": min(12 * len(table.rows) + 280, LARGEST_POINTS),
        "float": "table*" if width > COLUMN_POINTS else "table",
        "body": "\n".join(lines),
    }


def _tabular_lines(table: Any, with_titles: Callable[[str], str], is_wide: bool) -> list[str]:
    def cell_latex(column: int, cell: str) -> str:
        if column == table.method_column:
            return with_titles(cell)
        return _with_small_deviation(cell) if is_wide and column >= table.text_columns else as_latex(cell)

    names = [with_titles(name) for name in table.short_header()]
    rows = [[cell_latex(column, cell) for column, cell in enumerate(row)] for row in table.rows]
    for at, column in table.bold:
        rows[at][column] = rf"\textbf{{{rows[at][column]}}}"
    for at, column, mark in table.off:
        rows[at][column] = rf"{{\tiny {as_latex(mark)}}}\,{rows[at][column]}"
    for at, column, mark in table.marks:  # it takes no room, so that the digits stay aligned
        rows[at][column] += rf"\rlap{{{as_latex(mark)}}}"
    for cells, column in product([names, *rows], table.added):
        cells[column] = rf"\textit{{{cells[column]}}}"

    lines = [r"\toprule"]
    if table.grouped:
        spans = table.spans()
        lines.append(
            _line(rf"\multicolumn{{{span.size}}}{{c}}{{{with_titles(span.title)}}}" for span in spans)
        )
        lines += [rf"\grouprule{{{first + 1}-{first + size}}}" for title, first, size in spans if title]
    lines += [_line(names), r"\midrule", *map(_line, rows)]
    if table.footers():
        lines.append(r"\midrule")
        lines += [_line(map(with_titles, row)) for row in table.footers()]
    return [*lines, r"\bottomrule"]


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _with_titles(text: str, titles: Mapping[str, str | None]) -> str:
    """As `as_latex`, but a method's title becomes the LaTeX that its author wrote for it."""
    if not any(titles.values()):
        return as_latex(text)
    longest_first = sorted(titles, key=len, reverse=True)
    whole_title = r"(?<!\w)(" + "|".join(map(re.escape, longest_first)) + r")(?!\w)"
    parts = []
    for at, part in enumerate(re.split(whole_title, " ".join(text.split()))):
        is_title = at % 2 == 1  # `split` puts each match between the texts around it
        own_latex = titles[part] if is_title else None
        parts.append(own_latex or _escaped(part))
    return "".join(parts)


def _with_small_deviation(cell: str) -> str:
    """So that a wide table has to shrink less."""
    mean, sign, deviation = cell.partition("±")
    return as_latex(mean) + (rf"{{\scriptsize{as_latex(sign + deviation.strip())}}}" if sign else "")


def as_latex(text: str) -> str:
    """ASCII that pdflatex takes with no package. A character beyond its fonts is shown by its code point."""
    return _escaped(" ".join(text.split()))


def _escaped(text: str) -> str:
    return "".join(map(_spelled, unicodedata.normalize("NFC", text)))


def _spelled(character: str) -> str:
    if character in LATEX or " " <= character <= "~":
        return LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in LATEX_ACCENTS:
        return f"\\{LATEX_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"
