"""How much work is left, and what waits for a lead."""

from dataclasses import dataclass

from db.queue.waiting_answers import count_without_tile
from db.review.shelves import ReviewFilter, Shelf, count_matching
from db.schema.vocabulary import JobKind, Stage, TileState
from db.statistics.counts import count_unanswered
from db.statistics.effort import recent_pace
from debrislab.jobs.control import running_kinds
from debrislab.project.opening import OpenProject
from debrislab.project.status import Status

PACE_ANSWERS = 2000
NEARLY_DONE = 0.1


@dataclass(frozen=True)
class HoursLeft:
    """Hours of one person's active labeling."""

    in_round: float
    in_pool: float


@dataclass(frozen=True)
class Pending:
    """What waits for a lead, beyond what `Status` counts."""

    stuck_tiles: int
    answers_without_tile: int
    running: set[JobKind]
    round_is_over: bool


def hours_left(project: OpenProject, status: Status) -> HoursLeft | None:
    """At the pace of the newest answers, and with as many positives as so far. None until both are known."""
    with project.store.read() as session:
        pace, unseen = recent_pace(session, PACE_ANSWERS), count_unanswered(session)
    per_vote, per_mask = pace.get(Stage.VOTE), pace.get(Stage.MASK)
    if per_vote is None or per_mask is None:
        return None
    # A tile that has only "no" votes so far is taken to have no debris.
    seen = status.count() - status.count(state=TileState.POOL) - unseen
    painting_per_tile = status.count(positive=True) / max(seen, 1) * status.annotators_per_tile * per_mask
    in_round = (
        sum(group.votes_wanted for group in status.groups) * per_vote
        + sum(group.masks_wanted for group in status.groups) * per_mask
        + unseen * painting_per_tile
    )
    in_pool = status.count(state=TileState.POOL) * (status.annotators_per_tile * per_vote + painting_per_tile)
    return HoursLeft(in_round / 3600, in_pool / 3600)


def pending_work(project: OpenProject, status: Status) -> Pending:
    with project.store.read() as session:
        stuck, waiting = count_matching(session, ReviewFilter(Shelf.STUCK)), count_without_tile(session)
    fresh = status.count(state=TileState.COMPLETE, round=status.round)
    round_is_over = bool(fresh) and status.unfinished <= NEARLY_DONE * status.count(round=status.round)
    return Pending(stuck, waiting, running_kinds(project), round_is_over)
