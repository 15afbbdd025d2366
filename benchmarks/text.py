"""GoEmotions from its raw files by the command line, and `predict` on ten and a hundred times its test rows.

BENCH_ENCODER adds fits with that sentence encoder.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from benchmarks.common import catalogue_files


def measured(folder: str, *arguments: object) -> str:
    command = [sys.executable, "-m", "labelmetric", *map(str, arguments)]
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, env=os.environ | {"LABELMETRIC_CACHE": folder}
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return f"{usage.ru_utime + usage.ru_stime:.0f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    train, test = (path.resolve() for path in catalogue_files("goemotions"))
    roles = ["--no-header", "text", "labels", "id", "--labels", "labels", "--text", "text", "--id", "id"]
    encoder = os.environ.get("BENCH_ENCODER")
    with tempfile.TemporaryDirectory() as folder:
        macro = ["--optimize", "macro_f1"]
        runs = {"words": [], "words for macro-F1": macro}
        if encoder:  # the second fit finds the embeddings in the cache
            runs |= {
                "encoder for macro-F1": ["--encoder", encoder, *macro],
                "encoder": ["--encoder", encoder],
            }
        for name, options in runs.items():
            fit = measured(folder, "fit", train, *roles, *options, "-o", name)
            evaluate = measured(folder, "evaluate", name, test, "-o", "scores.csv")
            scores = pd.read_csv(Path(folder, "scores.csv"), index_col="measure").value
            found = scores[["average_precision", "micro_f1", "macro_f1"]].round(3).to_dict()
            print(f"GoEmotions, {name}: fit {fit}; evaluate {evaluate}; {found}", flush=True)
        lines = test.read_bytes().splitlines(keepends=True)
        for count in (50_000, 500_000):
            with Path(folder, "new.tsv").open("wb") as stream:
                stream.writelines(islice(cycle(lines), count))
            print(
                f"{count:,} rows: {measured(folder, 'predict', 'words', 'new.tsv', '-o', 'out.csv')}",
                flush=True,
            )
