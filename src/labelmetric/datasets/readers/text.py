"""From bytes to lines of text, whatever the editor that saved them."""

import io
import re
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO

from charset_normalizer import from_bytes

from labelmetric.datasets import limits
from labelmetric.errors import InputError

NARROW, WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
SAMPLE_BYTES = 2**20


def is_web_page(start: bytes | str) -> bool:
    text = start[:500] if isinstance(start, str) else start[:500].decode("utf-8", "ignore")
    return bool(
        re.match(
            r"\ufeff?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b",
            text,
            re.I | re.S,
        )
    )


def encoding_of(source: str, stream: BinaryIO) -> str:
    """Judged on the first part that is not plain ASCII, so that a long file is never in memory."""
    while (sample := stream.read(SAMPLE_BYTES)) and sample.isascii() and b"\0" not in sample:
        pass
    while sample[-1:] >= b"\x80" and (more := stream.read(4)):  # it must not end within a character
        sample += more
    is_wide = b"\0" in sample
    matches = from_bytes(
        sample, cp_isolation=NARROW + WIDE * is_wide, threshold=100, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(f"{source}: is not in UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    # The library ranks by how much the text is like prose, which a table full of ✓ or € is not.
    return str(min(matches, key=lambda match: is_wide or "utf_8" not in match.could_be_from_charset).encoding)


def read_lines(source: str, stream: BinaryIO, encoding: str) -> Iterator[str]:
    """The lines, without their ends. It closes the stream."""
    encoding, number = "utf_8" if encoding == "ascii" else encoding, 0
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            while line := text.readline(limits.LONGEST_LINE + 1):
                line, number = line.removesuffix("\n"), number + 1
                if len(line) > limits.LONGEST_LINE:
                    raise InputError(
                        f"{source}, line {number}: "
                        f"is longer than the limit of {limits.LONGEST_LINE:,} characters."
                    )
                if "\0" in line:
                    raise InputError(
                        f"{source}, line {number}: has a zero byte, so it is damaged or is no text file."
                    )
                yield unicodedata.normalize("NFC", line.removeprefix("\ufeff").removesuffix("\x1a"))
    except UnicodeError as error:
        raise InputError(
            f"{source}, after line {number}: is not valid {encoding}; is it cut off, or joined from files "
            "of two encodings?"
        ) from error


def require_data(source: str, start: str) -> None:
    if is_web_page(start):
        raise InputError(f"{source}: is an HTML page, not data; download the raw file.")
    if not start.strip():
        raise InputError(f"{source}: is empty.")


def decode(source: str, content: bytes) -> str:
    """The text, with every line ending as \\n."""
    encoding = encoding_of(source, io.BytesIO(content))
    text = "\n".join([*read_lines(source, io.BytesIO(content), encoding), ""])
    require_data(source, text)
    return text
