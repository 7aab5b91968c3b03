"""What the served demo does by itself: the jobs that a lead would start, one after the other.

It keeps no record of its own. What is left is read from the project's jobs, so a step that the user has
taken is not taken again, and a model or a map that they delete is not made again.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from filelock import FileLock, Timeout

from consensus.errors import DebrislabError
from db.schema.tables import Job
from db.schema.vocabulary import LIVE_JOB_STATES, JobKind, JobState
from debrislab.demo.project import DEMO_EVENT, is_whole_demo
from debrislab.jobs.control import recent_jobs, start_job
from debrislab.jobs.requests import FetchWeights, MapEvent, Request, Retrain
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_flights, project_models
from debrislab.rounds.training_run import TrainingRun
from debrislab.worker.chores import CHORES, next_chore
from debrislab.worker.state import STARTING, worker_state
from debrislab.worker.watching import worker_is_on
from training.backbones.weights import weights_present

OWN_KINDS = (JobKind.FETCH_WEIGHTS, JobKind.RETRAIN, JobKind.MAP)
JOBS_READ = 1000
POLL_SECONDS = 0.5
FOR_PAINTERS = CHORES[:3]
"""Smart click, the live model and its pre-labels. They would have to wait for a retrain."""
WORKER_PATIENCE_SECONDS = 90.0
"""Someone who labels quickly can keep the worker busy for ever."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DemoState:
    next_job: Request[Any] | None
    """None once nothing is left to do."""
    is_going: bool
    last_job: Job | None

    @property
    def stopped_by(self) -> Job | None:
        job = self.last_job
        if self.is_going or not (job and self.next_job and job.kind is self.next_job.kind):
            return None
        return job if job.state in (JobState.FAILED, JobState.CANCELLED) else None


def demo_state(project: OpenProject) -> DemoState:
    try:
        with _lock(project).acquire(timeout=0):
            is_going = False
    except Timeout:
        is_going = True
    return DemoState(next_job(project), is_going, next(iter(recent_jobs(project, OWN_KINDS)), None))


def next_job(project: OpenProject) -> Request[Any] | None:
    jobs = recent_jobs(project, OWN_KINDS, JOBS_READ)
    flights = [flight for flight in project_flights(project) if flight.event.epsg]
    is_mapped = any(job.kind is JobKind.MAP and (job.facts or {}).get("finished") for job in jobs)
    if is_mapped or not (flights and is_whole_demo(project)):
        return None
    if not weights_present(backbone := project.settings.training.backbone):
        return FetchWeights(backbone=backbone)
    if not any((job.facts or {}).get("trained") for job in jobs):
        return Retrain(resume=TrainingRun(project).can_resume)
    models = [model for model in project_models(project) if not model.live]
    if not (model := max(models, key=lambda one: (one.is_current, one.id), default=None)):
        return None
    flight = min(flights, key=lambda one: (one.event.name != DEMO_EVENT, one.id))
    return MapEvent(flight_id=flight.id, model_id=model.id)


def start_going_on(project: OpenProject, tell: Callable[[Job], None] = lambda job: None) -> None:
    """Returns once `demo_state` shows it. It does nothing if the demo is going on already."""
    lock = _lock(project)

    def run() -> None:
        try:
            go_on(project, tell)
        except DebrislabError as error:
            log.warning("The demo has stopped short of its map. %s", error)
        finally:
            lock.release()

    with suppress(Timeout):
        lock.acquire(timeout=POLL_SECONDS)
        threading.Thread(target=run, daemon=True).start()


def go_on(project: OpenProject, tell: Callable[[Job], None] = lambda job: None) -> None:
    """Until there is a map, or one of its jobs fails or is cancelled. `tell` gets each as it has ended."""
    patience = WORKER_PATIENCE_SECONDS
    while request := next_job(project):
        if job := _running_job(project):  # The user's own, or one that has outlived the last server.
            job_id = job.id
        elif isinstance(request, Retrain) and patience > 0 and _painters_wait(project):
            patience -= POLL_SECONDS
            time.sleep(POLL_SECONDS)
            continue
        else:
            try:
                job_id = start_job(project, request)
            except DebrislabError:
                if _running_job(project):
                    continue
                raise
        job = _await_end(project, job_id)
        if job.kind is request.kind:
            tell(job)
            if job.state is not JobState.DONE:
                return


def _lock(project: OpenProject) -> FileLock:
    return FileLock(project.folder / "jobs" / "demo.lock", thread_local=False)


def _running_job(project: OpenProject) -> Job | None:
    jobs = recent_jobs(project, tuple(JobKind), JOBS_READ)
    return next((job for job in jobs if job.state in LIVE_JOB_STATES), None)


def _await_end(project: OpenProject, job_id: int) -> Job:
    while True:
        job = next(job for job in recent_jobs(project, tuple(JobKind), JOBS_READ) if job.id == job_id)
        if job.state not in LIVE_JOB_STATES:
            return job
        time.sleep(POLL_SECONDS)


def _painters_wait(project: OpenProject) -> bool:
    state = worker_state(project)
    return worker_is_on() and not state.rests(STARTING) and next_chore(project, state) in FOR_PAINTERS
