"""A live model makes way for the next. Its row stays, and so do the pre-labels that people were given."""

from contextlib import suppress
from pathlib import Path

from db.engines.store import Session
from db.jobs import models_in_use
from db.models import catalogue
from db.models.predictions import forget_deleted_models
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from debrislab.project.tile_users import count_tile_users
from debrislab.rounds.model_files import LIVE_PREFIX, MODELS
from debrislab.rounds.unneeded_files import map_folders
from imagery.files.atomic import remove_whole


def retire_live_model(project: OpenProject, session: Session) -> None:
    """One that has made a map, or that a job is using, becomes an ordinary model."""
    if live := catalogue.live_model(session):
        if live.id in models_in_use(session) or map_folders(project, live.id):
            catalogue.keep(live)
        else:
            live.deleted = True
        session.flush()


def promote_over_live(project: OpenProject, session: Session, model_id: int) -> None:
    """A later live model has to beat it first."""
    catalogue.promote(session, model_id)
    retire_live_model(project, session)


def remove_retired(project: OpenProject) -> None:
    """Only in a chore, as the worker alone writes these folders. While a backup may be reading, they wait."""
    forget_deleted_models(project.store)
    needed = {Path(model.folder).name for model in project_models(project)}
    if count_tile_users(project.folder) <= 1:
        for folder in project.folder.glob(f"{MODELS}/{LIVE_PREFIX}*"):
            if folder.name not in needed:
                with suppress(OSError):  # Windows, while a page reads its card.
                    remove_whole(folder)
