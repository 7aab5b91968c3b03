"""Answers that wait for their tile, which was removed, or which a restored backup lacks."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from db.schema.tables import RemovedTile, Tile, WaitingAnswer

_HAS_TILE = exists().where(Tile.content_hash == WaitingAnswer.content_hash)


def keep_waiting(session: Session, user_id: int, content_hash: str, answer: dict[str, Any]) -> None:
    session.add(WaitingAnswer(user_id=user_id, content_hash=content_hash, answer=answer))


def those_with_tile(session: Session) -> Sequence[int]:
    """Their ids, oldest first."""
    return session.scalars(select(WaitingAnswer.id).where(_HAS_TILE).order_by(WaitingAnswer.id)).all()


def count_without_tile(session: Session) -> int:
    """But for those whose imagery a lead has removed, and so does not want back."""
    was_removed = exists().where(RemovedTile.content_hash == WaitingAnswer.content_hash)
    return session.scalars(select(func.count(WaitingAnswer.id)).where(~_HAS_TILE, ~was_removed)).one()
