"""Deleting tiles with all that refers to them, then files, flights and events."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.mending.contents import BeforeKey
from db.schema.tables import (
    Annotation,
    Base,
    BeforeTile,
    CheckDraw,
    Decision,
    Event,
    Flight,
    SourceFile,
    Tile,
)


def tiles_with_ids(session: Session, tile_ids: Collection[int]) -> Sequence[Tile]:
    return session.scalars(select(Tile).where(Tile.id.in_(tile_ids)).order_by(Tile.id)).all()


def before_tiles_at(session: Session, keys: Collection[BeforeKey]) -> list[BeforeTile]:
    """One by one, as SQLite would scan the table for a list of keys."""
    return [tile for key in keys if (tile := session.get(BeforeTile, key))]


def work_on(session: Session, tile_ids: Collection[int]) -> tuple[Sequence[Annotation], Sequence[Decision]]:
    answers = select(Annotation).where(Annotation.tile_id.in_(tile_ids)).order_by(Annotation.id)
    return session.scalars(answers).all(), session.scalars(
        select(Decision).where(Decision.tile_id.in_(tile_ids))
    ).all()


def delete_tiles(session: Session, tile_ids: Collection[int]) -> None:
    """The tables are found by their foreign keys, so that a new one can't be forgotten."""
    session.flush()
    for table in reversed(Base.metadata.sorted_tables):
        for key in table.foreign_keys:
            if key.column.table is Tile.__table__:
                session.execute(delete(table).where(key.parent.in_(tile_ids)))
    session.execute(delete(Tile).where(Tile.id.in_(tile_ids)))


def mark_unfinished(session: Session, hashes: Collection[str]) -> None:
    """Ingesting these files again then cuts whatever of them is missing."""
    for source in session.scalars(select(SourceFile).where(SourceFile.sha256.in_(hashes))):
        source.record = source.record | {"finished": []}


def delete_sources(session: Session, hashes: Collection[str]) -> None:
    session.execute(delete(SourceFile).where(SourceFile.sha256.in_(hashes)))


def delete_flights(session: Session, flight_ids: Collection[int]) -> None:
    """Once they have no tiles. An event goes with its last flight."""
    event_ids = session.scalars(select(Flight.event_id).where(Flight.id.in_(flight_ids))).all()
    session.execute(delete(SourceFile).where(SourceFile.flight_id.in_(flight_ids)))
    session.execute(delete(CheckDraw).where(CheckDraw.flight_id.in_(flight_ids)))
    session.execute(delete(Flight).where(Flight.id.in_(flight_ids)))
    session.execute(delete(Event).where(Event.id.in_(event_ids), Event.id.not_in(select(Flight.event_id))))
