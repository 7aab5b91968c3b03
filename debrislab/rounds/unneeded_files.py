"""What deleted models leave behind, and what a job saved but was stopped before it could record."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from db.jobs import stopped_job_ids
from db.models.catalogue import list_models
from db.models.predictions import forget_deleted_models
from db.schema.tables import Model
from debrislab.maps.events.results import EventMap
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_flights, project_models
from debrislab.rounds.model_files import DATASETS, MODELS, own_folder, training_set_folder
from debrislab.rounds.training_run import TrainingRun
from imagery.dataset.links import LINKS, SHARED, DamagedLinks, read_links
from imagery.files.atomic import remove_whole


def remove_unneeded(project: OpenProject) -> None:
    """Only in one of the `MODEL_JOBS`: a training set that is being frozen has no links yet."""
    with project.store.read() as session:
        stopped, deleted = stopped_job_ids(session), list_models(session, deleted=True)
        recorded = {Path(model.folder).name for model in list_models(session)}  # Their datasets' names too.
    unneeded = folders_of(
        project, [model for model in deleted if not model.live]
    )  # The worker sees to those.
    for folder in [*project.folder.glob(f"{MODELS}/*"), *project.folder.glob(f"{DATASETS}/*")]:
        job = re.fullmatch(r"(?:round-\d+|imported)-job-(\d+)", folder.name)
        # Only of jobs known to have stopped: an older database put back by hand knows too few models.
        if job and int(job[1]) in stopped and folder.name not in recorded:
            unneeded.append(folder)
    for folder in unneeded:
        if folder.is_symlink():
            folder.unlink()
        remove_whole(folder)
    for path in unlinked_pictures(project):
        path.unlink(missing_ok=True)
        with suppress(OSError):  # Unless they hold more.
            path.parent.rmdir()
            path.parent.parent.rmdir()
    if deleted:
        forget_deleted_models(project.store)


def folders_of(project: OpenProject, models: Sequence[Model]) -> list[Path]:
    """Each model's own, its training set's and its maps'."""
    folders = []
    for model in models:
        own = own_folder(project.folder, MODELS, model.folder), training_set_folder(project.folder, model)
        folders += [*filter(None, own), *map_folders(project, model.id).values()]
    return [folder for folder in folders if folder.exists()]


def map_folders(project: OpenProject, model_id: int) -> dict[int, Path]:
    """By flight id."""
    return {
        flight.id: made.folder
        for flight in project_flights(project)
        if (made := EventMap(project, flight.id, model_id)).is_begun
    }


def unlinked_pictures(project: OpenProject, without: Collection[Path] = ()) -> list[Path]:
    """The shared ones that no training set shows, if those in `without` were gone. None while in doubt."""
    if (linked := linked_pictures(project, without)) is None:
        return []
    shared = project.folder.glob(f"{SHARED}/*/*.png")
    return [path for path in shared if path.relative_to(project.folder).as_posix() not in linked]


def linked_pictures(project: OpenProject, without: Collection[Path] = ()) -> set[str] | None:
    """The paths in the project that training sets link to. None if one of them can't tell."""
    for model in project_models(project):
        folder = training_set_folder(project.folder, model)
        if folder and folder not in without and model.shares_pictures and not (folder / LINKS).exists():
            return None
    linked: set[str] = set()
    for folder in {*project.folder.glob(f"{DATASETS}/[!.]*"), TrainingRun(project).dataset} - set(without):
        try:
            linked.update(read_links(folder).values())
        except DamagedLinks:
            return None
    return linked
