"""A project's own tiles as imagery, in place of files that are unknown or can't be read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from db.schema.tables import Flight, Tile
from db.tiles.lookups import cells_of
from db.tiles.records import cell_tiles
from debrislab.project.opening import OpenProject
from imagery.files.crs import LONLAT, parse_crs
from imagery.ingest import Source, UnreadableRaster
from imagery.ingest.header import Header
from imagery.ingest.placement import Placement, Points, reproject
from imagery.ingest.source import examine
from imagery.progress import Progress, silent


def tiles_not_from(project: OpenProject, flight: Flight, readable: set[str]) -> list[Tile]:
    """Those that have pixels from any other source than these, which are given by their hashes."""
    with project.store.read() as session:
        return [
            tile for tile in cell_tiles(session, flight.id) if not readable.issuperset(tile.source_hashes)
        ]


def tiles_as_sources(
    project: OpenProject, tiles: Sequence[Tile], progress: Progress = silent
) -> list[Source]:
    """Of one flight. Those that can't be read are left out."""
    if not tiles:
        return []
    crs, sources = parse_crs(f"EPSG:{tiles[0].event.epsg}").to_wkt(), []
    for done, tile in enumerate(tiles):
        progress("Reading stored tiles", done, len(tiles))
        column, row, meters = cell_of(tile)
        step = meters / tile.width
        placement = Placement(crs, (step, 0, column * meters, 0, -step, (row + 1) * meters))
        path = project.tile_path(tile.content_hash)
        with suppress(UnreadableRaster):
            source = examine(Header(path, tile.width, tile.height, placement, (step, step), None, None))
            # A tile's white corner is a roof, as its collar is already flagged.
            sources.append(replace(source, white_corner=False))
    return sources


def tile_corners(project: OpenProject, flight: Flight) -> Points:
    """Of all its tiles, in longitude and latitude."""
    with project.store.read() as session:
        cells = np.reshape([(column, row) for _, column, row in cells_of(session, flight.id)], (-1, 1, 2))
    corners = np.unique((cells + np.array([(0, 0), (0, 1), (1, 0), (1, 1)])).reshape(-1, 2), axis=0)
    return reproject(corners * (flight.event.tile_meters or 0), f"EPSG:{flight.event.epsg}", LONLAT)


def cell_of(tile: Tile) -> tuple[int, int, float]:
    """The column, row and side in metres of a georeferenced tile."""
    assert tile.cell_column is not None and tile.cell_row is not None and tile.event.tile_meters
    return tile.cell_column, tile.cell_row, tile.event.tile_meters
