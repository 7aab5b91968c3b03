"""What a running job reports through."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from consensus.errors import StoreUnavailable
from db.engines.store import Session
from db.jobs import add_facts, get_job
from db.schema.tables import Job
from debrislab.jobs.facts import Facts
from debrislab.jobs.requests import facts_of
from debrislab.project.opening import OpenProject
from imagery.files.disk_space import DiskNearlyFull, require_room
from imagery.progress import Progress

REPORT_SECONDS = 0.5
LONGEST_SILENCE_SECONDS = 20

log = logging.getLogger(__name__)
SomeFacts = TypeVar("SomeFacts", bound=Facts)


class Cancelled(BaseException):
    """Not an `Exception`, so that nothing takes it for one bad file and carries on."""


class OutOfRoom(BaseException):
    """The disk is nearly full, or the database takes nothing. No `Exception`, for the same reason."""


class JobContext:
    def __init__(self, project: OpenProject, job_id: int, show: Progress) -> None:
        self.project, self.job_id = project, job_id
        self.leaves_room = True
        """Whether `progress` stops the job before it takes the space that annotators need."""
        self.unsaved: dict[str, Any] = {}
        """Facts that the database has yet to take, as on a full disk."""
        self._show = show
        self._step, self._report_due = "", 0.0

    def progress(self, step: str, done: int, total: int) -> None:
        self._show(step, done, total)
        if self.leaves_room:
            try:
                require_room(self.project.folder)
            except DiskNearlyFull as error:
                raise OutOfRoom(str(error)) from error
        if step == self._step and time.monotonic() < self._report_due:
            return
        began = time.monotonic()
        with self._row() as job:
            job.step, job.done, job.total = step, done, total
        # A busy server leaves few turns to write. Waiting for them must not become most of the job.
        silence = min(10 * (time.monotonic() - began), LONGEST_SILENCE_SECONDS)
        self._step, self._report_due = step, time.monotonic() + max(silence, REPORT_SECONDS)
        if job.cancel_requested:
            raise Cancelled

    @contextmanager
    def recording(self, kind: type[SomeFacts], session: Session | None = None) -> Iterator[SomeFacts]:
        """Yields the job's facts, to add to. They are written in `session`: the one that makes them true."""
        if session is None:
            with self.project.store.read() as reading:
                job = get_job(reading, self.job_id)
        else:
            job = get_job(session, self.job_id)
        facts = facts_of(job, self.unsaved)
        assert isinstance(facts, kind)
        before = facts.model_dump(mode="json")
        yield facts
        news = {key: value for key, value in facts.model_dump(mode="json").items() if value != before[key]}
        if session is not None:
            add_facts(job, news)
        elif news:
            self.unsaved |= news
            with suppress(OutOfRoom):
                with self._row() as job:
                    add_facts(job, self.unsaved)
                self.unsaved = {}

    def say(self, line: str) -> None:
        log.info(line)
        self.log(line)

    def log(self, line: str) -> None:
        with self._row() as job:
            job.log += f"{line}\n"

    @contextmanager
    def _row(self) -> Iterator[Job]:
        try:
            with self.project.store.write() as session:
                yield get_job(session, self.job_id)
        except StoreUnavailable as error:
            raise OutOfRoom(str(error)) from error
