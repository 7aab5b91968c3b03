"""The project's record of the files that its tiles were cut from."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import Self

from db.engines.store import Session
from db.schema.tables import Event, Flight, SourceFile
from db.tiles import events
from debrislab.project.opening import OpenProject
from imagery.ingest import Bbox, Source, Url
from imagery.ingest.bbox import WORLD


@dataclass(frozen=True)
class Ingested:
    flight: Flight
    source: Source
    asked: tuple[Bbox, ...] = ()
    finished: tuple[Bbox, ...] = ()
    """Those of the areas asked for where cutting it again would give nothing new."""
    is_damaged: bool = False
    """It gave tiles, and then could not be read."""

    @property
    def event(self) -> Event:
        return self.flight.event

    @property
    def areas(self) -> tuple[Bbox, ...]:
        """The parts of it that were ingested; none if all of it was."""
        return () if WORLD in self.asked else self.asked

    @property
    def is_finished(self) -> bool:
        return set(self.asked) <= set(self.finished)

    def with_area(self, area: Bbox, finished: bool) -> Self:
        asked = self.asked if area in self.asked else (*self.asked, area)
        return replace(self, asked=asked, finished=(*self.finished, area) if finished else self.finished)


def recorded_sources(project: OpenProject) -> list[Ingested]:
    """A URL among them cannot be fetched."""
    with project.store.read() as session:
        return [_from_row(project, row) for row in events.list_sources(session)]


def flight_sources(project: OpenProject, flight_id: int) -> list[Ingested]:
    return [one for one in recorded_sources(project) if one.flight.id == flight_id]


def record_sources(project: OpenProject, ingested: Iterable[Ingested]) -> None:
    project.store.in_turns(ingested, lambda session, one: write_sources(project, session, [one]))


def write_sources(project: OpenProject, session: Session, ingested: Iterable[Ingested]) -> None:
    for one in ingested:
        source = one.source
        path = str(source.path) if isinstance(source.path, Url) else project.stored_path(source.path)
        parts = {"asked": list(map(astuple, one.asked)), "finished": list(map(astuple, one.finished))}
        record = source.to_record() | parts | {"is_damaged": one.is_damaged}
        events.record_source(session, one.flight, source.sha256, path, record)


def _from_row(project: OpenProject, row: SourceFile) -> Ingested:
    record = dict(row.record)
    asked, finished = (tuple(Bbox(*sides) for sides in record.pop(key)) for key in ("asked", "finished"))
    is_damaged = record.pop("is_damaged", False)
    path = Url(row.path) if "://" in row.path else project.folder / row.path
    return Ingested(row.flight, Source.from_record(path, record), asked, finished, is_damaged)
