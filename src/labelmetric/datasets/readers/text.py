"""From bytes to lines of text, whatever the editor that saved them."""

import codecs
import re
import unicodedata
from collections.abc import Iterator

from labelmetric.datasets import limits
from labelmetric.errors import InputError

LINE_END = re.compile(r"\r\n?")
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def is_web_page(start: bytes | str) -> bool:
    text = start[:500] if isinstance(start, str) else start[:500].decode("utf-8", "ignore")
    return bool(
        re.match(
            r"\ufeff?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b",
            text,
            re.I | re.S,
        )
    )


def decode(source: str, content: bytes) -> str:
    """The text, with every line ending as \\n."""
    encodings = [name for mark, name in BYTE_ORDER_MARKS.items() if content.startswith(mark)][:1]
    if not encodings:
        even, odd = content[0:200:2], content[1:200:2]
        if odd.count(0) > len(odd) / 2 > even.count(0):
            encodings = ["utf-16-le"]
        elif even.count(0) > len(even) / 2 > odd.count(0):
            encodings = ["utf-16-be"]
    for encoding in encodings or ["utf-8", "cp1252", "latin-1"]:
        try:
            text = content.decode(encoding)
            break
        except UnicodeDecodeError as error:
            if encodings:
                raise InputError(
                    f"{source}, byte {error.start}: is not valid {encoding}; is it cut off?"
                ) from error
    text = unicodedata.normalize("NFC", LINE_END.sub("\n", text).removesuffix("\x1a"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{source}, line {line}: has a zero byte, so it is damaged or is no text file.")
    if is_web_page(text):
        raise InputError(f"{source}: is an HTML page, not data; download the raw file.")
    if not text or text.isspace():
        raise InputError(f"{source}: is empty.")
    return text


def numbered_lines(source: str, text: str) -> Iterator[tuple[int, str]]:
    start = number = 0
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        number += 1
        if end - start > limits.LONGEST_LINE:
            raise InputError(
                f"{source}, line {number}: is longer than the limit of {limits.LONGEST_LINE:,} characters."
            )
        yield number, text[start:end]
        start = end + 1
