"""Starting, watching and cancelling jobs. `labeling_app.jobs` runs them."""

import subprocess
import sys
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from consensus.errors import DebrislabError
from db import jobs
from db.predictions import tiles_lacking_prelabel
from db.tables import Job
from db.vocabulary import JobKind, JobState
from labeling_app.workflows.project import Project

START_SECONDS = 120
MODEL_JOBS = frozenset(
    {JobKind.RETRAIN, JobKind.PROMOTE, JobKind.SCORE, JobKind.IMPORT_MODEL, JobKind.FETCH_WEIGHTS}
)
DIED = "Its process ended without a result: it was killed, ran out of memory, or the computer stopped."


def job_lock(project: Project, job_id: int) -> BaseFileLock:
    """Held by the job's process. The system frees it however that process ends."""
    return FileLock(project.folder / "jobs" / f"{job_id}.lock")


def add_job(project: Project, kind: JobKind, arguments: dict[str, Any]) -> int:
    fail_dead_jobs(project)
    with project.store.write() as session:
        for job in jobs.live_jobs(session):
            if job.kind is kind or {job.kind, kind} <= MODEL_JOBS:
                raise DebrislabError(f"A job is running already ({job.kind}). Wait for it, or cancel it.")
        return jobs.add_job(session, kind, arguments).id


def start_job(project: Project, kind: JobKind, arguments: dict[str, Any]) -> int:
    """Runs it in a process of its own, which outlives the server."""
    job_id = add_job(project, kind, arguments)
    log_path = project.folder / "jobs" / f"{job_id}.log"
    log_path.parent.mkdir(exist_ok=True)
    with log_path.open("wb") as log:
        process = subprocess.Popen(
            # -P: a folder called "db" or "training" where the server was started must not be imported.
            [sys.executable, "-P", "-m", "labeling_app.jobs", str(project.folder), str(job_id)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

    def await_exit() -> None:
        process.wait()
        with project.store.write() as session:
            jobs.end_job(session, job_id, JobState.FAILED, f"{DIED} See jobs/{log_path.name}.")

    threading.Thread(target=await_exit, daemon=True).start()
    return job_id


def prelabels_are_missing(project: Project) -> bool:
    with project.store.read() as session:
        return bool(tiles_lacking_prelabel(session))


def request_prelabels(project: Project) -> None:
    """For tiles that have just joined the round. A job that is at it already will take them too."""
    if prelabels_are_missing(project) and JobKind.RETRAIN not in running_kinds(project):
        with suppress(DebrislabError):
            start_job(project, JobKind.PRELABEL, {})


def cancel_job(project: Project, job_id: int) -> None:
    with project.store.write() as session:
        jobs.get_job(session, job_id).cancel_requested = True


def recent_jobs(project: Project, kinds: Collection[JobKind], count: int = 1) -> Sequence[Job]:
    fail_dead_jobs(project)
    with project.store.read() as session:
        return jobs.latest_jobs(session, kinds, count)


def fail_dead_jobs(project: Project) -> None:
    with project.store.read() as session:
        dead = [job.id for job in jobs.live_jobs(session) if _is_dead(project, job)]
    for job_id in dead:
        with project.store.write() as session:
            jobs.end_job(session, job_id, JobState.FAILED, DIED)


def _is_dead(project: Project, job: Job) -> bool:
    if job.state is JobState.STARTING:
        return time.time() - job.created_at > START_SECONDS
    try:
        with job_lock(project, job.id).acquire(timeout=0):
            return True
    except Timeout:
        return False


def running_kinds(project: Project) -> set[JobKind]:
    fail_dead_jobs(project)
    with project.store.read() as session:
        return {job.kind for job in jobs.live_jobs(session)}
