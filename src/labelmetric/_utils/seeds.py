"""Seeds that depend on names, never on the order of a list."""

import hashlib
import json


def derive_seed(*parts: int | str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4]) >> 1
