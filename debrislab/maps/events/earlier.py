"""The earlier flight that a map is compared with."""

from collections.abc import Iterable

from consensus.errors import DebrislabError
from db.schema.tables import Flight
from debrislab.maps.events.results import EventMap
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_flights


def earlier_flights(flight: Flight, among: Iterable[Flight]) -> list[Flight]:
    """Those of its event that are not known to be later."""
    return [
        other
        for other in among
        if other.event_id == flight.event_id and other.id != flight.id and not _is_later(other, flight)
    ]


def check_earlier(flight: Flight, since: Flight) -> None:
    if since.id == flight.id:
        raise DebrislabError(f"Flight '{flight.name}' can't be compared with itself. Name an earlier flight.")
    if _is_later(since, flight):
        raise DebrislabError(
            f"Flight '{since.name}' ({since.date}) is later than '{flight.name}' ({flight.date}). Map the "
            "later flight, and compare it with the earlier one."
        )


def flights_to_map(project: OpenProject, model_id: int, flight: Flight, since: Flight | None) -> list[Flight]:
    """Each is compared with the one before it, and `flight` is the last.

    The map of `since` is brought up to date, and must not lose a comparison of its own by that.
    """
    flights, others = [flight], project_flights(project)
    if since:
        check_earlier(flight, since)
    while since:
        flights.insert(0, since)
        others = earlier_flights(since, (other for other in others if other.id != flights[1].id))
        since = compared_with(EventMap(project, since.id, model_id), others)
    return flights


def compared_with(made: EventMap, among: Iterable[Flight]) -> Flight | None:
    """The flight that a finished map says what changed since, if that is one of these."""
    change = (made.summary() or {}).get("change")
    return next((one for one in among if change and one.id == change["since"]["flight_id"]), None)


def _is_later(one: Flight, other: Flight) -> bool:
    return bool(one.date and other.date and one.date > other.date)
