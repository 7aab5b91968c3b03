"""What a flight's map is made from: its files and stored tiles."""

from dataclasses import astuple, dataclass

import numpy as np

from consensus.errors import DebrislabError
from db.schema.tables import Flight
from debrislab.ingest.sources import Ingested, flight_sources
from debrislab.ingest.stored_tiles import tile_corners, tiles_as_sources, tiles_not_from
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from imagery.ingest import Bbox, Source, Url
from imagery.ingest.local import file_on_disk
from imagery.progress import Progress, silent

DAMAGED = "could not be read to its end when it was ingested"
PLAIN_IMAGES = (
    "This event's images are plain pictures: nothing says where on the ground they lie, so they can't be "
    "mapped. Add georeferenced imagery, such as GeoTIFFs."
)


@dataclass(frozen=True)
class FlightImagery:
    sources: list[Source]
    names: list[str]
    """Of the files that were ingested, where `sources` may hold their tiles."""
    notes: list[str]
    left_out: list[str]
    """A sentence for each kind of imagery that can't be mapped."""
    bbox: Bbox | None
    """Around the ingested areas and tiles, unless a file was ingested whole or at the antimeridian."""


def flight_imagery(project: OpenProject, flight: Flight, progress: Progress = silent) -> FlightImagery:
    """It holds every stored tile: where a tile's files can't be read or are unknown, the tile stands in."""
    ingested = flight_sources(project, flight.id)
    placed = [one for one in ingested if one.source.georeferenced]
    faults = {one.source: _fault(one) for one in placed}
    readable = [source for source, fault in faults.items() if not fault]
    tiles = tiles_not_from(project, flight, {source.sha256 for source in readable})
    if not (placed or tiles):
        raise DebrislabError(PLAIN_IMAGES)
    stand_ins = tiles_as_sources(project, tiles, progress)
    notes = [
        f"{source.path.name} {fault}, so its tiles in the project were mapped. They lack any strip "
        "along its edge that covers under half a tile."
        for source, fault in faults.items()
        if fault and fault != DAMAGED
    ]
    recorded = {source.sha256 for source in faults}
    if unrecorded := sum(not recorded.issuperset(tile.source_hashes) for tile in tiles):
        notes.append(
            f"From an ingest that did not finish, and mapped as stored: {counted(unrecorded, 'tile')}. "
            "Ingest their files again to map the rest of them."
        )
    left_out = [
        f"{source.path.name} {fault}, so only its tiles in the project were mapped. Ingest a whole copy."
        for source, fault in faults.items()
        if fault == DAMAGED
    ]
    if unreadable := len(tiles) - len(stand_ins):
        left_out.append(
            f"Left out, as missing or damaged in the project: {counted(unreadable, 'tile')}. "
            "Restore a backup, or add the imagery to the event again."
        )
    if plain := len(ingested) - len(placed):
        left_out.append(f"Left out, with no place on the ground: {counted(plain, 'plain image')}.")
    names = sorted(source.path.name for source in faults)
    return FlightImagery([*readable, *stand_ins], names, notes, left_out, _around(project, flight, placed))


def _fault(ingested: Ingested) -> str | None:
    source = ingested.source
    if ingested.is_damaged:
        return DAMAGED
    if isinstance(source.path, Url):
        return "was ingested from a web address, which the web app never fetches"
    if not file_on_disk(source.path):
        return "is no longer where it was ingested from"
    return None if source.is_unchanged() else "has changed since it was ingested"


def _around(project: OpenProject, flight: Flight, ingested: list[Ingested]) -> Bbox | None:
    areas = [area for one in ingested for area in one.areas]
    if not areas or not all(one.areas for one in ingested) or any(area.west > area.east for area in areas):
        return None
    corners = np.vstack([np.reshape(list(map(astuple, areas)), (-1, 2)), tile_corners(project, flight)])
    (west, south), (east, north) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return Bbox(west, south, east, north) if east - west < 180 else None
