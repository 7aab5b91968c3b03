"""Running a job in this process, with its progress and outcome in the database."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from consensus.errors import DebrislabError
from db.engines.store import StoreUnavailable
from db.jobs import get_job
from db.schema.tables import Job
from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.context import Cancelled, JobContext, OutOfRoom
from debrislab.jobs.control import as_ended, record_ending
from debrislab.jobs.files import Ending, JobFiles, remove_leftovers
from debrislab.project.opening import OpenProject
from imagery.files.disk_space import explained
from imagery.progress import Progress, silent
from labeling_app.wording.jobs import Outcome, outcome_of

# By name, so that a job loads torch only if it needs it. Each takes the context and the job's arguments.
WORK = {
    JobKind.INGEST: "debrislab.ingest.job:run_ingest",
    JobKind.EXPORT: "debrislab.transfer.export_job:run_export",
    JobKind.FETCH_WEIGHTS: "debrislab.rounds.weights:run_fetch",
    JobKind.RETRAIN: "debrislab.rounds.retrain:run_retrain",
    JobKind.IMPORT_MODEL: "debrislab.rounds.model_import:run_import",
    JobKind.PRELABEL: "debrislab.rounds.prelabel:run_prelabel",
    JobKind.PROMOTE: "debrislab.rounds.prelabel:run_promotion",
    JobKind.SCORE: "debrislab.rounds.scoring:run_scoring",
    JobKind.DELETE_MODELS: "debrislab.rounds.freeing:run_deletion",
    JobKind.COMPACT: "debrislab.rounds.freeing:run_compacting",
    JobKind.IMPORT_LABELS: "debrislab.transfer.import_job:run_label_import",
    JobKind.MAP: "debrislab.maps.events.job:run_event_map",
    JobKind.BACKUP: "debrislab.backup.jobs:run_backup",
    JobKind.CHECK: "debrislab.backup.jobs:run_check",
}
FOR_A_FULL_DISK = (JobKind.CHECK, JobKind.BACKUP, JobKind.DELETE_MODELS, JobKind.COMPACT)
"""They run however full the project's disk is: they write nothing, may write elsewhere, or free space."""


class JobStopped(DebrislabError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(str(outcome))
        self.outcome = outcome


def run_job(
    project: OpenProject,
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


def _begin(project: OpenProject, job_id: int) -> Job:
    with project.store.write() as session:
        job = get_job(session, job_id)
        if job.state is not JobState.STARTING:
            raise DebrislabError("The job took too long to start. Start it again.")
        job.state = JobState.RUNNING
    return job
