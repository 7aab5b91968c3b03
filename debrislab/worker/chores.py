"""What the worker does, and which of it comes next. A kind of chore is one file and one row of `CHORES`."""

from collections.abc import Callable
from dataclasses import dataclass

from db.schema.vocabulary import JobKind
from debrislab.jobs.control import MODEL_JOBS, running_kinds
from debrislab.labeling.click_grids.files import lacking_later, lacking_now
from debrislab.project.opening import OpenProject
from debrislab.rounds import prelabel_chores
from debrislab.rounds.live import attempts
from debrislab.search import index, shortlist
from debrislab.worker.state import WorkerState
from imagery.files.disk_space import DiskNearlyFull, require_room
from training.backbones.weights import weights_present

GIVES_WAY_TO = MODEL_JOBS | {JobKind.MAP, JobKind.MEND}
"""They need its cores and memory, or change the tiles and models under it."""


def has_backbone_weights(project: OpenProject) -> bool:
    return weights_present(project.settings.training.backbone)


@dataclass(frozen=True)
class Chore:
    name: str
    """As a page shows it."""
    is_due: Callable[[OpenProject], bool]
    """The server asks every few seconds, so it must be quick and load no torch."""
    work: str
    """A function of the `Workbench`, by name. It does a few seconds' worth, and returns how many things."""
    has_weights: Callable[[OpenProject], bool] = has_backbone_weights
    """The worker downloads nothing."""
    beside_a_map: bool = False
    """Painters wait for it, and a map can take hours."""


CLICKS_NOW = Chore(
    "Preparing smart click",
    lambda project: bool(lacking_now(project)),
    "debrislab.labeling.click_grids.making:make_grids_now",
    beside_a_map=True,
)
CHORES = (
    CLICKS_NOW,
    Chore(
        "Fitting the live model",
        attempts.refit_is_due,
        "debrislab.rounds.live.refitting:refit",
        attempts.can_refit,
    ),
    Chore(
        "Pre-labeling with the live model",
        attempts.prelabels_are_due,
        "debrislab.rounds.prelabel:prelabel_live",
        beside_a_map=True,
    ),
    Chore(
        "Pre-labeling the round",
        prelabel_chores.queue_is_due,
        "debrislab.rounds.prelabel:prelabel_queue",
        prelabel_chores.has_model_weights,
        beside_a_map=True,
    ),
    Chore(
        "Preparing smart click for later tiles",
        lambda project: bool(lacking_later(project)),
        "debrislab.labeling.click_grids.making:make_grids_for_later",
    ),
    Chore(
        "Comparing the model with the labels",
        prelabel_chores.rest_is_due,
        "debrislab.rounds.prelabel:prelabel_rest",
        prelabel_chores.has_model_weights,
    ),
    Chore("Ranking the pool", shortlist.is_outdated, "debrislab.search.indexing:rank_again"),
    Chore("Indexing the survey", index.is_due, "debrislab.search.indexing:index_some"),
)
"""The most pressing first."""


def jobs_in_the_way(project: OpenProject) -> set[JobKind]:
    return running_kinds(project) & GIVES_WAY_TO


def may_run(chore: Chore, in_the_way: set[JobKind]) -> bool:
    return not in_the_way or (chore.beside_a_map and in_the_way == {JobKind.MAP})


def next_chore(project: OpenProject, state: WorkerState) -> Chore | None:
    try:
        require_room(project.folder)
    except DiskNearlyFull:
        return None
    in_the_way = jobs_in_the_way(project)
    for chore in CHORES:
        is_free = may_run(chore, in_the_way) and not state.rests(chore.name)
        if is_free and chore.has_weights(project) and chore.is_due(project):
            return chore
    return None
