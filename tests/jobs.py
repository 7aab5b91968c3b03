"""Jobs by their kind and plain arguments, with their outcomes in the words that a lead reads."""

from debrislab.jobs import control, running
from debrislab.jobs.requests import REQUESTS
from debrislab.rounds import prelabel_chores
from labeling_app.wording.jobs import outcome_of


def add_job(project, kind, arguments):
    return control.add_job(project, REQUESTS[kind](**arguments))


def start_job(project, kind, arguments):
    return control.start_job(project, REQUESTS[kind](**arguments))


def run_job(project, job_id, show=lambda *_: None):
    try:
        return str(outcome_of(running.run_job(project, job_id, show)))
    except (running.JobStopped, running.JobInterrupted) as stopped:
        worded = running.JobStopped(stopped.job)
        worded.outcome = outcome_of(stopped.job)
        worded.reword(str(worded.outcome))
        raise worded from stopped


def work(project):
    """Does the chores that are due, in this process. Returns why each that failed did."""
    from debrislab.worker import state, working

    state.retry_chores(project)
    working.work(project, linger_seconds=0)
    return {chore: failure.reason for chore, failure in state.worker_state(project).failures.items()}


def prelabels_are_missing(project, everything=False):
    return prelabel_chores.queue_is_due(project) or (everything and prelabel_chores.rest_is_due(project))


def run(project, kind, show=lambda *_: None, **arguments):
    return run_job(project, add_job(project, kind, arguments), show)
