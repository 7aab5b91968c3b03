"""A mend that touches tiles, as a job: nothing may cut, train on or map them meanwhile."""

from consensus.errors import Incomplete
from db.history.sweeps import catch_up
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Mended
from debrislab.jobs.requests import Mend
from debrislab.mending.flights import change_flight
from debrislab.mending.plans import Removal, SplitChange
from debrislab.mending.recording import Author
from debrislab.mending.removing import remove
from debrislab.mending.splitting import change_split


def run_mend(context: JobContext, request: Mend) -> None:
    project, plan, author, steps = context.project, request.plan, Author(request.lead_id, request.undoes), []
    catch_up(project.store)
    if isinstance(plan, Removal):
        remove(context, plan, author)
    elif isinstance(plan, SplitChange):
        steps = change_split(project, plan, author)
    else:
        steps = [change_flight(project, plan, author, context.progress)]
    with context.recording(Mended) as facts:
        facts.steps += [step.id for step in steps]
        facts.finished = True
    if facts.problems:
        raise Incomplete
