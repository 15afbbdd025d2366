"""What a run tells its user, as apart from Snakemake's log."""

import os
import sys

# Names an open file descriptor. A caller that hides Snakemake's log sets it, and still gets our messages.
DESCRIPTOR_VARIABLE = "LABELMETRIC_MESSAGES_FD"


def say(*lines: str) -> None:
    if DESCRIPTOR_VARIABLE not in os.environ:
        print(*lines, sep="\n", file=sys.stderr, flush=True)
        return
    with open(int(os.environ[DESCRIPTOR_VARIABLE]), "w", errors="backslashreplace", closefd=False) as stream:
        stream.writelines(f"{line}\n" for line in lines if line)  # an empty one only sets us off from the log
