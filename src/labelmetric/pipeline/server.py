"""A process that imports the numerical libraries once, and forks itself for each job on this machine.

Importing them takes longer than most jobs do; docs/performance.md has the measurement.
"""

import atexit
import gc
import json
import os
import select
import signal
import socketserver
import subprocess
import sys
import tempfile
from importlib import import_module

from labelmetric.pipeline.reads import watched
from labelmetric.pipeline.task import SERVER_VARIABLE, Task
from labelmetric.pipeline.worker import work

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# glibc then keeps freed arrays for the next ones, where it would fault in new pages.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


def start() -> None:
    """It ends when its standard input closes, and so with this process."""
    folder = tempfile.TemporaryDirectory(prefix="labelmetric-")  # which only this user can enter
    os.environ[SERVER_VARIABLE] = f"{folder.name}/socket"
    environment = ALLOCATOR | os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
    process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, env=environment)
    atexit.register(folder.cleanup)
    atexit.register(process.communicate)


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = sys.maxsize  # Snakemake limits the jobs


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        outcome = work(Task(*json.loads(self.rfile.readline())), caller=self.connection)
        self.wfile.write(json.dumps(outcome).encode() + b"\n")


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        server = _Server(os.environ[SERVER_VARIABLE], _Handler)
    except OSError:  # without a socket, each job starts a process of its own
        return
    with server:
        watched()
        import_module("labelmetric.pipeline.steps.fit")
        import_module("labelmetric").nearest([[0.0], [1.0]], k=1)  # starts numba
        gc.freeze()  # or each job's collector would copy these pages
        while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
            server.handle_request()
            server.collect_children()


if __name__ == "__main__":
    _serve()
    os._exit(0)  # taking the libraries apart would only delay the end of the run
