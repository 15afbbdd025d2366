"""Work on several threads. There are as many as BLAS may use, so that one setting governs both."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Argument = TypeVar("Argument")
Result = TypeVar("Result")
QUIET_SECONDS = 2  # shorter work shows no progress
_taken_threads = ContextVar("taken_threads", default=0)
_shows_progress = ContextVar("shows_progress", default=False)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _n_threads() -> int:
    return _taken_threads.get() or min((one.num_threads for one in _blas().lib_controllers), default=1)


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def reproducible() -> Iterator[None]:
    """BLAS rounds differently on more threads. Here it has one, and `in_parallel` gets those that it had."""
    with _setting(_taken_threads, _n_threads()), _blas().limit(limits=1):
        yield


@contextmanager
def showing_progress() -> Iterator[None]:
    with _setting(_shows_progress, True):
        yield


def in_parallel(
    work: Callable[[Argument], Result], items: Sequence[Argument], title: str = ""
) -> Iterator[Result]:
    """The result for each item, in their order. Work with a title may show its progress."""
    n_threads = min(_n_threads(), len(items)) if len(items) > 1 else 1
    results = _on_threads(work, items, n_threads) if n_threads > 1 else map(work, items)
    if title and _shows_progress.get():
        return iter(tqdm(results, title, len(items), delay=QUIET_SECONDS, mininterval=1))
    return results


def _on_threads(
    work: Callable[[Argument], Result], items: Sequence[Argument], n_threads: int
) -> Iterator[Result]:
    """Only a few items are ahead of the caller, which bounds the memory."""
    ahead: deque[Future[Result]] = deque()
    with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 2 * n_threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
