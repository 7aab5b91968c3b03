"""Which flight an ingest's files join (docs/imagery.md)."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self

from consensus.errors import DebrislabError
from db.schema.names import clean_name, name_key
from db.schema.tables import Flight
from db.tiles.flights import BEFORE, FIRST
from debrislab.ingest.options import IngestOptions
from debrislab.ingest.sources import Ingested
from imagery.ingest import Source


class WhichFlight(DebrislabError):
    pass


@dataclass(frozen=True)
class Target:
    """A flight, which may have yet to be made."""

    name: str
    is_before: bool
    stored: Flight | None = None

    @classmethod
    def of(cls, flight: Flight) -> Self:
        return cls(flight.name, flight.is_before, flight)

    def holds(self, ingested: Ingested) -> bool:
        return self.stored is not None and ingested.flight.id == self.stored.id


def likely_target(flights: Sequence[Flight], options: IngestOptions) -> Target:
    """Of an event with these flights, as far as can be told before the files are read."""
    by_name = {flight.name_key: flight for flight in flights}
    if options.flight is not None:
        name = clean_name(options.flight, "flight")
        flight = by_name.get(name_key(name))
        if flight and options.before and not flight.is_before:
            raise DebrislabError(
                f"Flight '{flight.name}' is one that people label, so it takes nothing from before the "
                "storm. Give these files another flight name, or none."
            )
        return Target.of(flight) if flight else Target(name, options.before)
    if flight := next((flight for flight in flights if flight.is_before == options.before), None):
        return Target.of(flight)
    usual = BEFORE if options.before else FIRST
    names = chain([usual], (f"{usual} {number}" for number in count(2)))
    return Target(next(name for name in names if name not in by_name), options.before)


def target_of(
    sources: Sequence[Source], flights: Sequence[Flight], recorded: Sequence[Ingested], options: IngestOptions
) -> Target:
    """`recorded` are the event's sources. Raises `WhichFlight` rather than guess among several."""
    if options.flight is not None or not sources:
        return likely_target(flights, options)
    given = {source.sha256 for source in sources}
    homes = [one for one in recorded if one.source.sha256 in given]
    new = given - {one.source.sha256 for one in homes}
    if not new and (fitting := [one for one in homes if one.flight.is_before or not options.before]):
        return Target.of(min(fitting, key=lambda one: (one.is_finished, one.flight.is_before)).flight)
    of_kind = [flight for flight in flights if flight.is_before == options.before]
    if len(of_kind) < 2 or not new:
        return likely_target(flights, options)
    days = {source.flown for source in sources if source.sha256 in new}
    alike = [flight for flight in of_kind if days <= days_of(flight, recorded)]
    if len(alike) == 1:
        return Target.of(alike[0])
    names = ", ".join(f"{flight.name} ({flight.date or 'undated'})" for flight in of_kind)
    raise WhichFlight(
        f"Event '{flights[0].event.name}' has several flights, and no date says which these files are of: "
        f"{names}. Name one of them, or a new one, with --flight."
    )


def days_of(flight: Flight, recorded: Sequence[Ingested]) -> set[datetime.date]:
    flown = (one.source.flown for one in recorded if one.flight.id == flight.id)
    return set(filter(None, [flight.date, *flown]))
