"""What the files that stay in a flight show of the cells that a removed file gave pixels to."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import shapely

from debrislab.ingest.sources import Ingested
from debrislab.project.opening import OpenProject
from imagery.files.atomic import write_whole
from imagery.images import picture_hash
from imagery.ingest import Cell, Grid, Location, Mosaic
from imagery.ingest.cells import touching


@dataclass(frozen=True)
class Recut:
    """Its file is on disk."""

    content_hash: str
    source_hashes: list[str]
    width: int
    height: int


def sharing_cells(grid: Grid, staying: Sequence[Ingested], leaving: Sequence[Ingested]) -> list[Ingested]:
    """Those of `staying` that may lie in a cell with one of `leaving`."""
    index = shapely.STRtree([grid.footprint(one.source) for one in leaving if one.source.georeferenced])
    placed = (one for one in staying if one.source.georeferenced)
    return [one for one in placed if len(index.query(grid.footprint(one.source), "dwithin", 2**0.5))]


def recut_cells(
    project: OpenProject,
    grid: Grid,
    staying: Sequence[Ingested],
    cells: Collection[Cell],
    failures: dict[Location, str],
) -> Iterator[dict[Cell, Recut | None]]:
    """Every cell, a block at a time. One is None if an ingest of `staying` alone would not have made it."""
    asked: set[Cell] = set()
    for one in staying:
        footprint = grid.footprint(one.source)
        west, south, east, north = footprint.bounds
        near = [cell for cell in cells if west - 1 < cell[0] < east and south - 1 < cell[1] < north]
        inside = touching(footprint, near)
        asked.update(*([touching(grid.area(area), inside) for area in one.areas] or [inside]))
    with Mosaic(grid, [one.source for one in staying]) as mosaic:
        covered = mosaic.sources_of(sorted(asked)) if asked else {}
        yield dict.fromkeys(set(cells) - covered.keys())
        for block in mosaic.split(covered):
            made: dict[Cell, Recut | None] = dict.fromkeys(block)
            for cell, canvas in mosaic.paint(block, failures=failures).items():
                if tile := canvas.to_tile(cell, grid):
                    content_hash, (height, width) = picture_hash(tile.picture), tile.picture.valid.shape
                    if not project.tile_path(content_hash).exists():
                        write_whole(project.tile_path(content_hash), tile.png)
                    made[cell] = Recut(content_hash, list(tile.source_hashes), width, height)
            yield made
