"""Seeds that depend on names, never on the order of a list."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

Seed: TypeAlias = int | np.random.RandomState | None  # scikit-learn's `random_state`


def derive_seed(*parts: int | str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4]) >> 1


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For others' code that draws from NumPy's global generator. The caller's draws go on as before."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)
