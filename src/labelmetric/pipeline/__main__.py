"""`python -m labelmetric.pipeline LOG OUTPUT...` runs the job whose first output is given."""

import json
import logging
import sys
import time
from importlib import import_module
from pathlib import Path

from labelmetric.errors import InputError
from labelmetric.pipeline.jobs import job_file


def main(log_file: str, output: str) -> int:
    logging.raiseExceptions = False  # a full disk is reported once, by the step
    logging.captureWarnings(True)
    log = logging.getLogger("labelmetric")
    log.setLevel(logging.INFO)
    started = time.perf_counter()
    job = json.loads(job_file(output).read_text(encoding="utf-8"))
    try:
        logging.basicConfig(
            filename=log_file, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8"
        )
        log.info(job["title"])
        import_module(f"labelmetric.pipeline.steps.{job['step']}").run(Path(output), **job["args"])
    except Exception as error:
        if logging.root.handlers:
            log.exception("failed")
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.filename}: {error.strerror}."
        elif isinstance(error, InputError):
            cause = str(error)
        else:
            cause = f"{type(error).__name__}: {error} (the traceback is in {log_file})."
        print(f"labelmetric: could not {job['title']}: {cause}", file=sys.stderr)
        return 1
    log.info("finished in %.2f s, with a peak of %d MB", time.perf_counter() - started, _peak_megabytes())
    return 0


def _peak_megabytes() -> int:
    import resource

    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // per_megabyte


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
