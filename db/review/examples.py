"""The example tiles of the guidelines."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.schema.tables import Example, Tile
from db.schema.vocabulary import TileState


def list_examples(session: Session) -> Sequence[Example]:
    return session.scalars(select(Example).order_by(Example.tile_id)).all()


def set_example(session: Session, tile_id: int, caption: str) -> None:
    session.merge(Example(tile_id=tile_id, caption=caption))


def remove_example(session: Session, tile_id: int) -> None:
    session.execute(delete(Example).where(Example.tile_id == tile_id))


def candidates(session: Session, count: int) -> Sequence[Tile]:
    complete = select(Tile).where(Tile.state == TileState.COMPLETE)
    return session.scalars(
        complete.order_by(Tile.positive.desc(), Tile.settled.desc(), Tile.id).limit(count)
    ).all()
