"""Looking at the tiles that the index lacks."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from filelock import Timeout

from consensus.errors import Incomplete
from consensus.neighbourhood import promise
from db.tiles.survey import Ids, read_survey, tiles_in_order
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.project.tile_users import using_tiles
from debrislab.search.index import IndexProgress, SurveyIndex, index_progress
from debrislab.search.index_file import ABSENT, keys_of
from debrislab.search.shortlist import is_outdated, rank_by_index
from debrislab.worker.workbench import Workbench
from imagery.files.disk_space import require_room
from imagery.progress import Progress
from training.backbones.weights import fetch_weights
from training.looks import Looker

STEP = "Indexing the survey"
BATCH_TILES = 32
TURN_SECONDS = 3
MOST_NAMED = 10
PLAN_LIFE = 30
"""A plan lasts this many times as long as it took to make, and then takes up newly labelled tiles."""
MOST_LEFT_OVER = 0.2
"""Of the index, the share that may be of pictures that no tile has any more."""


@dataclass
class Plan:
    left: Ids = field(default_factory=lambda: np.empty(0, np.int64))
    tiles: int = 0
    asked: list[int] = field(default_factory=list)
    index_size: int = 0
    """As this process left it."""
    expires: float = -math.inf


def index_some(bench: Workbench) -> int:
    """The worker's chore."""
    with suppress(Timeout), SurveyIndex(bench.project).writing().acquire(timeout=1):
        return _take_turn(bench)
    return 0


def rank_again(bench: Workbench) -> int:
    """The worker's chore."""
    return rank_by_index(bench.project)


def index_everything(project: OpenProject, progress: Progress) -> IndexProgress:
    fetch_weights(project.settings.training.backbone, progress=progress)
    unreadable = build_index(project, progress)
    if is_outdated(project):
        rank_by_index(project)
    if unreadable:
        faults = "\n".join(islice(unreadable.values(), MOST_NAMED))
        left_out = f"All but {counted(len(unreadable), 'tile')} are indexed."
        raise Incomplete(f"{left_out}\n{faults}", index_progress(project))
    return index_progress(project)


def build_index(project: OpenProject, progress: Progress, seconds: float = math.inf) -> dict[int, str]:
    """Until it is whole, or for about `seconds`. Returns the faults of unreadable tiles, by id."""
    index, bench = SurveyIndex(project), Workbench(project)
    if index.progress().is_whole:
        return {}
    ends = time.monotonic() + seconds
    with _once_free(index, progress, ends) as is_free:
        while is_free and time.monotonic() < ends:
            require_room(project.folder)
            with using_tiles(project.folder):
                if not _take_turn(bench):
                    break
            plan = bench.kept(Plan)
            progress(STEP, plan.tiles - len(plan.left), plan.tiles)
    return bench.unreadable


@contextmanager
def _once_free(index: SurveyIndex, progress: Progress, ends: float) -> Iterator[bool]:
    lock = index.writing()
    while not lock.is_locked and time.monotonic() < ends:
        so_far = index.progress()
        progress(STEP, so_far.indexed, so_far.tiles)
        with suppress(Timeout):  # Often, as the worker lets go only for a moment.
            lock.acquire(timeout=1, poll_interval=0.002)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _take_turn(bench: Workbench) -> int:
    """Returns how many tiles it dealt with."""
    index, plan, done = SurveyIndex(bench.project), bench.kept(Plan), 0
    looker = Looker(bench.encoder.backbone, bench.frozen.base.fingerprint)
    is_current = (plan.asked, plan.index_size) == (index.asked_for(), index.file.size())
    if not (is_current and plan.left.size and time.monotonic() < plan.expires):
        _make_plan(bench, plan, looker)
    ends = time.monotonic() + TURN_SECONDS
    while plan.left.size and (not done or time.monotonic() < ends):
        batch, plan.left = np.split(plan.left, [BATCH_TILES])
        with bench.project.store.read() as session:
            tiles = tiles_in_order(session, batch.tolist())
        if read := bench.pictures(tiles, len(tiles)):
            looks = looker.looks([picture for _, picture in read])
            index.file.add(looker.identity, keys_of(tile for tile, _ in read), looks)
        done += len(batch)
    plan.index_size = index.file.size()
    return done


def _make_plan(bench: Workbench, plan: Plan, looker: Looker) -> None:
    """What a search starts from comes first, then the tiles beside debris, then train tiles, then the rest.

    Within each the order is random, so that a part of the index is spread over the whole survey.
    """
    index, began = SurveyIndex(bench.project), time.monotonic()
    subject, plan.asked = index.subject(), index.asked_for()
    with bench.project.store.read() as session:
        survey = read_survey(session)
    with index.file.open() as view:
        is_comparable = view.header.made_by == looker.identity
        missing = (view.rows_of(survey.keys) == ABSENT) | (not is_comparable)
        left_over = np.isin(view.keys, survey.keys, invert=True).sum()
    if is_comparable and left_over > MOST_LEFT_OVER * view.size:
        index.file.keep_only(survey.keys)
    if not missing.any():
        index.note_whole(subject)

    beside_debris = promise(np.full(len(missing), np.nan), survey.cells, survey.positive, survey.negative)
    in_a_round, asked = survey.is_train & ~survey.in_pool, np.isin(survey.ids, plan.asked)
    order = np.lexsort((-survey.shuffles, survey.is_train, beside_debris, in_a_round, survey.positive, asked))
    missing &= ~np.isin(survey.ids, list(bench.unreadable))
    order = order[missing[order]][::-1]
    _, firsts = np.unique(survey.keys[order], return_index=True)  # Tiles may share a picture.
    plan.left, plan.tiles = survey.ids[order[np.sort(firsts)]], len(missing)
    plan.expires = time.monotonic() + PLAN_LIFE * (time.monotonic() - began)
