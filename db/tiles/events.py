"""Events, and the source files that each was cut from."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from consensus.errors import DebrislabError
from db.engines.store import Store, in_chunks
from db.schema.names import clean_name, name_key
from db.schema.tables import BeforeTile, Change, Event, Flight, Prelabel, SourceFile, Sweep, Tile
from db.schema.vocabulary import SweepKind


def list_events(session: Session) -> Sequence[Event]:
    return session.scalars(select(Event).order_by(Event.name_key)).all()


def find_event(session: Session, name: str) -> Event | None:
    return session.scalar(select(Event).where(Event.name_key == name_key(name)))


def ensure_event(session: Session, name: str, *, as_test: bool) -> Event:
    name = clean_name(name, "event")
    event = find_event(session, name)
    if event is None:
        event = Event(name=name, name_key=name_key(name), is_test=as_test)
        session.add(event)
        session.flush()
    require_side(event, as_test=as_test)
    return event


def require_side(event: Event | None, *, as_test: bool) -> None:
    """New imagery never changes the split of the tiles that are there."""
    if as_test and event and not event.is_test:
        raise DebrislabError(
            f"Event '{event.name}' is not a test set. Add these to it as they are, or give them a new event "
            "name. To turn all of its tiles into test tiles, change its split with `debrislab event split`."
        )


def make_test_set(session: Session, event_id: int) -> None:
    """`db.history.sweeps.catch_up` then moves its tiles."""
    session.execute(update(Event).where(Event.id == event_id).values(is_test=True))
    session.add(Sweep(kind=SweepKind.TEST_SET, subject=event_id))


def fix_grid(session: Session, event_id: int, epsg: int, tile_meters: float) -> None:
    session.execute(update(Event).where(Event.id == event_id).values(epsg=epsg, tile_meters=tile_meters))


def drop_if_empty(session: Session, event_id: int) -> None:
    """Forgets flights that yielded no tile, and an event with none, so that a second try starts afresh."""
    has_tiles = exists().where(Tile.flight_id == Flight.id) | exists().where(
        BeforeTile.flight_id == Flight.id
    )
    empty = session.scalars(select(Flight.id).where(Flight.event_id == event_id, ~has_tiles)).all()
    session.execute(delete(SourceFile).where(SourceFile.flight_id.in_(empty)))
    session.execute(delete(Flight).where(Flight.id.in_(empty)))
    if session.scalar(select(Flight.id).where(Flight.event_id == event_id).limit(1)) is None:
        session.execute(delete(Event).where(Event.id == event_id))


def clear_if_unopened(store: Store, flight_id: int) -> bool:
    """Removes a flight's tiles and sources, unless anyone has opened one of its tiles."""
    of_flight = select(Tile.id).where(Tile.flight_id == flight_id)
    with store.read() as session:
        if session.scalar(of_flight.where(Tile.opened).limit(1)) is not None:
            return False
        tile_ids = session.scalars(of_flight).all()
    with store.write() as session:
        # If this is cut short, ingesting the files again must cut the tiles that are gone.
        for source in session.scalars(select(SourceFile).where(SourceFile.flight_id == flight_id)):
            source.record = source.record | {"finished": []}
    store.in_turns(in_chunks(tile_ids), _delete_unopened)
    with store.write() as session:
        if session.scalar(of_flight.limit(1)) is not None:
            return False
        for table in (BeforeTile, SourceFile):
            session.execute(delete(table).where(table.flight_id == flight_id))
        event = session.get_one(Flight, flight_id).event
        if session.scalar(select(func.count()).where(Flight.event_id == event.id)) == 1:
            event.epsg = event.tile_meters = None
    return True


def _delete_unopened(session: Session, tile_ids: Sequence[int]) -> None:
    unopened = session.scalars(select(Tile.id).where(Tile.id.in_(tile_ids), ~Tile.opened)).all()
    for table in (Prelabel, Change):
        session.execute(delete(table).where(table.tile_id.in_(unopened)))
    session.execute(delete(Tile).where(Tile.id.in_(unopened)))


def list_sources(session: Session) -> Sequence[SourceFile]:
    return session.scalars(select(SourceFile).order_by(SourceFile.sha256)).all()


def record_source(session: Session, flight: Flight, sha256: str, path: str, record: dict[str, Any]) -> None:
    owners = {"event_id": flight.event_id, "flight_id": flight.id}
    session.merge(SourceFile(sha256=sha256, **owners, path=path, record=record))


def forget_source(session: Session, sha256: str) -> None:
    session.execute(delete(SourceFile).where(SourceFile.sha256 == sha256))
