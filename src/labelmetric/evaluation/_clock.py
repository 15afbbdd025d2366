"""A clock that stands still while numba compiles or loads code, which is no part of a method's time."""

import time

from numba.core import event

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def now() -> float:
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0)
