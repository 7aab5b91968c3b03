"""Asking, before anything is stored, whether files belong in a flight with what it holds."""

from collections.abc import Sequence

from db.schema.tables import Flight
from db.tiles.lookups import picture_hash_at, source_hashes_of
from debrislab.ingest.options import FileGroup, Question
from debrislab.ingest.stored_tiles import cell_of, tiles_as_sources, tiles_not_from
from debrislab.project.opening import OpenProject
from imagery.images import Picture, read_picture
from imagery.ingest import Bbox, Cell, Grid, Mosaic, SeveralMoments, Source, check_one_moment
from imagery.ingest.cutting import evenly
from imagery.ingest.moments import MOST_NAMED
from imagery.progress import Progress

MOST_TILES_COMPARED = 48


def check_against_flight(
    project: OpenProject,
    flight: Flight | None,
    grid: Grid,
    new: Sequence[Source],
    earlier: Sequence[Source],
    bbox: Bbox | None,
    progress: Progress,
) -> None:
    """Raises `SeveralMoments`. `flight` is None if it holds nothing."""

    def stored(cell: Cell) -> Picture | None:
        with project.store.read() as session:
            content_hash = flight and picture_hash_at(session, flight, *cell)
        path = project.tile_path(content_hash) if content_hash else None
        return read_picture(path) if path and path.exists() else None

    known = {source.sha256 for source in (*new, *earlier)}
    earlier = [*earlier, *(_tiles_of_unknown_files(project, flight, grid, new, known) if flight else ())]
    check_one_moment(grid, new, earlier, command="ingest", bbox=bbox, stored=stored, progress=progress)


def _tiles_of_unknown_files(
    project: OpenProject, flight: Flight, grid: Grid, new: Sequence[Source], known: set[str]
) -> list[Source]:
    """Some of those under the `new` files. An older version left such tiles when it was stopped."""
    with project.store.read() as session:
        if source_hashes_of(session, flight) <= known:
            return []
    tiles = {cell_of(tile)[:2]: tile for tile in tiles_not_from(project, flight, known)}
    under = [tiles[cell] for cell in Mosaic(grid, new).sources_of(list(tiles))] if tiles else []
    return tiles_as_sources(project, evenly(under, MOST_TILES_COMPARED))


def as_question(error: SeveralMoments, files: int) -> Question:
    groups = [
        FileGroup(str(moment.date) if moment.date else None, [str(source.path) for source in moment.sources])
        for moment in error.moments
        if not moment.earlier
    ]
    return Question(groups[:MOST_NAMED], files)
