"""What a job keeps beside the database: its lock, its process's output, and room for its outcome."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from db.jobs import live_jobs
from db.schema.vocabulary import JobState
from debrislab.project.opening import OpenProject
from imagery.files.atomic import remove_abandoned

OUTCOME_BYTES = 4096
LEFT_REASON_LETTERS = 1000


class Ending(NamedTuple):
    state: JobState
    reason: str
    facts: dict[str, Any]
    """Those that the database could not take at the time."""


def remove_leftovers(project: OpenProject) -> None:
    """Of processes that were killed."""
    remove_abandoned(project.folder, deep=True)
    reserved = [int(path.stem) for path in project.folder.glob("jobs/*.outcome") if path.stem.isdecimal()]
    with (
        project.store.read() as session
    ):  # Only now, or a job that starts meanwhile would seem to have ended.
        live = {job.id for job in live_jobs(session)}
    for job_id in set(reserved) - live:
        JobFiles(project, job_id).tidy()


class ProcessFiles:
    """The log and lock of a process that works beside the server."""

    def __init__(self, project: OpenProject, name: str) -> None:
        self.folder = project.folder / "jobs"
        self.log = self.folder / f"{name}.log"
        self.lock = FileLock(self.folder / f"{name}.lock")
        """Held by that process. The system frees it however the process ends."""

    @property
    def is_locked(self) -> bool:
        try:
            with self.lock.acquire(timeout=0):
                return False
        except Timeout:
            return True


class JobFiles(ProcessFiles):
    def __init__(self, project: OpenProject, job_id: int) -> None:
        super().__init__(project, str(job_id))
        self._outcome = self.folder / f"{job_id}.outcome"

    def reserve_outcome(self) -> None:
        self._outcome.write_bytes(b" " * OUTCOME_BYTES)

    def leave_ending(self, ending: Ending) -> None:
        """For when the database can't take it. It overwrites what was reserved, which a full disk allows."""
        text = json.dumps(ending._replace(reason=ending.reason[:LEFT_REASON_LETTERS]))
        with suppress(OSError), self._outcome.open("r+b") as file:
            file.write(text.encode()[:OUTCOME_BYTES])

    def left_ending(self) -> Ending | None:
        with suppress(OSError, ValueError):
            state, reason, facts = json.loads(self._outcome.read_bytes())
            return Ending(JobState(state), reason, facts)
        return None

    def tidy(self) -> None:
        """Once the outcome is in the database."""
        with suppress(OSError):
            self._outcome.unlink(missing_ok=True)
            if not self.log.stat().st_size:
                self.log.unlink()
