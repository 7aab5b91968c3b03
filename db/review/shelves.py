"""The tiles that a lead looks through."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, Select, exists, func, or_, select
from sqlalchemy.orm import Session

from db.queue.eligibility import is_stuck
from db.schema.tables import Assignment, Tile
from db.schema.vocabulary import UNFINISHED, ReviewReason, Stage, TileState


class Shelf(StrEnum):
    WAITING = "waiting"
    STUCK = "stuck"
    UNFINISHED = "unfinished"
    COMPLETE = "complete"
    SETTLED = "settled"
    GOLD = "gold"
    EXCLUDED = "excluded"
    ALL = "all"


SHELVES: dict[Shelf, ColumnElement[bool]] = {
    Shelf.WAITING: or_(Tile.state == TileState.HELD, Tile.flagged),
    Shelf.UNFINISHED: Tile.state.in_(UNFINISHED) & Tile.opened,
    Shelf.COMPLETE: (Tile.state == TileState.COMPLETE) & ~Tile.settled,
    Shelf.SETTLED: Tile.settled.is_(True),
    Shelf.GOLD: Tile.gold & Tile.settled,
    Shelf.EXCLUDED: Tile.state == TileState.EXCLUDED,
    Shelf.ALL: Tile.opened.is_(True),
}


@dataclass(frozen=True)
class ReviewFilter:
    shelf: Shelf = Shelf.WAITING
    event_id: int | None = None
    round_id: int | None = None
    user_ids: Sequence[int] = ()
    """One person: tiles they answered. Several: tiles that all of them painted."""
    reason: ReviewReason | None = None
    flight_id: int | None = None


def review_tiles(session: Session, wanted: ReviewFilter, count: int) -> tuple[Sequence[Tile], int]:
    """The first `count`, and how many there are. Those that await an opinion come last."""
    order = (
        (Tile.state == TileState.HELD) & (Tile.masks_wanted + Tile.votes_wanted > 0),
        func.coalesce(Tile.disputed_of_tile, 0).desc(),
        Tile.positive.desc(),
        Tile.id,
    )
    tiles = session.scalars(_matching(wanted).order_by(*order).limit(count)).all()
    return tiles, count_matching(session, wanted)


def count_matching(session: Session, wanted: ReviewFilter) -> int:
    return session.scalars(select(func.count()).select_from(_matching(wanted).subquery())).one()


def _matching(wanted: ReviewFilter) -> Select[Tile]:
    tiles = select(Tile).where(is_stuck() if wanted.shelf is Shelf.STUCK else SHELVES[wanted.shelf])
    if wanted.event_id:
        tiles = tiles.where(Tile.event_id == wanted.event_id)
    if wanted.flight_id:
        tiles = tiles.where(Tile.flight_id == wanted.flight_id)
    if wanted.round_id:
        tiles = tiles.where(Tile.round_id == wanted.round_id)
    if wanted.reason:
        tiles = tiles.where(Tile.review_reasons.bitwise_and(int(wanted.reason)) > 0)
    for user_id in wanted.user_ids:
        answered = exists().where(
            Assignment.tile_id == Tile.id,
            Assignment.user_id == user_id,
            Assignment.annotation_id.is_not(None),
            Assignment.gold.is_(None),
        )
        tiles = tiles.where(
            answered.where(Assignment.stage == Stage.MASK) if len(wanted.user_ids) > 1 else answered
        )
    return tiles


def dispute_shares(session: Session) -> list[tuple[float, float]]:
    """(of its debris, of the tile), for each fully painted tile whose state a threshold decides."""
    shares = select(Tile.disputed_of_debris, Tile.disputed_of_tile).where(
        Tile.state.in_([TileState.HELD, TileState.COMPLETE]),
        Tile.disputed_of_tile.is_not(None),
        ~Tile.settled,
        ~Tile.reopened,
        Tile.masks_wanted == 0,
    )
    return [(of_debris or 0, of_tile or 0) for of_debris, of_tile in session.execute(shares)]
