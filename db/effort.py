"""Votes and seconds, as the statistics need them."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from db.tables import Annotation, Assignment, Tile, User
from db.vocabulary import Stage, TileState


@dataclass(frozen=True)
class Effort:
    tile_id: int
    user_id: int
    stage: Stage
    seconds: float
    """Active seconds, over all revisions."""


def efforts(session: Session, newest: int | None = None) -> list[Effort]:
    """Of everything answered in the editor, or of the `newest` revisions."""
    groups = (Annotation.tile_id, Annotation.user_id, Annotation.stage)
    timed = select(*groups, func.sum(Annotation.seconds)).where(Annotation.seconds.is_not(None))
    if newest:
        timed = timed.where(Annotation.id > (session.scalar(select(func.max(Annotation.id))) or 0) - newest)
    return [
        Effort(tile, user, stage, seconds or 0)
        for tile, user, stage, seconds in session.execute(timed.group_by(*groups))
    ]


def votes_by_tile(session: Session) -> list[list[bool]]:
    """The votes that count. An imported mask is one; a painted mask is not, as its painter knew of a vote."""
    rows = session.execute(
        select(Annotation.tile_id, Annotation.user_id, Annotation.positive)
        .join(Assignment, Assignment.annotation_id == Annotation.id)
        .join(User, User.id == Annotation.user_id)
        .join(Tile, Tile.id == Annotation.tile_id)
        .where(Assignment.gold.is_(None), ~User.left_out, Tile.state != TileState.EXCLUDED)
        .where(or_(Annotation.stage == Stage.VOTE, Annotation.seconds.is_(None)))
        .order_by(Annotation.id)
    )
    votes: dict[int, dict[int, bool]] = defaultdict(dict)
    for tile_id, user_id, positive in rows:
        votes[tile_id][user_id] = positive
    return [list(of_tile.values()) for of_tile in votes.values()]
