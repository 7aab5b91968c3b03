"""The record of long work: its progress, log and outcome."""

import time
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from consensus.errors import NotFound
from db.column_types import ID_LIMIT
from db.schema.tables import Flight, Job
from db.schema.vocabulary import LIVE_JOB_STATES, JobKind, JobState


def add_job(session: Session, kind: JobKind, arguments: dict[str, Any], process: str) -> Job:
    flight = session.get(Flight, arguments["flight_id"]) if "flight_id" in arguments else None
    facts = {"event": flight.title} if flight else {}
    job = Job(kind=kind, arguments=arguments, facts=facts, state=JobState.STARTING, process=process)
    session.add(job)
    session.flush()
    return job


def get_job(session: Session, job_id: int) -> Job:
    job = session.get(Job, job_id) if 0 < job_id < ID_LIMIT else None
    if job is None:
        raise NotFound(f"This project has no job {job_id}.")
    return job


def live_jobs(session: Session) -> Sequence[Job]:
    return session.scalars(select(Job).where(Job.state.in_(LIVE_JOB_STATES)).order_by(Job.id)).all()


def latest_jobs(session: Session, kinds: Collection[JobKind], count: int) -> Sequence[Job]:
    return session.scalars(select(Job).where(Job.kind.in_(kinds)).order_by(Job.id.desc()).limit(count)).all()


def stopped_job_ids(session: Session) -> set[int]:
    return set(session.scalars(select(Job.id).where(Job.state.in_([JobState.FAILED, JobState.CANCELLED]))))


def models_in_use(session: Session) -> set[int]:
    """By the jobs that are running, but for a deletion."""
    used = set()
    for job in live_jobs(session):
        if job.kind is not JobKind.DELETE_MODELS:
            used |= {job.arguments.get("model_id"), *job.arguments.get("model_ids", ())}
            used.add((job.facts or {}).get("prelabel_model"))
    return {model_id for model_id in used if model_id}


def add_facts(job: Job, facts: dict[str, Any]) -> None:
    if facts:
        job.facts = (job.facts or {}) | facts


def end_job(session: Session, job_id: int, state: JobState, reason: str, **facts: Any) -> None:
    """The first ending stands."""
    job = get_job(session, job_id)
    if job.state in LIVE_JOB_STATES:
        job.state, job.outcome, job.ended_at = state, reason, time.time()
        add_facts(job, facts)
