"""A job, and the key in its output's name: a digest of its spec, its inputs and its code."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelmetric._utils.classes import class_paths, locate
from labelmetric.pipeline.cost import START_MEGABYTES
from labelmetric.pipeline.digests import code_digest, digest, user_statements
from labelmetric.pipeline.locations import STORE
from labelmetric.pipeline.specs import Estimator, Spec
from labelmetric.pipeline.steps import call

STEPS = "labelmetric.pipeline.steps"


@dataclass
class Job:
    step: str  # a module of labelmetric.pipeline.steps
    title: str
    spec: Spec
    inputs: dict[str, Any] = field(default_factory=dict)  # paths, or lists of them, by name
    seconds: float = 1.0
    megabytes: float = START_MEGABYTES
    gpu: bool = False
    unkeyed: Spec = field(default_factory=Spec)
    files: dict[str, str] = field(default_factory=dict)  # the user's in the spec, with their checksums
    code: list[str] = field(default_factory=list)  # the classes and functions that the spec names

    def key(self, *also_depends_on: Any) -> str:
        code = None
        if self.inputs:  # a download has none, and counts by what it fetches
            code = [code_digest(STEPS, "call"), code_digest(f"{STEPS}.{self.step}", "run")]
        spec = _by_content(json.loads(self.spec.canonical()), self.files)
        return digest(spec, self.inputs, code, also_depends_on)

    def input_lists(self) -> dict[str, list[str]]:
        return {name: [paths] if isinstance(paths, str) else paths for name, paths in self.inputs.items()}

    def run_here(self, output: Path) -> None:
        """Without Snakemake, in this process."""
        arguments = self.input_lists() | {"spec": [self.spec.canonical()], "output": [str(output)]}
        if self.step == "download":
            arguments["sources"] = [self.unkeyed.canonical()]
        elif self.step == "fit":
            _, first, last = output.stem.split("-")  # as in the rule's folds-{first}-{last}
            arguments |= {"skip": [self.unkeyed.canonical()], "first": [first], "last": [last]}
        call(self.step, arguments)


def _by_content(value: Any, files: dict[str, str]) -> Any:
    """A spec with each file's checksum in place of its path. The suffixes stay, as they name its format."""
    if isinstance(value, list):
        return [_by_content(item, files) for item in value]
    if isinstance(value, dict):
        # A data set may be named after its file, and that name is no path.
        return [
            (_by_content(key, files), item if key == "dataset" else _by_content(item, files))
            for key, item in value.items()
        ]
    if isinstance(value, str) and value in files:
        return files[value] + "".join(Path(value).suffixes[-2:])
    return value


class Jobs(dict[str, Job]):
    """By their outputs."""

    def add(self, name: str, job: Job, *also_depends_on: Any) -> str:
        """`name` is a path in the store, with {} for the key."""
        output = f"{STORE}/{name.format(job.key(*also_depends_on))}"
        self[output] = job
        return output


def code_paths(methods: Iterable[Estimator | None], functions: Iterable[str]) -> list[str]:
    """The classes of these methods, nested ones too, and the functions."""
    paths = []
    for method in filter(None, methods):
        paths += [method.class_path, *class_paths([method.params, method.tune])]
    return [path for path in dict.fromkeys([*paths, *functions]) if path]


def code_of(paths: list[str]) -> list[str]:
    return [code_digest(*locate(path)) for path in paths]


def own_code_digest(paths: list[str]) -> str:
    """Of the user's own files behind these classes and functions, less their comments; empty if none."""
    modules = [locate(path)[0] for path in paths if path]
    files = sorted(code for module in modules for code in user_statements(module))
    return digest(files) if files else ""
