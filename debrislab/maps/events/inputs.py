"""What a flight's map is made from: its imagery, and the zones that a lead gave its event."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from consensus.errors import DebrislabError
from db.schema.tables import Flight
from debrislab.ingest.sources import Ingested, flight_sources
from debrislab.ingest.stored_tiles import tile_corners, tiles_as_sources, tiles_not_from
from debrislab.maps.products import read_zones
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.project.uploads import batch_folder, new_batch
from imagery.files.atomic import remove_whole, whole_folder
from imagery.files.disk_space import require_room
from imagery.files.names import safe_file_name
from imagery.ingest import Bbox, Source, Url
from imagery.ingest.local import file_on_disk
from imagery.progress import Progress, silent

ZONE_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip")
SHAPEFILE_SUFFIXES = (".shx", ".dbf", ".prj", ".cpg")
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


def zones_folder(project: OpenProject, event_id: int) -> Path:
    return project.folder / "zones" / f"event-{event_id}"


def _offer_folder(project: OpenProject, offer: str) -> Path:
    return batch_folder(project.folder / "imports", offer)


def _zones_in(folder: Path) -> Path | None:
    return next((path for path in folder.glob("*") if path.suffix.lower() in ZONE_SUFFIXES), None)


def stored_zones(project: OpenProject, event_id: int) -> Path | None:
    return _zones_in(zones_folder(project, event_id))


def offer_zones(project: OpenProject, files: Mapping[str, bytes]) -> str:
    """Sets them aside for `take_zones`. A job does that, so that no file can stall the server."""
    if sum(Path(name).suffix.lower() in ZONE_SUFFIXES for name in files) != 1:
        raise DebrislabError(
            "Upload one set of zones: a GeoJSON, a GeoPackage, a zipped Shapefile, or a .shp together with "
            "its .shx, .dbf and .prj."
        )
    require_room(project.folder, sum(map(len, files.values())))
    with whole_folder(_offer_folder(project, offer := new_batch())) as folder:
        for name, content in files.items():
            (folder / f"{safe_file_name(Path(name).stem)}{Path(name).suffix.lower()}").write_bytes(content)
    return offer


def take_zones(project: OpenProject, event_id: int, offer: str, layer: str | None) -> None:
    """They replace the event's earlier zones only once they have been read."""
    offered, kept = _offer_folder(project, offer), zones_folder(project, event_id)
    if (path := _zones_in(offered)) is None:
        raise DebrislabError("These zones are no longer in the project. Upload them again.")
    try:
        read_zones(path, layer)
    except DebrislabError as error:
        remove_whole(offered)
        earlier = stored_zones(project, event_id)
        raise DebrislabError(f"{error} The event keeps {earlier.name}." if earlier else str(error)) from error
    kept.parent.mkdir(exist_ok=True)
    remove_whole(kept)
    offered.rename(kept)
