"""Running a job in this process, with its progress and outcome in the database."""

import traceback
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, cast

from consensus.errors import DebrislabError, Incomplete, StoreUnavailable
from db.jobs import get_job
from db.schema.tables import Job
from db.schema.vocabulary import JobState
from debrislab.jobs.context import Cancelled, JobContext, OutOfRoom
from debrislab.jobs.control import add_job, as_ended, job_by_id, record_ending
from debrislab.jobs.files import Ending, JobFiles, remove_leftovers
from debrislab.jobs.requests import REQUESTS, Request, Result, facts_of
from debrislab.project.opening import OpenProject
from imagery.files.disk_space import explained
from imagery.ingest.waiting import slow_reads_shown
from imagery.progress import Progress, silent


class JobStopped(Incomplete):
    """The job did not do all that it was asked. The message gives the causes, and `result` its facts."""

    def __init__(self, job: Job) -> None:
        facts = facts_of(job)
        super().__init__(
            "\n".join([*facts.problems, *filter(None, [job.outcome])]), getattr(facts, "result", facts)
        )
        self.job = job


class JobInterrupted(KeyboardInterrupt):
    """Still Ctrl+C, so that a script's `except DebrislabError` does not swallow it."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job


def run_here(project: OpenProject, request: Request[Result], progress: Progress = silent) -> Result:
    """In this process, but as a job, so that the app shows it and starts no rival."""
    job = run_job(project, add_job(project, request), progress, request)
    return cast(Result, facts_of(job))


def run_job(
    project: OpenProject, job_id: int, progress: Progress = silent, request: Request[Any] | None = None
) -> Job:
    """Returns the job as it ended. A `request` that is given may hold more than the job's row does."""
    context, files = JobContext(project, job_id, progress), JobFiles(project, job_id)

    def end(state: JobState, reason: str = "") -> Job:
        ending = Ending(state, reason, context.unsaved)
        if not record_ending(project, job_id, ending):
            files.leave_ending(ending)
        try:
            return as_ended(job_by_id(project, job_id), ending)
        except StoreUnavailable as error:
            raise DebrislabError(f"{reason or error} The app will show what the job had done.") from error

    with files.lock:
        try:
            remove_leftovers(project)
            files.reserve_outcome()
            job = _begin(project, job_id)
            request = request or REQUESTS[job.kind].of(job)
            context.leaves_room = request.leaves_room
            context.progress("Starting", 0, 0)
            with slow_reads_shown(context.progress):
                resolve_name(request.work)(context, request)
        except KeyboardInterrupt:
            raise JobInterrupted(end(JobState.CANCELLED, "Cancelled.")) from None
        except Cancelled:
            raise JobStopped(end(JobState.CANCELLED, "Cancelled.")) from None
        except (DebrislabError, OutOfRoom) as error:
            raise JobStopped(end(JobState.FAILED, str(error))) from error
        except OSError as error:
            raise JobStopped(end(JobState.FAILED, explained(error))) from error
        except Exception as error:
            with suppress(OutOfRoom):
                context.log(traceback.format_exc())
            end(JobState.FAILED, f"A fault in debrislab stopped it: {error!r}. The log has the details.")
            raise
        return end(JobState.DONE)


def _begin(project: OpenProject, job_id: int) -> Job:
    with project.store.write() as session:
        job = get_job(session, job_id)
        if job.state is not JobState.STARTING:
            raise DebrislabError("The job took too long to start. Start it again.")
        job.state = JobState.RUNNING
    return job
