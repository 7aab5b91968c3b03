"""Freeing the space that old models take."""

from consensus.errors import DebrislabError, Incomplete
from db.models.catalogue import get_model
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Freed
from debrislab.jobs.requests import Compact, DeleteModels
from debrislab.rounds.model_deletion import deletable, plan_deletion
from debrislab.rounds.training_sets import Compactor, sets_with_copies
from debrislab.rounds.unneeded_files import remove_unneeded


def run_deletion(context: JobContext, request: DeleteModels) -> None:
    project = context.project
    plan = plan_deletion(project, request.model_ids)
    for (model_id, flight_id), event in plan.maps.items():
        if (model_id, flight_id) not in request.maps:
            raise DebrislabError(
                f"Model {model_id} has mapped {event} meanwhile. Look again at what would go."
            )
    context.progress("Deleting", 0, 0)
    with project.store.write() as session, context.recording(Freed, session) as facts:
        for model in deletable(session, request.model_ids):
            model.deleted = True
            facts.model_ids.append(model.id)
    remove_unneeded(project)
    with context.recording(Freed) as facts:
        facts.size, facts.finished = plan.size, True


def run_compacting(context: JobContext, request: Compact) -> None:
    project, compactor = context.project, Compactor(context.project, context.progress)
    for model_id, folder in sets_with_copies(project).items():
        try:
            freed = compactor.compact(model_id, folder)
        except DebrislabError as error:
            with context.recording(Freed) as facts:
                facts.problems.append(f"The training set of model {model_id} was left as it is. {error}")
            continue
        with project.store.write() as session, context.recording(Freed, session) as facts:
            get_model(session, model_id).shares_pictures = True
            facts.model_ids.append(model_id)
            facts.size += freed
    remove_unneeded(project)
    with context.recording(Freed) as facts:
        facts.finished = True
    if facts.problems:
        raise Incomplete
