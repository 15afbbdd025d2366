"""From bytes to lines of text, whatever the editor that saved them."""

import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from charset_normalizer import from_bytes

from labelmetric.datasets import limits
from labelmetric.errors import InputError

WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
SAMPLE_BYTES = 2**20
CHUNK_CHARACTERS = 2**18
WEB_PAGE_START = re.compile(
    r"""
    \ufeff? \s*
    (<\?xml[^>]*> \s*)?  # a declaration
    (<!--.*?--> \s*)?    # a comment
    <(!doctype[ ]html|html|head|body)\b
    """,
    re.I | re.S | re.X,
)


def is_web_page(start: bytes | str) -> bool:
    text = start[:500] if isinstance(start, str) else start[:500].decode("utf-8", "ignore")
    return bool(WEB_PAGE_START.match(text))


def encoding_of(stream: BinaryIO, legacy: str = "cp1252") -> str:
    """UTF-8, UTF-16 or UTF-32 if it is one of those, and else `legacy`."""
    sample = _first_part_beyond_ascii(stream)
    candidates = ["utf_8", *WIDE] if b"\0" in sample else ["utf_8"]
    matches = from_bytes(sample, cp_isolation=candidates, threshold=100, preemptive_behaviour=False)
    found = matches[0].encoding if matches else legacy
    return "utf_8" if found == "ascii" else found


def _first_part_beyond_ascii(stream: BinaryIO) -> bytes:
    """Only that can tell the encoding, so a long file is never in memory. Empty if all is ASCII."""
    sample = stream.read(SAMPLE_BYTES)
    while sample and sample.isascii() and b"\0" not in sample:
        sample = stream.read(SAMPLE_BYTES)
    while not sample[-1:].isascii() and (more := stream.read(4)):  # it must not end within a character
        sample += more
    return sample


def read_chunks(source: str, stream: BinaryIO, encoding: str) -> Iterator[list[str]]:
    """The lines, without their ends, many at a time. It closes the stream."""
    n_read = 0
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            while chunk := text.read(CHUNK_CHARACTERS):
                if not chunk.endswith("\n"):
                    chunk += text.readline(limits.LONGEST_LINE + 1)
                lines = unicodedata.normalize("NFC", chunk).removesuffix("\n").split("\n")
                if "\0" in chunk or len(chunk) > limits.LONGEST_LINE:
                    _refuse_damage(source, lines, n_read + 1)
                if "\ufeff" in chunk or "\x1a" in chunk:  # joined files have these marks in the middle too
                    lines = [line.removeprefix("\ufeff").removesuffix("\x1a") for line in lines]
                n_read += len(lines)
                yield lines
    except UnicodeError as error:
        raise InputError(
            f"{source}, after line {n_read}: is not valid {encoding}; name its encoding with --encoding. "
            "Or is it cut off, or joined from files of two encodings?"
        ) from error


def _refuse_damage(source: str, lines: list[str], first_number: int) -> None:
    for number, line in enumerate(lines, first_number):
        if len(line) > limits.LONGEST_LINE:
            raise InputError(
                f"{source}, line {number}: is longer than the limit of {limits.LONGEST_LINE:,} characters."
            )
        if "\0" in line:
            raise InputError(
                f"{source}, line {number}: has a zero byte, so it is damaged or is no text file."
            )


def require_data(source: str, start: str) -> None:
    if is_web_page(start):
        raise InputError(f"{source}: is an HTML page, not data; download the raw file.")
    if not start.strip():
        raise InputError(f"{source}: is empty.")


def decode(source: str, content: bytes, legacy: str = "cp1252") -> str:
    """The text, with every line ending as \\n."""
    encoding = encoding_of(io.BytesIO(content), legacy)
    text = "\n".join([*chain.from_iterable(read_chunks(source, io.BytesIO(content), encoding)), ""])
    require_data(source, text)
    return text
