"""Letting a killed run resume with no flags."""

import fcntl
import shutil
import socket
from pathlib import Path
from typing import IO

STATE = Path(".snakemake")


def claim_folder() -> IO[str] | None:
    """Hold the folder until the returned file is closed, and clear what a killed run left in Snakemake's way.

    The system frees our lock when its holder dies, unlike Snakemake's. Its marks on unfinished outputs can go
    too, since each appears whole or not at all. Another host's run is left to Snakemake to refuse.
    """
    STATE.mkdir(exist_ok=True)
    claim = (STATE / "labelmetric.lock").open("a+")
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:  # a run is alive, or the file system has no locks
        claim.close()
        return None
    claim.seek(0)
    host, last_host = socket.gethostname(), claim.read()
    if last_host == host:
        for leftover in ("locks", "incomplete"):
            shutil.rmtree(STATE / leftover, ignore_errors=True)
    if last_host == host or not any(STATE.glob("locks/*")):
        claim.truncate(0)
        claim.write(host)
        claim.flush()
    return claim
