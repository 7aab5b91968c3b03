"""From what a user names (files, folders, URLs, an area) to sources, and a message for all that is none."""

import datetime
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import shapely

from consensus.errors import DebrislabError
from imagery.files.crs import LONLAT
from imagery.ingest.band_order import BandOrder
from imagery.ingest.bbox import Bbox
from imagery.ingest.grid import grid_for
from imagery.ingest.header import Header
from imagery.ingest.lists import gather
from imagery.ingest.locations import Given, Location
from imagery.ingest.passing_over import Note, of_date, pictures_among
from imagery.ingest.placement import Points
from imagery.ingest.source import Source, examine
from imagery.ingest.stretching import share_stretches
from imagery.progress import Progress, silent

MARGIN_CELLS = 3
"""A file this near an area may share a cell with it, or a window of the mapper."""
MAX_SPAN_METERS = 2_000_000
"""A file of a continent has no sound outline in one UTM zone, and is left for `check_fits` to judge."""


def open_sources(
    locations: Sequence[Given],
    *,
    crs: str | None = None,
    gsd: float | None = None,
    bbox: Bbox | None = None,
    tile_meters: float = 50,
    earlier: Sequence[Source] = (),
    known: Sequence[Source] = (),
    date: datetime.date | None = None,
    bands: BandOrder | None = None,
    note: Note = lambda remark: None,
    met: Callable[[Sequence[Location]], None] = lambda locations: None,
    progress: Progress = silent,
) -> tuple[list[Source], list[str]]:
    """Of files away from `bbox`, only the header is read. 16-bit files take after `earlier` ones.

    `note` is told of files that are passed over, as of another `date` or as outranked. `met` is told of
    the places that a message may name: those given, and those that a list led to. `known` files that are
    unchanged are not hashed again.
    """
    gathered = gather(locations, bbox, MARGIN_CELLS * tile_meters, progress)
    found, problems = gathered.images, gathered.problems
    met(gathered.met)
    headers, near, hit = [], [], False
    for done, image in enumerate(found):
        progress("Reading headers", done, len(found))
        try:
            header = image.header(crs=crs, gsd=gsd, bands=bands)
            gap = _cells_between(header, bbox, tile_meters) if bbox else 0
            headers.append(header)
            hit = hit or gap == 0
            if gap <= MARGIN_CELLS:
                near.append(header)
        except DebrislabError as error:
            problems.append(str(error))
    # An item that is near, and cannot be read, is no miss.
    if bbox and not hit and (headers or (gathered.away and not problems)):
        corners = np.concatenate([*map(_corners, headers), np.reshape(gathered.away, (-1, 2))])
        return [], [*problems, _explain_miss(bbox, corners)]
    chosen = pictures_among(of_date(near, date, note) if date else near, earlier, tile_meters, note)
    sources, by_place = [], {_place(source): source for source in known}
    for done, header in enumerate(chosen):
        progress("Reading files", done, len(chosen))
        try:
            sources.append(examine(header, by_place.get(_place(header))))
        except DebrislabError as error:
            problems.append(str(error))
    return share_stretches(sources, earlier), problems


def _place(header: Header) -> Location:
    return header.path.resolve() if isinstance(header.path, Path) else header.path


def _cells_between(header: Header, bbox: Bbox, tile_meters: float) -> float:
    if not header.georeferenced:
        raise DebrislabError(f"{header.path} lies on no map, so it is in no area. Leave out --bbox.")
    if max(header.width, header.height) * header.on_ground()[2] > MAX_SPAN_METERS:
        return 0
    grid = grid_for(header, tile_meters)
    area = grid.area(bbox)
    return math.inf if area.is_empty else float(area.distance(grid.footprint(header)))


def _explain_miss(bbox: Bbox, corners: Points) -> str:
    lons, lats = corners.T
    # Counted from the first corner, longitudes do not jump at the antimeridian.
    lons = lons[0] + (lons - lons[0] + 180) % 360 - 180
    west, east = ((degrees + 180) % 360 - 180 for degrees in (lons.min(), lons.max()))
    extent = f"{west:.5f},{lats.min():.5f},{east:.5f},{lats.max():.5f}"
    swapped = shapely.box(bbox.south, bbox.west, bbox.north, bbox.east)
    if swapped.intersects(shapely.box(west, lats.min(), east, lats.max())):
        meant = ",".join(f"{degrees:.10g}" for degrees in (bbox.south, bbox.west, bbox.north, bbox.east))
        return f"--bbox {bbox} has latitude and longitude swapped. Give west,south,east,north: {meant}"
    return f"--bbox {bbox} misses the imagery, which lies within {extent} (west,south,east,north)."


def _corners(header: Header) -> Points:
    pixels = [(x, y) for x in (0, header.width) for y in (0, header.height)]
    return header.on_ground()[0].to_ground(pixels, LONLAT)
