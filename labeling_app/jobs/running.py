"""Running a job in this process, with its progress and outcome in the database."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from consensus.errors import DebrislabError
from db.jobs import get_job
from db.store import StoreUnavailable
from db.tables import Job
from db.vocabulary import JobKind, JobState
from imagery.disk_space import explained
from imagery.progress import Progress, silent
from labeling_app.jobs.context import Cancelled, JobContext, OutOfRoom
from labeling_app.workflows.job_control import as_ended, record_ending
from labeling_app.workflows.job_files import Ending, JobFiles, remove_leftovers
from labeling_app.workflows.job_wording import Outcome, outcome_of
from labeling_app.workflows.project import Project

# By name, so that a job loads torch only if it needs it. Each takes the context and the job's arguments.
WORK = {
    JobKind.INGEST: "labeling_app.jobs.ingest:run_ingest",
    JobKind.EXPORT: "labeling_app.jobs.export:run_export",
    JobKind.FETCH_WEIGHTS: "labeling_app.jobs.weights:run_fetch",
    JobKind.RETRAIN: "labeling_app.jobs.retrain:run_retrain",
    JobKind.IMPORT_MODEL: "labeling_app.jobs.model_import:run_import",
    JobKind.PRELABEL: "labeling_app.jobs.prelabel:run_prelabel",
    JobKind.PROMOTE: "labeling_app.jobs.prelabel:run_promotion",
    JobKind.SCORE: "labeling_app.jobs.scoring:run_scoring",
    JobKind.DELETE_MODELS: "labeling_app.jobs.freeing:run_deletion",
    JobKind.COMPACT: "labeling_app.jobs.freeing:run_compacting",
    JobKind.IMPORT_LABELS: "labeling_app.jobs.label_import:run_label_import",
    JobKind.MAP: "labeling_app.jobs.event_map:run_event_map",
    JobKind.BACKUP: "labeling_app.jobs.backup:run_backup",
    JobKind.CHECK: "labeling_app.jobs.backup:run_check",
}
FOR_A_FULL_DISK = (JobKind.CHECK, JobKind.BACKUP, JobKind.DELETE_MODELS, JobKind.COMPACT)
"""They run however full the project's disk is: they write nothing, may write elsewhere, or free space."""


class JobStopped(DebrislabError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(str(outcome))
        self.outcome = outcome


def run_job(
    project: Project,
    job_id: int,
    show: Progress = silent,
    echo: Callable[[str], None] = lambda line: None,
    **unrecorded: Any,
) -> str:
    """Returns the outcome in words. Raises `JobStopped` unless the job did all that it was asked.

    `unrecorded` are arguments that are passed on but not stored, such as signed URLs.
    """
    context, files = JobContext(project, job_id, show, echo), JobFiles(project, job_id)

    def end(state: JobState, reason: str = "") -> Outcome:
        ending = Ending(state, reason, context.unsaved)
        if not record_ending(project, job_id, ending):
            files.leave_ending(ending)
        try:
            with project.store.read() as session:
                job = get_job(session, job_id)
        except StoreUnavailable as error:
            raise DebrislabError(f"{reason or error} The app will show what the job had done.") from error
        return outcome_of(as_ended(job, ending))

    with files.lock:
        try:
            remove_leftovers(project)
            files.reserve_outcome()
            job = _begin(project, job_id)
            context.leaves_room = job.kind not in FOR_A_FULL_DISK
            context.progress("Starting", 0, 0)
            resolve_name(WORK[job.kind])(context, **job.arguments, **unrecorded)
        except (Cancelled, KeyboardInterrupt):
            raise JobStopped(end(JobState.CANCELLED, "Cancelled.")) from None
        except (DebrislabError, OutOfRoom) as error:
            raise JobStopped(end(JobState.FAILED, str(error))) from error
        except OSError as error:
            raise JobStopped(end(JobState.FAILED, explained(error))) from error
        except Exception as error:
            with suppress(OutOfRoom):
                context.log(traceback.format_exc())
            reason = f"A fault in debrislab stopped it: {error!r}. The log has the details."
            error.add_note(str(end(JobState.FAILED, reason)))
            raise
        return str(end(JobState.DONE))


def _begin(project: Project, job_id: int) -> Job:
    with project.store.write() as session:
        job = get_job(session, job_id)
        if job.state is not JobState.STARTING:
            raise DebrislabError("The job took too long to start. Start it again.")
        job.state = JobState.RUNNING
    return job
