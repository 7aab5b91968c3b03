"""Answers that wait for their tile, as after restoring a backup made before its imagery was added."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from db.schema.tables import Tile, WaitingAnswer

_HAS_TILE = exists().where(Tile.content_hash == WaitingAnswer.content_hash)


def keep_waiting(session: Session, user_id: int, content_hash: str, answer: dict[str, Any]) -> None:
    session.add(WaitingAnswer(user_id=user_id, content_hash=content_hash, answer=answer))


def those_with_tile(session: Session) -> Sequence[int]:
    """Their ids, oldest first."""
    return session.scalars(select(WaitingAnswer.id).where(_HAS_TILE).order_by(WaitingAnswer.id)).all()


def count_without_tile(session: Session) -> int:
    return session.scalars(select(func.count(WaitingAnswer.id)).where(~_HAS_TILE)).one()
