"""The figures' common style."""

import io
import string
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def styled() -> Iterator[None]:
    """Each PDF gets its own subset of the font, and cutting that from the whole takes longer than drawing.

    So the usual characters come from a short copy of the font, and only the others from the whole.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "font.ttf").write_bytes(_short_font())
        short = font_manager.FontEntry(f"{folder}/font.ttf", name=Path(folder).name, size="scalable")
        font_manager.fontManager.ttflist.append(short)
        with mpl.rc_context(STYLE | {"font.family": [short.name, FONT]}):
            yield


@cache
def _short_font() -> bytes:
    options = subset.Options(glyph_names=True, layout_features=["kern"], drop_tables=["FFTM", "MATH"])
    subsetter, file = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(text=USUAL_CHARACTERS)
    with subset.load_font(font_manager.findfont(FONT), options) as font:
        subsetter.subset(font)
        font.save(file)
    return file.getvalue()


def panels(n_rows: int, n_columns: int, width: float, height: float, **shared: Any) -> tuple[Figure, Any]:
    """A grid of axes, each of the given size in inches."""
    figure = Figure(figsize=(max(width * n_columns, 5.5), height * n_rows + 0.5), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, **shared)


def legend_above(figure: Figure, handles: dict[str, Any]) -> None:
    entry_inches = 0.08 * max(map(len, handles)) + 0.5
    most_columns = max(int(figure.get_figwidth() / entry_inches), 1)
    n_columns = min(len(handles), most_columns)
    figure.legend(list(handles.values()), list(handles), loc="outside upper center", ncols=n_columns)
