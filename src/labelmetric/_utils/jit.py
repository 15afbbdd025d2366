"""Compiling hot loops with numba."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import extending


def _compile(function: Callable[..., Any], fastmath: set[str] | bool) -> Callable[..., Any]:
    # numba would cache beside the source, but an install is never written to.
    # Its cache sees one file's edits only, so kernels that call each other share a file.
    config: Any = numba.config
    chosen = config.CACHE_DIR
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    config.CACHE_DIR = chosen or str(user_cache / "labelmetric" / "numba")
    options: dict[str, Any] = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)
    finally:
        config.CACHE_DIR = chosen


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with arithmetic exactly as written."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with leave to reorder sums, so that they run in SIMD lanes."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """For an operation that is written in LLVM's own terms. Kernels call it without its first argument."""
    return extending.intrinsic(function)
