"""Handing a job to the run's fork server. This imports little, so that it starts at once."""

import json
import os
import socket

ADDRESS_VARIABLE = "LABELMETRIC_FORK_SERVER"
STANDARD_STREAMS = [0, 1, 2]


def run_on_server(arguments: list[str]) -> int | None:
    """The job's exit status, or None if it must run in this process."""
    # The server has loaded BLAS with one thread.
    if ADDRESS_VARIABLE not in os.environ or os.environ.get("OMP_NUM_THREADS") != "1":
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS_VARIABLE])
        except OSError:
            return None
        socket.send_fds(connection, [b" "], STANDARD_STREAMS)
        connection.sendall(json.dumps([arguments, os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
        status = connection.recv(1)
        return status[0] if status else 1
