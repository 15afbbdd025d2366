"""All that the Snakefile and the rules use: the plan, as functions of wildcards."""

import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from labelmetric.errors import InputError
from labelmetric.pipeline._snakemake import require_tested_version
from labelmetric.pipeline._stages import Stages
from labelmetric.pipeline.digests import PACKAGE
from labelmetric.pipeline.jobs import Job
from labelmetric.pipeline.notes import cause
from labelmetric.pipeline.plan import Plan
from labelmetric.pipeline.supervision import Supervisor, usable_cpus
from labelmetric.settings.config import parse_config, with_defaults, workflow_root
from labelmetric.settings.schema import Config
from labelmetric.settings.studies import resolved, study_datasets, variants

ENVIRONMENT = str(workflow_root() / "envs" / "labelmetric.yaml")
# Priorities. Within a stage the fits and sweeps come last, each with the logarithm of its seconds.
STAGE, BEFORE_FITS = 100, 50
TIME_MARGIN, MEMORY_MARGIN = 4, 1.5  # a cluster kills a job that outgrows its request


@contextmanager
def one_sentence() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"labelmetric: {cause(error)}")


class WiredPlan(Plan):
    """Snakemake reruns a job when its params change, except those that take `input`.

    All of ours do, since the key in a job's output says when it must run, and a file's path is in no key.
    """

    command: list[str]

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.stages = Stages(self)
        self.drafts = self.stages.drafts()

    def targets(self) -> list[str]:
        named = [f"results/{name}/scores.csv" for name in self.study_folders]
        # The fits are named, so that a deleted one comes back.
        fits = [output for output, job in self.jobs.items() if job.step == "fit"]
        return [*named, "results/report.html", *fits, *(draft.report for draft in self.drafts)]

    def study_names(self) -> str:
        return "|".join(map(re.escape, self.config._declared))

    def input(self, name: str) -> Callable[[Any], Any]:
        return lambda wildcards: self._job(wildcards).inputs[name]

    def made(self, wildcards: Any) -> str:
        with one_sentence():
            if wildcards.get("dataset") is None:
                return self.study(wildcards.study)
            return self.pair(wildcards.study, wildcards.dataset, (wildcards.learner, wildcards.classifier))

    def spec(self, wildcards: Any, input: Any) -> str:
        return self._job(wildcards).spec.canonical()

    def unkeyed(self, wildcards: Any, input: Any) -> str:
        return self._job(wildcards).unkeyed.canonical()

    def title(self, wildcards: Any, input: Any) -> str:
        return self._job(wildcards).title.partition(", folds ")[0]

    def program(self, wildcards: Any, input: Any) -> str:
        return shlex.join(self.command)

    def priority(self, wildcards: Any) -> int:
        """Earlier stages come first. Long fits start early, so that no core idles at the end."""
        job = self._job(wildcards)
        later_stages = len(self.stages.bounds) - self.stages.of_job(self._output(wildcards))
        is_fit = job.step in ("fit", "sweep")
        return STAGE * later_stages + (int(math.log2(job.seconds)) if is_fit else BEFORE_FITS)

    def resources(self) -> dict[str, Any]:
        """Memory in MB and minutes from the estimates, doubling with each retry."""

        def mem_mb(wildcards: Any, attempt: int) -> int:
            return int(MEMORY_MARGIN * self._job(wildcards).megabytes) * 2 ** (attempt - 1)

        def runtime(wildcards: Any, attempt: int) -> int:
            minutes = 5 + math.ceil(TIME_MARGIN * self._job(wildcards).seconds / 60)
            return minutes * 2 ** (attempt - 1)

        return {
            "mem_mb": mem_mb,
            "runtime": runtime,
            "gpu": lambda wildcards: int(self._job(wildcards).gpu),
            "cpus_here": lambda wildcards, threads: min(threads, usable_cpus()),
        }

    def _job(self, wildcards: Any) -> Job:
        return self.jobs[self._output(wildcards)]

    def _output(self, wildcards: Any) -> str:
        """By its key. A fit has a job for each batch, and the longest stands for all."""
        mark = f"/{wildcards.method}-{wildcards.key}/" if wildcards.get("method") else wildcards.key
        for _ in self._ever_wider_plans():
            found = [output for output in self.jobs if mark in output]
            if found:
                return max(found, key=lambda output: self.jobs[output].seconds)
        sys.exit(f"labelmetric: no job has the key {wildcards.key}; has the config or the code changed?")

    def _ever_wider_plans(self) -> Iterator[None]:
        """Pause at the plan as it is, and after adding each other study and then its pairs.

        A cluster node is told only its own job, which may serve a file that was asked for by name.
        """
        yield
        for name in self.config._declared:
            with suppress(InputError):
                self.study(name)
                yield
                study = resolved(self.config, name)
                for dataset in study_datasets(study):
                    for pair in variants(self.config, study, dataset):
                        self.pair(name, dataset, pair)
                yield


def start(workflow: Any, config: dict[str, Any]) -> WiredPlan:
    """Check the config and lay out the jobs, or exit with one sentence. It fetches and deletes nothing."""
    require_tested_version()
    is_included = len(workflow.included_stack) > 1
    if is_included:  # another workflow's config has keys of its own
        config = config.get("labelmetric", {key: config[key] for key in config if key in Config.model_fields})
    with one_sentence():
        plan = WiredPlan(parse_config(with_defaults(config, own_file=not is_included)))
    plan.command = [sys.executable, "-m", "labelmetric.pipeline"]
    deployments = {method.name for method in workflow.deployment_settings.deployment_method}
    if "CONDA" in deployments:
        plan.command = ["python", "-P", str(workflow_root() / "workflow" / "launch.py"), str(PACKAGE)]
    os.environ["LABELMETRIC_OFFLINE"] = str(int(plan.config.offline))  # for the jobs that fetch a model
    if workflow.is_main_process:
        Supervisor(workflow, plan, plan.drafts, may_fork=not deployments)
    return plan


def target_name(workflow: Any) -> str:
    """Under `include:` the name `all` belongs to the workflow that includes this one."""
    is_included = len(workflow.included_stack) > 1 and workflow.modifier.namespace is None
    return "labelmetric_all" if is_included else "all"
