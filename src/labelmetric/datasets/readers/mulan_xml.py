"""Mulan's XML list of labels."""

import re
from typing import Any
from xml.parsers import expat

from labelmetric.datasets.readers.text import decode
from labelmetric.errors import InputError

DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](iso-8859-[1-9]|windows-125\d)["']""", re.I)


def read_label_names(source: str, content: bytes, encoding: str | None = None) -> list[str]:
    """Every label's name, nested ones included."""
    if not encoding and (declared := DECLARED_ENCODING.match(content)):
        encoding = declared[1].decode()
    names: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")

    def refuse(cause: str) -> None:
        raise InputError(f"{source}, line {parser.CurrentLineNumber}: {cause}.")

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(" ")[2] == "label":
            if "name" not in attributes:
                refuse("a label has no name")
            names.append(attributes["name"])

    def on_entity(*_: Any) -> None:
        refuse("declares an XML entity, which labelmetric does not expand")

    parser.StartElementHandler, parser.EntityDeclHandler = on_element, on_entity
    try:
        parser.Parse(decode(source, content, encoding).lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{source}, line {error.lineno}: is not valid XML ({expat.ErrorString(error.code)})."
        ) from None
    if not names:
        raise InputError(f"{source}: names no <label>.")
    return names
