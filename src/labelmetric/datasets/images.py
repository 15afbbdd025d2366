"""Image data sets: a folder, and a list of its files with their labels."""

import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from labelmetric._utils.arrays import Floats, Labels, label_matrix
from labelmetric.datasets.readers.formats import read_file
from labelmetric.datasets.readers.matlab import matlab_variables
from labelmetric.datasets.readers.table import Table, Variables
from labelmetric.datasets.schema._infer_labels import MissingLabels
from labelmetric.datasets.schema.labelling import find_labels
from labelmetric.datasets.schema.options import LabelChoice, file_options, label_choice, stated_options
from labelmetric.errors import InputError, excerpt

MOST_PIXELS = 80_000_000
SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp")


class ImageList(NamedTuple):
    files: list[Path]
    Y: Labels
    label_names: list[str]


def read_image(path: Path, size: int) -> Any:
    """Upright, on white where it is transparent, and squeezed to size × size RGB bytes."""
    too_large = f"{path}: has more than the limit of {MOST_PIXELS:,} pixels."
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise InputError(too_large)
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # 16-bit grey would clip to white
                image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return np.asarray(image.convert("RGB").resize((size, size), Image.Resampling.BICUBIC))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: cannot be read as an image ({error}).") from error


def read_image_list(path: Path, folder: Path, labels: LabelChoice) -> ImageList:
    """From a CSV with a column of file names, or scene2000's JSON Lines, whose line i belongs to i.jpg."""
    choice = label_choice(labels)
    if path.suffix == ".json" and isinstance(choice, list):
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        files = [folder / f"{number}.jpg" for number in range(1, len(rows) + 1)]
        return ImageList(files, label_matrix(rows), choice)

    options = stated_options(str(path), choice, path, has_like=False)
    file = read_file(path, file_options(options, None, reads_labels=True))
    table = None if isinstance(file, Variables) else next(file)
    file_column = _column_of_file_names(table) if table else None
    if table is None or file_column is None:
        raise InputError(f"{path}: has no column of image file names, such as beach.jpg.")
    files = _image_files(table, file_column, folder)
    try:
        found = find_labels(table, None, options, None, regression=False, notices=[])
    except MissingLabels:
        if choice is not None:
            raise
        all_others = replace(options, labels=tuple(name for name in table.names if name != file_column))
        found = find_labels(table, None, all_others, None, regression=False, notices=[])
    return ImageList(files, found.labels.values, found.labels.names)


def _column_of_file_names(table: Table) -> str | None:
    for name, cells in table.cells.items():
        if any(word.lower().endswith(SUFFIXES) for word in cells.head()):
            return name
    return None


def _image_files(table: Table, column: str, folder: Path) -> list[Path]:
    files = []
    for row, written in enumerate(table.cells[column].texts()):
        name = written.replace("\\", "/")
        if not (folder / name).is_file() or Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{table.place(row)}: the image {excerpt(name)} is not in {folder}.")
        files.append(folder / name)
    return files


def read_bags(path: Path) -> Floats:
    """The cell array `bags`, as one row of instances a bag."""
    bags = matlab_variables(str(path), path.read_bytes()).get("bags")
    if bags is None or len({bag.shape for bag in bags.ravel()}) != 1:
        raise InputError(f"{path}: needs a cell array `bags` whose bags have one shape.")
    return np.array([bag.ravel() for bag in bags.ravel()], dtype=np.float64)
