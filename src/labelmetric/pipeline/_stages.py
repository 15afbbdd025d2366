"""A long run goes in stages, the small data sets first, and writes a partial report after each."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from labelmetric.pipeline.plan import Plan
from labelmetric.pipeline.specs import DownloadSpec
from labelmetric.report.folders import MANIFEST, publish

WORTH_A_REPORT = 600  # seconds of work that must be left, on one core


class Draft(NamedTuple):
    """The folders in the store that make up one report."""

    report: str
    studies: dict[str, str]
    pending: list[str]  # the data sets that it lacks


class Stages:
    """The config's `partial_reports` gives the numbers of rows at which a new stage begins."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.bounds = plan, sorted(set(plan.config.partial_reports))
        self.of_job = cache(self._of_job)

    def _of_dataset(self, name: str) -> int:
        return sum(self.plan.datasets[name].shape.rows >= bound for bound in self.bounds)

    def _of_job(self, output: str) -> int:
        """That of the largest data set that the job needs."""
        job = self.plan.jobs[output]
        if isinstance(job.spec, DownloadSpec):
            return self._of_dataset(job.spec.dataset)
        needed = job.input_lists().values()
        return max((self.of_job(path) for paths in needed for path in paths), default=0)

    def drafts(self) -> list[Draft]:
        """Plan the partial reports that are worth writing, and return them in their order."""
        plan, found = self.plan, []
        stage_of = {name: self._of_dataset(name) for name in plan.data}
        undone = {output: job.seconds for output, job in plan.jobs.items() if not Path(output).exists()}
        for stage in sorted(set(stage_of.values()))[:-1]:
            later = sum(seconds for output, seconds in undone.items() if self.of_job(output) > stage)
            if later >= WORTH_A_REPORT:
                pending = [name for name in stage_of if stage_of[name] > stage]
                studies = {name: plan.tables(name, pending) for name in plan.study_folders}
                found.append(Draft(plan.report(studies.values(), pending), studies, pending))
        return found


def is_made(folder: str) -> bool:
    return Path(folder, MANIFEST).is_file()


def publish_draft(draft: Draft, plan: Plan, results: Path) -> None:
    """To the usual places, except where the final tables are there or on their way."""
    for name, folder in draft.studies.items():
        if not is_made(plan.study_folders[name]):
            publish(Path(folder), results / name)
    publish(Path(draft.report), results)
