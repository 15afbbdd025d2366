"""Keeping credentials and the user's folders out of all that is made to be shared."""

import hashlib
import re
from pathlib import Path
from typing import Any

URL = re.compile(
    r"(?P<scheme>\b[a-z][\w+.-]*://)(?:[^\s/]*@)?(?P<place>[^\s?#]*)(?:\?(?P<query>[^\s#'\"]*))?", re.I
)
HIDDEN_QUERY = re.compile(r"hidden-[0-9a-f]{12}\W*")
FOLDERS = re.compile(r"(?<![\w.:/)\]~-])~?/(?:[^/\s'\":,]+/)+")  # of a full path within a sentence


def without_credentials(text: str) -> str:
    """A URL loses its user and password. Its query, which may hold a token, gives way to a digest."""

    def public(url: re.Match[str]) -> str:
        query = url["query"]
        if query and not HIDDEN_QUERY.fullmatch(query):
            query = f"hidden-{hashlib.sha256(query.encode()).hexdigest()[:12]}"
        return url["scheme"] + url["place"] + (f"?{query}" if query else "")

    return URL.sub(public, text)


def without_folders(text: str) -> str:
    """A sentence or a log with no credentials, and with only the last name of each full path."""
    text = without_credentials(text).replace("file://", "")
    if len(Path.cwd().parts) > 1:  # what lies in the working folder keeps its path from there
        text = re.sub(rf"(?<![\w.]){re.escape(str(Path.cwd()))}/", "", text)
    return FOLDERS.sub("", text)


def shareable(value: Any) -> Any:
    """Plain data, in which a string that is a full path becomes its last name, and a URL is public."""
    if isinstance(value, dict):
        return {shareable(key): shareable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(shareable, value))
    if isinstance(value, str) and re.match(r"(file://|~)?/[^/]+/", value):
        return Path(value).name
    return without_credentials(value) if isinstance(value, str) else value
