"""A process that imports the libraries once, and forks itself for each job of a local run.

Importing them takes longer than most jobs do. A job's command sends its arguments and its standard streams
here, and waits. The job ends when that client does, and the server when Snakemake does.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from labelmetric.pipeline._fork_client import ADDRESS_VARIABLE, STANDARD_STREAMS
from labelmetric.pipeline._running import main

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# glibc then keeps freed arrays for the next ones, where it would fault in new pages.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
PRELOADED_STEPS = ("download", "prepare", "split", "fit", "classify", "publish")


class ForkServer:
    """Its socket lies in a folder that only this user can enter."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="labelmetric-")
        address = str(Path(self.folder.name, "socket"))
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=ALLOCATOR | os.environ | dict.fromkeys(THREAD_VARIABLES, "1"),
            )
        os.environ[ADDRESS_VARIABLE] = address

    def stop(self) -> None:
        del os.environ[ADDRESS_VARIABLE]
        self.process.communicate()
        self.folder.cleanup()


def serve(listener: socket.socket) -> None:
    """Until standard input closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _preload()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                listener.close()
                _run_job(connection)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _preload() -> None:
    for step in PRELOADED_STEPS:
        import_module(f"labelmetric.pipeline.steps.{step}")
    import_module("labelmetric").nearest([[0.0], [1.0]], k=1)  # starts numba
    gc.freeze()  # or each job's collector would copy these pages


def _run_job(connection: socket.socket) -> NoReturn:
    _, streams, _, _ = socket.recv_fds(connection, 1, len(STANDARD_STREAMS))
    for stream, number in zip(streams, STANDARD_STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    arguments, folder, environment = json.loads(connection.makefile("rb").readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    job, client = os.getpid(), os.dup(connection.fileno())

    def end_with_client() -> None:
        with suppress(OSError):
            os.read(client, 1)
            os.kill(job, signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)

    os.register_at_fork(after_in_child=lambda: threading.Thread(target=end_with_client, daemon=True).start())
    try:
        status = main(*arguments)
    except SystemExit as exit:
        if os.getpid() != job:  # the step's own process has finished
            raise
        print(exit.code, file=sys.stderr, flush=True)
        status = 1
    connection.sendall(bytes([status]))
    os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # taking the libraries apart would only delay the end of the run
