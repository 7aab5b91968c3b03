"""Starting, watching and cancelling jobs. `running` runs them."""

import threading
import time
from collections.abc import Collection, Sequence
from typing import Any

from consensus.errors import DebrislabError, StoreUnavailable
from db import jobs
from db.schema.tables import Job
from db.schema.vocabulary import LIVE_JOB_STATES, JobKind, JobState
from debrislab.jobs.files import Ending, JobFiles
from debrislab.jobs.processes import start_module
from debrislab.jobs.requests import Request
from debrislab.project.opening import OpenProject
from imagery.files.atomic import remove_abandoned
from imagery.files.process_marks import has_ended, process_mark

START_SECONDS = 120
MODEL_JOBS = frozenset(
    {
        JobKind.RETRAIN,
        JobKind.PROMOTE,
        JobKind.SCORE,
        JobKind.IMPORT_MODEL,
        JobKind.DELETE_MODELS,
        JobKind.COMPACT,
    }
)
"""One at a time."""
BESIDE_A_MEND = frozenset({JobKind.FETCH_WEIGHTS, JobKind.BACKUP, JobKind.CHECK})
"""Any other would be wrong if tiles went, or changed their split, while it ran."""
DIED = (
    "Its process ended without a result: it was killed, ran out of memory or disk, or the computer stopped."
)


def add_job(project: OpenProject, request: Request[Any]) -> int:
    kind = request.kind
    fail_dead_jobs(project)
    with project.store.write() as session:
        for job in jobs.live_jobs(session):
            both = {job.kind, kind}
            if job.kind is kind or both <= MODEL_JOBS or (JobKind.MEND in both and not both & BESIDE_A_MEND):
                raise DebrislabError(f"A job is running already ({job.kind}). Wait for it, or cancel it.")
        return jobs.add_job(session, kind, request.model_dump(mode="json"), process_mark()).id


def start_job(project: OpenProject, request: Request[Any]) -> int:
    """Runs it in a process of its own, which outlives the server."""
    job_id = add_job(project, request)
    files = JobFiles(project, job_id)
    try:
        process = start_module("debrislab.jobs", project.folder, job_id, log=files.log)
    except OSError as error:
        reason = f"The job could not be started: {error}"
        record_ending(project, job_id, Ending(JobState.FAILED, reason, {}))
        raise DebrislabError(reason) from error

    def await_exit() -> None:
        if process.wait():
            remove_abandoned(project.folder, deep=True)
        fail_dead_jobs(project)

    threading.Thread(target=await_exit, daemon=True).start()
    with project.store.write() as session:
        jobs.get_job(session, job_id).process = process_mark(process.pid)
    return job_id


def record_ending(project: OpenProject, job_id: int, ending: Ending) -> bool:
    """False if the database can't be written just now."""
    try:
        with project.store.write() as session:
            jobs.end_job(session, job_id, ending.state, ending.reason, **ending.facts)
    except StoreUnavailable:
        return False
    JobFiles(project, job_id).tidy()
    return True


def cancel_job(project: OpenProject, job_id: int) -> None:
    with project.store.write() as session:
        jobs.get_job(session, job_id).cancel_requested = True


def job_by_id(project: OpenProject, job_id: int) -> Job:
    with project.store.read() as session:
        return jobs.get_job(session, job_id)


def recent_jobs(project: OpenProject, kinds: Collection[JobKind], count: int = 1) -> Sequence[Job]:
    unrecorded = fail_dead_jobs(project)
    with project.store.read() as session:
        latest = jobs.latest_jobs(session, kinds, count)
    for job in latest:
        if job.state in LIVE_JOB_STATES and job.id in unrecorded:
            as_ended(job, unrecorded[job.id])
    return latest


def as_ended(job: Job, ending: Ending) -> Job:
    """`job` as the database will have it. It must be in no session."""
    job.state, job.outcome = ending.state, ending.reason
    jobs.add_facts(job, ending.facts)
    return job


def running_kinds(project: OpenProject) -> set[JobKind]:
    unrecorded = fail_dead_jobs(project)
    with project.store.read() as session:
        return {job.kind for job in jobs.live_jobs(session) if job.id not in unrecorded}


def require_no_ingest(project: OpenProject) -> None:
    """Nor a mend: both go by the names, dates and files that they began with."""
    if running := running_kinds(project) & {JobKind.INGEST, JobKind.MEND}:
        raise DebrislabError(f"A job is running ({running.pop()}). Wait for it, or cancel it.")


def fail_dead_jobs(project: OpenProject) -> dict[int, Ending]:
    """Returns the endings that can't be recorded yet, as on a full disk, by job id."""
    with project.store.read() as session:
        dead = [job.id for job in jobs.live_jobs(session) if _is_dead(project, job)]
    ends = {job_id: _end_of(JobFiles(project, job_id)) for job_id in dead}
    return {job_id: end for job_id, end in ends.items() if not record_ending(project, job_id, end)}


def _is_dead(project: OpenProject, job: Job) -> bool:
    may_yet_start = not has_ended(job.process) and time.time() - job.created_at < START_SECONDS
    return not (job.state is JobState.STARTING and may_yet_start) and not JobFiles(project, job.id).is_locked


def _end_of(files: JobFiles) -> Ending:
    where = f" See jobs/{files.log.name}." if files.log.exists() and files.log.stat().st_size else ""
    return files.left_ending() or Ending(JobState.FAILED, DIED + where, {})
