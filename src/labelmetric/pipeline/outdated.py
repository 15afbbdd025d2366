"""Which stored results no longer hold, and why."""

from functools import cache
from pathlib import Path

from labelmetric.errors import InputError
from labelmetric.pipeline.jobs import Job, Jobs
from labelmetric.pipeline.keys import KeyCheck, read_key
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.receipts import changed_files
from labelmetric.pipeline.specs import Limits

ABSENT, UNFINISHED, OTHER_SETTINGS = "it is absent", "it was not finished", "its settings have changed"


class Outdated:
    """The store as it was when first asked. Asking changes nothing."""

    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self._keys = jobs, KeyCheck()
        self.why = cache(self._why)

    def _why(self, output: str) -> str:
        """In words; empty if the result holds."""
        job, key = self.jobs[output], read_key(output)
        if not Path(output).exists():
            return ABSENT
        if not key or not _note_holds(job):
            return UNFINISHED
        if key.digest != job.digest:
            return OTHER_SETTINGS
        if job.step in ("download", "fetch_model") and self._is_needed_again(job):
            return UNFINISHED
        return self._keys.change_since(key)

    def _is_needed_again(self, fetch: Job) -> bool:
        """What was fetched may have gone since. That matters only to a job that is about to read it."""
        readers = [job.output for job in self.jobs.values() if fetch.output in job.needs()]
        if not any(self.why(output) for output in readers if self.jobs[output].step.startswith("prepare")):
            return False
        try:
            return fetch.step == "fetch_model" or bool(changed_files(Path(fetch.output)))
        except InputError:
            return True


def _note_holds(job: Job) -> bool:
    """Of the notes, only that of a skipped fit lasts: for as long as its rule does."""
    note = read_note(Path(job.output)) if job.output.endswith(".npz") else None
    limits = job.unkeyed.get("skip")
    return not note or (
        note.status == "skipped" and isinstance(limits, Limits) and limits.exclude(*note.size)
    )
