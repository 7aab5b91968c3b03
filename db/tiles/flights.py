"""An event's flights: each has tiles and sources of its own, on the event's grid."""

import datetime
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from consensus.errors import DebrislabError, NotFound
from db.column_types import ID_LIMIT
from db.schema.names import clean_name, name_key
from db.schema.tables import Event, Flight

FIRST, BEFORE = "first", "before"
"""The names of flights that were given none."""


def list_flights(session: Session, event_id: int | None = None) -> Sequence[Flight]:
    """By event; then before flights first, and the oldest first."""
    flights = select(Flight).join(Flight.event).options(contains_eager(Flight.event))
    if event_id is not None:
        flights = flights.where(Flight.event_id == event_id)
    order = (Event.name_key, Flight.is_before.desc(), Flight.date.nulls_first(), Flight.id)
    return session.scalars(flights.order_by(*order)).all()


def labelled_flights(session: Session, event_id: int | None = None) -> list[Flight]:
    return [flight for flight in list_flights(session, event_id) if not flight.is_before]


def get_flight(session: Session, flight_id: int) -> Flight:
    flight = session.get(Flight, flight_id) if 0 < flight_id < ID_LIMIT else None
    if flight is None:
        raise NotFound(f"This project has no flight {flight_id}.")
    return flight


def flight_named(session: Session, event: Event, name: str) -> Flight:
    flights = list_flights(session, event.id)
    for flight in flights:
        if flight.name_key == name_key(name):
            return flight
    known = ", ".join(flight.name for flight in flights)
    raise NotFound(f"Event '{event.name}' has no flight {name!r}. Its flights are: {known}.")


def labelled_flight(session: Session, event: Event, name: str | None) -> Flight:
    """The flight of that name; without one, the event's only labelled flight."""
    flights = labelled_flights(session, event.id) if name is None else [flight_named(session, event, name)]
    if not flights or flights[0].is_before:
        subject = (
            f"Event '{event.name}' has only imagery" if name is None else f"Flight '{flights[0].name}' is"
        )
        raise DebrislabError(f"{subject} from before the storm, which is neither labelled nor mapped.")
    if len(flights) > 1:
        names = ", ".join(flight.name for flight in flights)
        raise DebrislabError(f"Event '{event.name}' has several flights. Choose one with --flight: {names}.")
    return flights[0]


def add_flight(
    session: Session, event: Event, name: str, *, date: datetime.date | None = None, is_before: bool = False
) -> Flight:
    name = clean_name(name, "flight")
    is_first = not is_before and not labelled_flights(session, event.id)
    flight = Flight(
        event=event, name=name, name_key=name_key(name), date=date, is_before=is_before, is_first=is_first
    )
    session.add(flight)
    session.flush()
    return flight


def ensure_flight(
    session: Session, event: Event, name: str | None = None, *, is_before: bool = False
) -> Flight:
    """The flight of that name; without one, the event's oldest of that kind."""
    for flight in list_flights(session, event.id):
        if flight.name_key == name_key(name) if name else flight.is_before == is_before:
            return flight
    return add_flight(session, event, name or (BEFORE if is_before else FIRST), is_before=is_before)
