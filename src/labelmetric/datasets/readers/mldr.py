"""R's saved data, with one object of the package mldr. Reading it runs no code from the file."""

import io
import lzma
import warnings
from dataclasses import replace
from typing import Any

from labelmetric.datasets import limits
from labelmetric.datasets.readers.frames import frame_table
from labelmetric.datasets.readers.table import Table
from labelmetric.errors import InputError

FROM_THE_LABELS = (".labelcount", ".SCUMBLE")


def read_mldr(source: str, content: bytes) -> Table:
    try:
        import rdata
    except ImportError:
        raise InputError(f"{source}: R's files need the extra `r`; run pip install rdata.") from None
    try:
        if content.startswith(b"\xfd7zXZ"):  # gzip and bzip2 are unpacked already
            content = lzma.LZMADecompressor().decompress(content, limits.MOST_UNPACKED_BYTES + 1)
            limits.check_unpacked(source, len(content))
        with warnings.catch_warnings(action="ignore"):  # that it has no Python class for mldr
            saved = rdata.conversion.convert(rdata.parser.parse_file(io.BytesIO(content)))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the parser fails in many ways on damaged bytes
        raise InputError(f"{source}: is damaged, or is no R data file ({error}).") from error
    objects = [saved, *saved.values()] if isinstance(saved, dict) else []  # an .rds file has no names
    found = list(filter(_is_mldr, objects))
    if len(found) != 1:
        raise InputError(f"{source}: must hold one mldr object, but holds {len(found)}.")
    frame, positions = found[0]["dataset"], found[0]["labels"]["index"]
    if not positions.between(1, len(frame.columns)).all():
        raise InputError(f"{source}: its labels$index names columns that its table lacks.")
    labels = [str(frame.columns[int(position) - 1]).strip() for position in positions]
    table = frame_table(source, frame.drop(columns=list(FROM_THE_LABELS), errors="ignore"))
    return replace(table, declared_labels=labels)


def _is_mldr(saved: Any) -> bool:
    return (
        isinstance(saved, dict)
        and hasattr(saved.get("dataset"), "columns")
        and "index" in saved.get("labels", ())
    )
