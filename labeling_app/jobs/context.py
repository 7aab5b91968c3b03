"""What a running job reports through."""

import time
from collections.abc import Callable

from db.jobs import get_job
from imagery.progress import Progress
from labeling_app.workflows.project import Project

REPORT_SECONDS = 0.5


class Cancelled(BaseException):
    """Not an `Exception`, so that nothing takes it for one bad file and carries on."""


class JobContext:
    def __init__(self, project: Project, job_id: int, show: Progress, echo: Callable[[str], None]) -> None:
        self.project, self.job_id = project, job_id
        self._show, self._echo = show, echo
        self._step, self._reported_at = "", 0.0

    def progress(self, step: str, done: int, total: int) -> None:
        self._show(step, done, total)
        if step == self._step and time.monotonic() - self._reported_at < REPORT_SECONDS:
            return
        with self.project.store.write() as session:
            job = get_job(session, self.job_id)
            job.step, job.done, job.total = step, done, total
        self._step, self._reported_at = step, time.monotonic()
        if job.cancel_requested:
            raise Cancelled

    def say(self, line: str) -> None:
        self._echo(line)
        self.log(line)

    def log(self, line: str) -> None:
        with self.project.store.write() as session:
            get_job(session, self.job_id).log += f"{line}\n"
