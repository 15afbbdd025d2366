"""While Snakemake runs: say how much of the work is done, and publish each partial report."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from labelmetric.errors import InputError
from labelmetric.pipeline._messages import say
from labelmetric.pipeline._stages import Draft, is_made, publish_draft
from labelmetric.pipeline.cost import duration
from labelmetric.pipeline.notes import cause
from labelmetric.pipeline.plan import Plan

LOOK_EVERY, SAY_EVERY = 1.0, 10.0  # seconds
ENOUGH_TO_GUESS = 0.05  # of the work


def progress_line(share: float, elapsed: float) -> str:
    """The time left follows from the pace so far, so it allows for this machine and its cores."""
    line = f"labelmetric: {int(100 * share)}% of the work is done after {duration(elapsed)}"
    if share < ENOUGH_TO_GUESS:
        return f"{line}."
    return f"{line}; about {duration(elapsed * (1 - share) / share)} to go."


class Watcher(threading.Thread):
    """`share_done` weighs each job by its estimated time."""

    def __init__(self, plan: Plan, drafts: list[Draft], share_done: Callable[[], float]) -> None:
        super().__init__(daemon=True)
        self.plan, self.drafts, self.share_done = plan, drafts, share_done
        self.began, self.is_over = time.monotonic(), threading.Event()

    def run(self) -> None:
        said_at, said_share = self.began, 0.0
        while not self.is_over.wait(LOOK_EVERY):
            self._publish_newest_draft()
            now, share = time.monotonic(), self.share_done()
            if now - said_at >= SAY_EVERY and said_share + 0.01 <= share < 1:
                say(progress_line(share, now - self.began))
                said_at, said_share = now, share

    def stop(self) -> None:
        self.is_over.set()
        self.join()
        self._publish_newest_draft()

    def _publish_newest_draft(self) -> None:
        made = [at for at, draft in enumerate(self.drafts) if is_made(draft.report)]
        if not made or is_made(self.plan.report_folder):
            return
        draft, self.drafts = self.drafts[made[-1]], self.drafts[made[-1] + 1 :]
        try:
            publish_draft(draft, self.plan, Path("results"))
        except (InputError, OSError) as error:
            say(f"labelmetric: could not write the partial report: {cause(error)}")
        else:
            say(
                f"labelmetric: after {duration(time.monotonic() - self.began)}, results/report.html is a "
                f"partial report, without {', '.join(draft.pending)}. You may stop here and go on later."
            )
