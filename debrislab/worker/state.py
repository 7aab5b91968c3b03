"""What the worker is doing and what has failed. It is a file, so that no chore adds a row to the database."""

import time
from contextlib import suppress

from pydantic import BaseModel

from debrislab.jobs.files import ProcessFiles
from debrislab.project.opening import OpenProject
from imagery.files.atomic import write_whole

REST_SECONDS = (2, 30, 300, 3600)
"""After each failure in a row."""
STARTING = "Starting"
"""Stands for a chore, where the process ends between two."""


class Failure(BaseModel):
    reason: str
    times: int
    at: float

    @property
    def retry_at(self) -> float:
        return self.at + REST_SECONDS[min(self.times, len(REST_SECONDS)) - 1]


class WorkerState(BaseModel):
    doing: str = ""
    failures: dict[str, Failure] = {}
    """By chore, until it next succeeds."""

    def rests(self, chore: str) -> bool:
        failure = self.failures.get(chore)
        return failure is not None and failure.at <= time.time() < failure.retry_at

    def fail(self, chore: str, reason: str) -> None:
        times = self.failures[chore].times + 1 if chore in self.failures else 1
        self.failures[chore] = Failure(reason=reason, times=times, at=time.time())


class WorkerFiles(ProcessFiles):
    def __init__(self, project: OpenProject) -> None:
        super().__init__(project, "worker")
        self._state = self.folder / "worker.json"

    def read(self) -> WorkerState:
        try:
            return WorkerState.model_validate_json(self._state.read_bytes())
        except (OSError, ValueError):
            return WorkerState()

    def write(self, state: WorkerState) -> None:
        if state != self.read():
            with suppress(PermissionError):  # Windows, while a page reads it.
                write_whole(self._state, state.model_dump_json().encode())


def worker_state(project: OpenProject) -> WorkerState:
    files = WorkerFiles(project)
    state = files.read()
    return state.model_copy(update={"doing": ""}) if state.doing and not files.is_locked else state


def retry_chores(project: OpenProject) -> None:
    """Now, instead of after their rest."""
    files = WorkerFiles(project)
    files.write(WorkerState(doing=files.read().doing))
