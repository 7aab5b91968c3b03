"""Saying how long work ended, when that was not as asked."""

from collections.abc import Iterator
from contextlib import contextmanager

from consensus.errors import DebrislabError
from db.schema.vocabulary import LIVE_JOB_STATES, JobKind
from debrislab import Project
from debrislab.jobs.control import recent_jobs
from debrislab.jobs.running import JobInterrupted, JobStopped
from imagery.progress import Progress
from labeling_app.cli.console import note, say, showing_progress
from labeling_app.wording.jobs import outcome_of


@contextmanager
def reporting_job(project: Project, kind: JobKind) -> Iterator[Progress]:
    """For a call that runs a job of this kind: what it did goes to standard output, however it ends."""
    try:
        with showing_progress() as show:
            yield show
    except (JobStopped, JobInterrupted) as stopped:
        outcome = outcome_of(stopped.job)
        for sentence in outcome.done:
            say(sentence)
        for sentence in outcome.undone:
            note(sentence)
        raise DebrislabError("\n".join(outcome.causes)) from stopped
    ended = next(job for job in recent_jobs(project, [kind], 2) if job.state not in LIVE_JOB_STATES)
    say(str(outcome_of(ended)))


@contextmanager
def if_stopped(left: str) -> Iterator[None]:
    """For long work that is no job: says what Ctrl+C leaves."""
    try:
        yield
    except KeyboardInterrupt:
        note(f"Cancelled. {left}")
        raise
