"""Whether downloads are off, and the error for a pretrained model that cannot be had."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from labelmetric.errors import InputError

_from_cache_only = ContextVar("from_cache_only", default=False)


def offline_by_environment() -> bool:
    return os.environ.get("LABELMETRIC_OFFLINE", "").lower() not in ("", "0", "false", "no")


def is_offline() -> bool:
    return _from_cache_only.get() or offline_by_environment()


@contextmanager
def from_cache_only() -> Iterator[None]:
    token = _from_cache_only.set(True)
    try:
        yield
    finally:
        _from_cache_only.reset(token)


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
