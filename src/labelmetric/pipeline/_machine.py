"""The processor and the BLAS library, either of which can change how a sum is rounded."""

import platform
import re
from functools import cache
from pathlib import Path

import scipy.linalg  # noqa: F401  # loads the BLAS libraries, so that they can be listed
from threadpoolctl import threadpool_info


def _cpu() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.is_file() else None
    return named[1] if named else platform.processor() or platform.machine()


def _blas() -> str:
    libraries = {
        f"{library['internal_api']} {library['version']} {library.get('architecture', '')}".strip()
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }
    return ", ".join(sorted(libraries)) or "unknown"


@cache
def this_machine() -> dict[str, str]:
    return {"cpu": _cpu(), "blas": _blas()}
