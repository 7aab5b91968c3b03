"""What deleting some models would take with it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from consensus.errors import DebrislabError
from db.engines.store import Session
from db.jobs import models_in_use
from db.models.catalogue import get_model
from db.schema.tables import Model
from debrislab.jobs.control import fail_dead_jobs
from debrislab.jobs.requests import DeleteModels
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_flights
from debrislab.rounds.model_files import bytes_in
from debrislab.rounds.unneeded_files import folders_of, map_folders, unlinked_pictures


@dataclass(frozen=True)
class Deletion:
    models: Sequence[Model]
    maps: dict[tuple[int, int], str]
    """The flight's title, by the ids of model and flight."""
    size: int

    @property
    def request(self) -> DeleteModels:
        return DeleteModels(model_ids=[model.id for model in self.models], maps=list(self.maps))


def plan_deletion(project: OpenProject, model_ids: Collection[int]) -> Deletion:
    fail_dead_jobs(project)
    with project.store.read() as session:
        models = deletable(session, model_ids)
    titles, folders = {one.id: one.title for one in project_flights(project)}, folders_of(project, models)
    maps = {(model.id, key): titles[key] for model in models for key in map_folders(project, model.id)}
    return Deletion(models, maps, sum(map(bytes_in, [*folders, *unlinked_pictures(project, folders)])))


def deletable(session: Session, model_ids: Collection[int]) -> list[Model]:
    """Refuses all if one is not."""
    models, in_use = (
        [get_model(session, model_id) for model_id in sorted(set(model_ids))],
        models_in_use(session),
    )
    for model in models:
        if model.is_current:
            raise DebrislabError(f"Model {model.id} pre-labels now. To delete it, promote another first.")
        if model.live:
            raise DebrislabError(
                f"Model {model.id} is the live model, which goes by itself when the next is fitted. To have "
                "none, switch it off under Models."
            )
        if model.id in in_use:
            raise DebrislabError(f"A job is using model {model.id}. Wait for it, or cancel it.")
    return models
