"""Answers that wait for their tile, as after restoring a backup made before its imagery was added."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from db.schema.tables import StrayAnswer, Tile

_HAS_TILE = exists().where(Tile.content_hash == StrayAnswer.content_hash)


def keep_stray(session: Session, user_id: int, content_hash: str, answer: dict[str, Any]) -> None:
    session.add(StrayAnswer(user_id=user_id, content_hash=content_hash, answer=answer))


def strays_with_tile(session: Session) -> Sequence[int]:
    """Their ids, oldest first."""
    return session.scalars(select(StrayAnswer.id).where(_HAS_TILE).order_by(StrayAnswer.id)).all()


def count_strays_without_tile(session: Session) -> int:
    return session.scalars(select(func.count(StrayAnswer.id)).where(~_HAS_TILE)).one()
