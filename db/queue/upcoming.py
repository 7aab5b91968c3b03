"""The tiles that painters will meet, for work that should be done before they do."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.schema.tables import Tile

Pictures = Sequence[tuple[int, str]]
"""Tiles' ids and content hashes."""

_PICTURES = select(Tile.id, Tile.content_hash)


def next_to_paint(session: Session, most: int) -> Pictures:
    """In the queue's order, whatever their split."""
    order = (Tile.masks_wanted, Tile.queue_place, Tile.id)
    return session.execute(_PICTURES.where(Tile.masks_wanted > 0).order_by(*order).limit(most)).all()


def gold_to_paint(session: Session, most: int) -> Pictures:
    gold = _PICTURES.where(Tile.gold, Tile.settled, Tile.positive)
    return session.execute(gold.order_by(Tile.id).limit(most)).all()


def pictures_of(session: Session, tile_ids: Collection[int]) -> Pictures:
    return session.execute(_PICTURES.where(Tile.id.in_(tile_ids)).order_by(Tile.id)).all()
