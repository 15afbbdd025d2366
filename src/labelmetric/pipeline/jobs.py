"""A job, and the file beside its output that tells a step what to do."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelmetric.files import write_text

STORE = "results/store"
SOURCES = STORE + "/sources/{name}.json"
PREPARED = STORE + "/prepared/{name}.npz"
FOLDS = STORE + "/folds/{name}.npz"
FITS = STORE + "/fits/{name}.npz"
SWEEPS = STORE + "/sweeps/{name}.npz"
SCORES = STORE + "/scores/{name}.npz"
STAMPS = STORE + "/current/{name}.json"


@dataclass
class Job:
    step: str  # a module of labelmetric.pipeline.steps
    title: str
    args: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    seconds: float = 1.0
    megabytes: int = 300
    gpu: bool = False


def job_file(output: str | Path) -> Path:
    return Path(output).with_suffix(".job")


def write_job(output: str, job: Job) -> None:
    path = job_file(output)
    text = json.dumps({"step": job.step, "title": job.title, "args": job.args}, indent=1)
    if not path.is_file() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
