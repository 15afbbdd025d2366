"""Whether downloads are off, and the error for a pretrained model that cannot be had."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from labelmetric.errors import InputError


def offline_by_environment() -> bool:
    return os.environ.get("LABELMETRIC_OFFLINE", "").lower() not in ("", "0", "false", "no")


@contextmanager
def loading(model: str, offline: bool) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = (
            "downloads are off, and it is neither a folder nor in the cache"
            if offline
            else str(error).splitlines()[0]
        )
        raise InputError(f"The {model} cannot be loaded: {cause}.") from error
