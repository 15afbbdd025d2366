"""A job: one step, with its settings and its inputs."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelmetric._utils.classes import class_paths
from labelmetric._utils.files import sha256
from labelmetric.pipeline.cost import START_MEGABYTES
from labelmetric.pipeline.digests import digest
from labelmetric.pipeline.locations import stored_output
from labelmetric.pipeline.specs import Spec
from labelmetric.pipeline.steps import call
from labelmetric.settings.method import Method


@dataclass
class Job:
    step: str  # a module of labelmetric.pipeline.steps
    title: str
    spec: Spec
    inputs: dict[str, Any] = field(default_factory=dict)  # other jobs' outputs, or lists of them, by name
    seconds: float = 1.0
    megabytes: float = START_MEGABYTES
    gpu: bool = False
    unkeyed: dict[str, Spec] = field(default_factory=dict)  # further arguments, which change no result
    files: dict[str, str] = field(default_factory=dict)  # the user's in the spec, with their checksums
    code: list[str] = field(default_factory=list)  # the classes and functions that the spec names
    rows: int = 0  # of the largest data set that it needs
    output: str = ""
    digest: str = ""  # of its spec, and of those of all jobs before it

    def needs(self) -> list[str]:
        lists = ([paths] if isinstance(paths, str) else paths for paths in self.inputs.values())
        return [path for paths in lists for path in paths]

    def settings(self) -> dict[str, Any]:
        """The step's arguments other than its files, as plain data."""
        return {name: spec.plain() for name, spec in ({"spec": self.spec} | self.unkeyed).items()}

    def run_here(self) -> None:
        """Without Snakemake, in this process, and with no key."""
        call(self.step, self.inputs | self.settings() | {"output": self.output})


class Jobs(dict[str, Job]):
    """By their outputs, each after those that it needs."""

    def add(self, job: Job, **wildcards: object) -> str:
        """The wildcards place its output in the store, unless it has one elsewhere."""
        job.output = job.output or stored_output(job.step, **wildcards)
        before = [self[path] for path in job.needs()]
        job.digest = digest(job.step, by_content(job), [one.digest for one in before])
        job.rows = max([job.rows, *(one.rows for one in before)])
        self[job.output] = job
        return job.output


def by_content(job: Job) -> str:
    """Its spec with each file's checksum in place of its path. The suffixes stay, as they name its format."""

    def replaced(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(replaced, value))
        if isinstance(value, dict):
            # A data set may be named after its file, and that name is no path.
            return [
                (replaced(key), item if key == "dataset" else replaced(item)) for key, item in value.items()
            ]
        if isinstance(value, str) and value in job.files:
            return job.files[value] + "".join(Path(value).suffixes[-2:])
        return value

    return json.dumps(replaced(job.spec.plain()))


def name_methods(job: Job, methods: Iterable[Method | None], functions: Iterable[str]) -> None:
    """Tell a job of its classes and functions, and of the files that their parameters name."""
    for method in filter(None, methods):
        job.code += [method.class_path, *class_paths([method.params, method.tune])]
        job.files |= _named_files([method.params, method.tune, method.while_tuning])
    job.code = [path for path in dict.fromkeys([*job.code, *functions]) if path]


def _named_files(value: Any) -> dict[str, str]:
    """These count even if compiled code or another program reads them, which no key would notice."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return {path: found for item in items for path, found in _named_files(item).items()}
    return {value: sha256(Path(value))} if isinstance(value, str) and os.path.isfile(value) else {}  # noqa: PTH113
