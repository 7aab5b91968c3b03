"""Gold tiles: settled tiles that are handed out again, as practice or as an unseen check."""

import random
from collections.abc import Sequence

from sqlalchemy import bindparam, exists, func, or_, select
from sqlalchemy.orm import Session

from db.queue.eligibility import in_team
from db.schema.tables import Annotation, Assignment, Example, Tile, User
from db.schema.vocabulary import GoldUse, Role, Stage

_THEIRS = select(Assignment.tile_id).where(
    Assignment.user_id == bindparam("person"), Assignment.stage == bindparam("stage")
)
_A_REAL_ANSWER = _THEIRS.where(Assignment.gold.is_(None), Assignment.annotation_id.is_not(None)).limit(1)
_PRACTISED = _THEIRS.where(Assignment.gold == GoldUse.PRACTICE)


def practice_owed(session: Session, user: User, stage: Stage, practice_tiles: int) -> int:
    """Someone is new to a stage until they have given a real answer in it."""
    whose = {"person": user.id, "stage": stage}
    if session.scalar(_A_REAL_ANSWER, whose):
        return 0
    return max(practice_tiles - len(session.scalars(_PRACTISED, whose).all()), 0)


def hand_out_gold(session: Session, user: User, stage: Stage, use: GoldUse, count: int) -> list[Tile]:
    """Up to `count` gold tiles that this person hasn't met. Leads have met them all."""
    if user.is_lead or not count:
        return []
    tile_ids = _unmet(session, user, stage, use)
    tiles = [session.get_one(Tile, tile_id) for tile_id in random.sample(tile_ids, min(count, len(tile_ids)))]
    session.add_all(Assignment(tile_id=tile.id, stage=stage, user_id=user.id, gold=use) for tile in tiles)
    return tiles


def _unmet(session: Session, user: User, stage: Stage, use: GoldUse) -> Sequence[int]:
    # Painting a tile after voting on it is the usual way of things, unless practice has shown its mask.
    harmless = [GoldUse.CHECK] if use is GoldUse.CHECK else list(GoldUse)
    spoils = or_(
        Assignment.stage.in_([stage, Stage.MASK]), Assignment.gold.is_(None), Assignment.gold.not_in(harmless)
    )
    met = exists().where(Assignment.tile_id == Tile.id, Assignment.user_id == user.id, spoils)
    unmet = select(Tile.id).where(Tile.gold, Tile.settled, ~met, Tile.id.not_in(select(Example.tile_id)))
    unmet = unmet.order_by(Tile.id)
    return session.scalars(unmet.where(Tile.positive) if stage is Stage.MASK else unmet).all()


def gold_votes(session: Session) -> Sequence[tuple[int, bool]]:
    """(user id, whether it is right), for the unseen checks on tiles that are still gold."""
    votes = (
        select(Assignment.user_id, Annotation.positive == Tile.positive)
        .join(Annotation, Annotation.id == Assignment.annotation_id)
        .join(Tile, Tile.id == Assignment.tile_id)
        .where(Assignment.gold == GoldUse.CHECK, Assignment.stage == Stage.VOTE, Tile.gold, Tile.settled)
    )
    return [(user_id, is_right) for user_id, is_right in session.execute(votes)]


def beyond_checks(session: Session) -> list[User]:
    """The annotators in the team who can get no further check, as they have met every gold tile."""
    annotators = select(User).where(in_team(), User.role == Role.ANNOTATOR).order_by(User.name_key)
    return [
        user
        for user in session.scalars(annotators)
        if not any(_unmet(session, user, stage, GoldUse.CHECK) for stage in (Stage.VOTE, Stage.MASK))
    ]


def tiles_open_to_checks(session: Session) -> set[int]:
    """The gold tiles that some annotator in the team can still get as a check."""
    annotators = session.scalars(select(User).where(in_team(), User.role == Role.ANNOTATOR)).all()
    stages = (Stage.VOTE, Stage.MASK)
    return {
        tile
        for user in annotators
        for stage in stages
        for tile in _unmet(session, user, stage, GoldUse.CHECK)
    }


def count_gold(session: Session) -> int:
    return session.scalars(select(func.count()).where(Tile.gold, Tile.settled)).one()
