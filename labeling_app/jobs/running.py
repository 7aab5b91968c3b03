"""Running a job in this process, with its progress and outcome in the database."""

import traceback
from collections.abc import Callable
from pkgutil import resolve_name

from consensus.errors import DebrislabError
from db.jobs import end_job, get_job
from db.vocabulary import JobKind, JobState
from imagery.progress import Progress, silent
from labeling_app.jobs.context import Cancelled, JobContext
from labeling_app.workflows.job_control import job_lock
from labeling_app.workflows.project import Project

# By name, so that a job loads torch only if it needs it. Each takes the context and the job's
# arguments, and returns its outcome in words.
WORK = {
    JobKind.INGEST: "labeling_app.jobs.ingest:run_ingest",
    JobKind.EXPORT: "labeling_app.jobs.export:run_export",
    JobKind.FETCH_WEIGHTS: "labeling_app.jobs.weights:run_fetch",
    JobKind.RETRAIN: "labeling_app.jobs.retrain:run_retrain",
    JobKind.IMPORT_MODEL: "labeling_app.jobs.model_import:run_import",
    JobKind.PRELABEL: "labeling_app.jobs.prelabel:run_prelabel",
    JobKind.PROMOTE: "labeling_app.jobs.prelabel:run_promotion",
    JobKind.SCORE: "labeling_app.jobs.scoring:run_scoring",
}


def run_job(
    project: Project, job_id: int, show: Progress = silent, echo: Callable[[str], None] = lambda line: None
) -> str:
    """Returns the outcome, or raises what the job failed with."""
    context = JobContext(project, job_id, show, echo)

    def end(state: JobState, outcome: str) -> str:
        with project.store.write() as session:
            end_job(session, job_id, state, outcome)
        return outcome

    with job_lock(project, job_id):
        with project.store.write() as session:
            job = get_job(session, job_id)
            if job.state is not JobState.STARTING:
                raise DebrislabError("The job took too long to start. Start it again.")
            job.state = JobState.RUNNING
        try:
            context.progress("Starting", 0, 0)
            return end(JobState.DONE, resolve_name(WORK[job.kind])(context, **job.arguments))
        except (Cancelled, KeyboardInterrupt):
            raise DebrislabError(end(JobState.CANCELLED, "Cancelled.")) from None
        except (DebrislabError, OSError) as error:
            raise DebrislabError(end(JobState.FAILED, str(error))) from error
        except Exception as error:
            context.log(traceback.format_exc())
            end(JobState.FAILED, f"A fault in debrislab stopped it: {error!r}. The log has the details.")
            raise
