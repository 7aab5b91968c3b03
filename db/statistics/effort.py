"""Votes and seconds, as the statistics need them."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from db.schema.tables import Annotation, Assignment, Tile, User
from db.schema.vocabulary import Stage, TileState


@dataclass(frozen=True)
class Effort:
    tile_id: int
    user_id: int
    stage: Stage
    seconds: float
    """Active seconds, over all revisions."""


def efforts(session: Session) -> list[Effort]:
    """Of everything answered in the editor."""
    groups = (Annotation.tile_id, Annotation.user_id, Annotation.stage)
    timed = select(*groups, func.sum(Annotation.seconds)).where(Annotation.seconds.is_not(None))
    return [
        Effort(tile, user, stage, seconds or 0)
        for tile, user, stage, seconds in session.execute(timed.group_by(*groups).order_by(*groups))
    ]


def recent_pace(session: Session, newest: int) -> dict[Stage, float]:
    """Mean seconds an answer, revisions included, over the `newest` rows. A stage without any is left out."""
    columns = (Annotation.tile_id, Annotation.user_id, Annotation.stage, Annotation.seconds)
    recent = select(*columns).order_by(Annotation.id.desc()).limit(newest).subquery()
    answers = (
        select(recent.c.stage, func.sum(recent.c.seconds).label("seconds"))
        .where(recent.c.seconds.is_not(None))
        .group_by(recent.c.tile_id, recent.c.user_id, recent.c.stage)
        .subquery()
    )
    means = select(answers.c.stage, func.avg(answers.c.seconds)).group_by(answers.c.stage)
    return dict(session.execute(means).all())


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
