"""A project's own tiles as imagery to map, in place of files that the web app can't read."""

from collections.abc import Sequence
from dataclasses import replace

from db.schema.tables import Event, Tile
from db.tiles.records import list_tiles
from debrislab.project.opening import OpenProject
from imagery.files.crs import parse_crs
from imagery.ingest import Source, UnreadableRaster
from imagery.ingest.header import Header
from imagery.ingest.placement import Placement
from imagery.ingest.source import examine
from imagery.progress import Progress


def tiles_in_place_of(
    project: OpenProject, event: Event, lost: Sequence[Source], progress: Progress
) -> tuple[list[Source], int]:
    """A source for each tile that `lost` files gave pixels to, and how many more can't be read."""
    taken = {source.sha256: source.flown for source in lost}
    with project.store.read() as session:
        of_event = (tile for tile in list_tiles(session) if tile.event_id == event.id)
        tiles = [tile for tile in of_event if taken.keys() & tile.source_hashes]
    crs, sources, unreadable = parse_crs(f"EPSG:{event.epsg}").to_wkt(), [], 0
    for done, tile in enumerate(tiles):
        progress("Reading stored tiles", done, len(tiles))
        column, row, meters = cell_of(tile)
        step, date = meters / tile.width, next(taken[one] for one in tile.source_hashes if one in taken)
        placement = Placement(crs, (step, 0, column * meters, 0, -step, (row + 1) * meters))
        path = project.tile_path(tile.content_hash)
        try:
            source = examine(Header(path, tile.width, tile.height, placement, (step, step), None, date))
        except UnreadableRaster:
            unreadable += 1
        else:
            # A tile's white corner is a roof, as its collar is already flagged.
            sources.append(replace(source, white_corner=False))
    return sources, unreadable


def cell_of(tile: Tile) -> tuple[int, int, float]:
    """The column, row and side in metres of a georeferenced tile."""
    assert tile.cell_column is not None and tile.cell_row is not None and tile.event.tile_meters
    return tile.cell_column, tile.cell_row, tile.event.tile_meters
