"""What removing an event, a flight or some files would take with it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from consensus.errors import DebrislabError
from db.mending.contents import Contents, contents_of
from db.schema.tables import Event
from db.tiles.flights import list_flights
from db.tiles.splits import placed_tiles
from debrislab.ingest.sources import Ingested, recorded_sources
from debrislab.maps.events.results import EventMap
from debrislab.maps.events.roads import stored_roads
from debrislab.maps.events.zones import stored_zones
from debrislab.mending.listing import file_named, files_of, flights_named
from debrislab.mending.plans import Removal
from debrislab.mending.recutting import sharing_cells
from debrislab.mending.trained import models_by_tile
from debrislab.project.opening import OpenProject
from debrislab.splits.known_ground import grid_of


@dataclass(frozen=True)
class Survey:
    """A plan, and the rows that it was counted from."""

    plan: Removal
    event: Event
    contents: Contents
    models_by_tile: dict[int, list[int]]
    leaving: list[Ingested]
    neighbours: list[Ingested]
    """Files that stay, and may share a cell with one that goes."""


def plan_removal(
    project: OpenProject, event: str, flight: str | None = None, files: Sequence[str] = ()
) -> Removal:
    """A flight goes with its last file, and an event with its last flight."""
    return survey_removal(project, event, flight, files).plan


def survey_removal(project: OpenProject, event: str, flight: str | None, files: Sequence[str]) -> Survey:
    with project.store.read() as session:
        flights = flights_named(session, event, flight)
        found, listed = flights[0].event, files_of(session, flights)
        by_hash = {file.sha256: file for file in listed}
        chosen = [by_hash.get(name) or file_named(project, listed, name) for name in files]
        if chosen:
            flights = [chosen[0].flight]
            if any(file.flight.id != flights[0].id for file in chosen):
                raise DebrislabError(
                    "These files are of several flights. Remove those of one flight at a time."
                )
        flight_ids, names = [one.id for one in flights], {file.sha256: file.name for file in chosen}
        contents = contents_of(session, flight_ids, names)
        of_flights = {file.sha256 for file in listed if file.flight.id in flight_ids}
        # Tiles of files that a stopped ingest never recorded keep their flight.
        if names.keys() == of_flights and contents_of(session, flight_ids).tiles == contents.tiles:
            names = {}
        is_whole_event = not names and len(flights) == len(list_flights(session, found.id))
        tile_ids = set(contents.tiles)
        tiles = [tile for tile in placed_tiles(session, found.id) if tile.id in tile_ids]
    recorded = [one for one in recorded_sources(project) if one.flight.id in flight_ids]
    leaving = [one for one in recorded if not names or one.source.sha256 in names]
    staying, grid = [one for one in recorded if names and one.source.sha256 not in names], grid_of(found)
    neighbours, trained = (
        sharing_cells(grid, staying, leaving) if grid else [],
        models_by_tile(project, tiles),
    )
    zones = stored_zones(project, found.id).files if is_whole_event else ()
    roads = stored_roads(project, found.id) if is_whole_event else None
    plan = Removal(
        event=found.name,
        flight=None if is_whole_event else flights[0].name,
        files=names,
        flight_ids=flight_ids,
        file_count=len(leaving),
        tiles=len(contents.tiles),
        before_tiles=len(contents.before),
        shared_tiles=contents.shared if names else 0,
        work=contents.work,
        trained_tiles=len(trained),
        maps=count_maps(project, flight_ids),
        zones=", ".join(file.path.name for file in zones) or None,
        roads=roads.path.name if roads else None,
        unreadable=sorted(one.source.path.name for one in neighbours if not one.source.can_be_read()),
    )
    return Survey(plan, found, contents, trained, leaving, neighbours)


def maps_folder(project: OpenProject, flight_id: int) -> Path:
    """It holds the flight's map by each model."""
    return EventMap(project, flight_id, 0).folder.parent


def count_maps(project: OpenProject, flight_ids: Collection[int]) -> int:
    return sum(1 for flight_id in flight_ids for _ in maps_folder(project, flight_id).glob("[!.]*/"))
