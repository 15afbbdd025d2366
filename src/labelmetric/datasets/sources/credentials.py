"""A URL's credentials reach the download through the environment, and so are in no command, key or log."""

import json
import os

from labelmetric._utils.privacy import without_credentials

VARIABLE = "LABELMETRIC_PRIVATE_URLS"


def public_url(url: str) -> str:
    """The URL without its credentials, by which `whole_url` finds it again, also in a child process."""
    public = without_credentials(url)
    if public != url:
        os.environ[VARIABLE] = json.dumps(_whole_urls() | {public.rstrip("/"): url.rstrip("/")})
    return public


def whole_url(url: str) -> str:
    """Also of a file below a URL that is known."""
    whole_urls = _whole_urls()
    for public in sorted(whole_urls, key=len, reverse=True):
        if url == public or url.startswith(f"{public}/"):
            return whole_urls[public] + url.removeprefix(public)
    return url


def _whole_urls() -> dict[str, str]:
    return dict(json.loads(os.environ.get(VARIABLE, "{}")))
