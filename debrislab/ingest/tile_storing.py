"""Freshly cut tiles become files and rows of the project."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from itertools import islice

from db.engines.store import Session
from db.schema.tables import Flight
from db.schema.vocabulary import Split
from db.tiles.before import store_before_tile
from db.tiles.records import NewTile, Stored, cell_origin, store_tile
from debrislab.project.opening import OpenProject
from debrislab.search.index import SurveyIndex
from debrislab.splits.assigning import Splitter
from imagery.files.atomic import write_whole
from imagery.files.names import safe_file_name
from imagery.images import picture_hash
from imagery.ingest import Cell, CutTile, Grid

TILES_PER_COMMIT = 100


def store_tiles(
    project: OpenProject,
    flight: Flight,
    grid: Grid | None,
    tiles: Iterable[CutTile],
    splitter: Splitter,
    unreadable_sources: Callable[[], Collection[str]] = tuple,
    with_commit: Callable[[Session, list[Stored]], None] = lambda session, outcomes: None,
) -> Iterator[Stored]:
    """Yields what became of each. Sources can prove unreadable midway, so each commit asks again."""
    saved = (_save(project, flight, grid, tile) for tile in tiles)
    store = store_before_tile if flight.is_before else store_tile
    while batch := list(islice(saved, TILES_PER_COMMIT)):
        unreadable = unreadable_sources()
        batch = batch if flight.is_before else splitter.with_splits(batch)
        # No two cells share a name or an origin, so their rows can be written together. Plain images may.
        with project.store.write() as session, session.no_autoflush if grid else nullcontext():
            outcomes = [store(session, tile, unreadable) for tile in batch]
            with_commit(session, outcomes)
        if "improved" in outcomes:
            SurveyIndex(project).note_new_pictures()
        yield from outcomes


def cell_stem(flight: Flight, cell: Cell) -> str:
    prefix = flight.event.name if flight.is_first else f"{flight.event.name}_{flight.name}"
    return safe_file_name("{}_e{}_n{}".format(prefix, *cell))


def _save(project: OpenProject, flight: Flight, grid: Grid | None, tile: CutTile) -> NewTile:
    """Writes the tile's file, which must be on disk before any row names it."""
    event, content_hash = flight.event, picture_hash(tile.picture)
    path = project.tile_path(content_hash)
    if not path.exists():
        write_whole(path, tile.png)
    column = row = longitude = latitude = None
    if tile.cell and grid:
        column, row = tile.cell
        longitude, latitude = grid.lonlat(column, row)
        stem, origin = cell_stem(flight, tile.cell), cell_origin(column, row)
    else:
        stem, origin = tile.name, f"{tile.source_hashes[0]}/{content_hash}"
    height, width = tile.picture.valid.shape
    return NewTile(
        event_id=event.id,
        flight_id=flight.id,
        stem=stem,
        origin=origin,
        cell_column=column,
        cell_row=row,
        longitude=longitude,
        latitude=latitude,
        block=tile.split_key,
        split=Split.TRAIN,  # Until the splitter has seen its whole batch.
        content_hash=content_hash,
        source_hashes=list(tile.source_hashes),
        cut_from=tile.cut_from,
        width=width,
        height=height,
        meters_per_pixel=tile.meters_per_pixel,
    )
