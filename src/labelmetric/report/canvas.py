"""The figures' common style."""

import atexit
import string
import tempfile
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure

from labelmetric._utils.files import atomic

FONT = "DejaVu Sans"
USUAL_CHARACTERS = string.printable + "−–±×Δ↑↓αθ"
STYLE: Any = {
    "axes.titley": 1.0,  # finding room above the axes would lay them out once more
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a user's name stays a $
    "pdf.fonttype": 42,
}


@dataclass
class Picture:
    name: str
    caption: str
    figure: Figure

    def write(self, folder: Path) -> None:
        with atomic(folder / f"{self.name}.png") as scratch:
            self.figure.savefig(scratch, format="png", dpi=130)
        self.figure.set_layout_engine("none")  # it is laid out already
        with atomic(folder / f"{self.name}.pdf") as scratch:
            self.figure.savefig(scratch, format="pdf", metadata={"CreationDate": None})


def styled() -> AbstractContextManager[None]:
    return mpl.rc_context(STYLE | {"font.family": [_short_font(), FONT]})


@cache
def _short_font() -> str:
    """The name of a copy of our font with only the usual characters. Others fall back to the whole font.

    Each PDF gets its own subset of the font, and cutting that from the whole takes longer than drawing does.
    """
    options = subset.Options(glyph_names=True, layout_features=["kern"], drop_tables=["FFTM", "MATH"])
    font, subsetter = subset.load_font(font_manager.findfont(FONT), options), subset.Subsetter(options)
    subsetter.populate(text=USUAL_CHARACTERS)
    subsetter.subset(font)
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    font.save(file := f"{folder.name}/font.ttf")
    entry = font_manager.FontEntry(file, name=f"{FONT} Short", size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return entry.name


def panels(n_rows: int, n_columns: int, width: float, height: float, **shared: Any) -> tuple[Figure, Any]:
    """A grid of axes, each of the given size in inches."""
    figure = Figure(figsize=(max(width * n_columns, 5.5), height * n_rows + 0.5), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, **shared)


def legend_above(figure: Figure, handles: dict[str, Any]) -> None:
    entry_inches = 0.08 * max(map(len, handles)) + 0.5
    most_columns = max(int(figure.get_figwidth() / entry_inches), 1)
    n_columns = min(len(handles), most_columns)
    figure.legend(list(handles.values()), list(handles), loc="outside upper center", ncols=n_columns)
