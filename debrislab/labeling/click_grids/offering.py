"""A tile's grid, or why it has none. The answer depends on neither its split nor who starts blank."""

from enum import StrEnum, auto
from pathlib import Path

from db.schema.tables import User
from db.schema.vocabulary import Stage
from debrislab.labeling.click_grids.files import ask_for_grid, grid_path
from debrislab.labeling.tasks import require_given
from debrislab.project.opening import OpenProject
from debrislab.worker.chores import CLICKS_NOW, jobs_in_the_way, may_run
from debrislab.worker.state import STARTING, worker_state
from debrislab.worker.watching import worker_is_on
from imagery.files.disk_space import DiskNearlyFull, require_room


class NoGrid(StrEnum):
    SWITCHED_OFF = auto()
    NO_WEIGHTS = auto()
    DISK_FULL = auto()
    FAILED = auto()
    BEHIND_A_JOB = auto()
    COMING = auto()


def grid_for(project: OpenProject, user: User, tile_id: int) -> Path | NoGrid:
    with project.store.read() as session:
        tile = require_given(session, user, tile_id, Stage.CORRECTION if user.is_lead else Stage.MASK)
    if (path := grid_path(project, tile.content_hash)).exists():
        return path
    if not worker_is_on():
        return NoGrid.SWITCHED_OFF
    if not CLICKS_NOW.has_weights(project):
        return NoGrid.NO_WEIGHTS
    try:
        require_room(project.folder)
    except DiskNearlyFull:
        return NoGrid.DISK_FULL
    ask_for_grid(project, tile.id)
    if any(map(worker_state(project).rests, (STARTING, CLICKS_NOW.name))):
        return NoGrid.FAILED
    return NoGrid.COMING if may_run(CLICKS_NOW, jobs_in_the_way(project)) else NoGrid.BEHIND_A_JOB
