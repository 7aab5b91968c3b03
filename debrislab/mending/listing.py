"""A project's events, flights and files, and finding them by name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from consensus.errors import DebrislabError, NotFound
from db.engines.store import Session
from db.mending.contents import tiles_by_flight
from db.schema.names import name_key
from db.schema.tables import Event, Flight
from db.schema.vocabulary import Split
from db.tiles.events import list_events, list_sources
from db.tiles.flights import flight_named, list_flights
from debrislab.project.opening import OpenProject

HASH_LETTERS = 12
MOST_NAMED = 5


@dataclass(frozen=True)
class FlightSummary:
    flight: Flight
    files: int
    tiles: int
    complete: int
    splits: dict[Split, int]

    def as_row(self) -> dict[str, object]:
        flight, event = self.flight, self.flight.event
        return {
            "event": event.name,
            "flight": flight.name,
            "date": flight.date and flight.date.isoformat(),
            "before": flight.is_before,
            "split": "test" if event.is_test else "train",
            "files": self.files,
            "tiles": self.tiles,
            "complete": self.complete,
        }


@dataclass(frozen=True)
class ListedFile:
    flight: Flight
    path: str
    """As recorded: relative if it lies in the project."""
    sha256: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def summarise_flights(project: OpenProject) -> list[FlightSummary]:
    with project.store.read() as session:
        counts, files = tiles_by_flight(session), Counter(one.flight_id for one in list_sources(session))
        return [
            FlightSummary(
                flight,
                files[flight.id],
                sum(counts[flight.id, kind] for kind in (*Split, "before")),
                counts[flight.id, "complete"],
                {split: counts[flight.id, split] for split in Split},
            )
            for flight in list_flights(session)
        ]


def list_files(project: OpenProject, event: str | None = None, flight: str | None = None) -> list[ListedFile]:
    with project.store.read() as session:
        flights = list_flights(session) if event is None else flights_named(session, event, flight)
        return files_of(session, flights)


def files_of(session: Session, flights: Sequence[Flight]) -> list[ListedFile]:
    places = {flight.id: place for place, flight in enumerate(flights)}
    files = (
        ListedFile(one.flight, one.path, one.sha256)
        for one in list_sources(session)
        if one.flight_id in places
    )
    return sorted(files, key=lambda file: (places[file.flight.id], file.path, file.sha256))


def event_named(session: Session, name: str) -> Event:
    events = list_events(session)
    for event in events:
        if event.name_key == name_key(name):
            return event
    known = ", ".join(event.name for event in events) or "none yet"
    raise NotFound(f"This project has no event {name!r}. Its events are: {known}.")


def flights_named(session: Session, event: str, flight: str | None) -> Sequence[Flight]:
    """All of the event's, unless one is named."""
    found = event_named(session, event)
    return list_flights(session, found.id) if flight is None else [flight_named(session, found, flight)]


def one_flight(session: Session, event: str, flight: str | None) -> Flight:
    first, *others = flights = flights_named(session, event, flight)
    if others:
        names = ", ".join(one.name for one in flights)
        raise DebrislabError(
            f"Event '{first.event.name}' has several flights: {names}. Say which, with --flight."
        )
    return first


def file_named(project: OpenProject, files: Sequence[ListedFile], name: str) -> ListedFile:
    """By its path, the end of its path, or the beginning of its hash."""
    typed = name.replace("\\", "/")
    whole = {typed} if "\0" in name else {typed, project.stored_path(Path(name))}
    found = [file for file in files if file.path in whole and "/" in typed] or [
        file
        for file in files
        if f"/{file.path}".endswith(f"/{typed}")
        or (len(name) >= HASH_LETTERS and file.sha256.startswith(name))
    ]
    if not found:
        raise NotFound(f"No file {name!r} was ingested there. `debrislab event list` shows an event's files.")
    if len(found) > 1:
        choices = "; ".join(f"{file.sha256[:HASH_LETTERS]} for {file.path}" for file in found[:MOST_NAMED])
        raise DebrislabError(
            f"{len(found)} files are called {name!r}. Give the path or the hash of one: {choices}."
        )
    return found[0]
