"""What a rule's script hands to the worker. This imports little, as every job starts here."""

import json
import os
import socket
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

SERVER_VARIABLE = "LABELMETRIC_SERVER"
ALLOCATION_VARIABLE = "LABELMETRIC_ALLOCATION"  # the SLURM job in which the run began; empty if none
LAST_ATTEMPT = 3  # under the SLURM profile


def is_on_a_node() -> bool:
    """Whether this job was submitted to SLURM. A local run within an allocation submits nothing."""
    return os.environ.get("SLURM_JOB_ID", "") != os.environ.get(ALLOCATION_VARIABLE, "")


class Task(NamedTuple):
    step: str
    title: str
    settings: dict[str, Any]
    digest: str
    files: dict[str, str]  # the user's in the settings, with their checksums
    environment: str  # Snakemake's
    inputs: dict[str, str | list[str]]
    output: str
    log: str
    attempt: int = 1
    threads: int = 1

    @property
    def is_retried(self) -> bool:
        """Whether Snakemake will try it again, with more memory, if it is killed."""
        return is_on_a_node() and self.attempt < LAST_ATTEMPT

    def paths(self, names: Iterable[str]) -> list[str]:
        found = (self.inputs.get(name, []) for name in names)
        return [path for paths in found for path in ([paths] if isinstance(paths, str) else paths)]


class Ending(NamedTuple):
    failures: list[str]
    stops: bool = False  # whether the job fails in Snakemake's eyes too


def done_on_server(task: Task) -> Ending | None:
    """None if the caller must do it."""
    # The server has one thread, the libraries of Snakemake's environment, and no share of a node.
    if task.threads > 1 or sys.prefix != task.environment or is_on_a_node():
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(os.environ.get(SERVER_VARIABLE, "none")):
            return None
        connection.sendall(json.dumps(task).encode() + b"\n")
        answer = connection.makefile("rb").readline()
    return Ending(*json.loads(answer)) if answer else Ending([f"could not {task.title}."], stops=True)
