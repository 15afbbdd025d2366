"""`python -m labelmetric.pipeline STEP --name value ...` calls that step's `run` with those arguments."""

import sys

from labelmetric.pipeline._fork_client import run_on_server

if __name__ == "__main__":
    status = run_on_server(sys.argv[1:])
    if status is None:
        from labelmetric.pipeline._running import main

        status = main(*sys.argv[1:])
    sys.exit(status)
