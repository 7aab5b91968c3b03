"""Cutting georeferenced sources into tiles, a grid cell each."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, repeat

import shapely

from imagery.ingest.bbox import Bbox
from imagery.ingest.cell_canvas import CellCanvas
from imagery.ingest.cells import Cell, blocks_over, touching
from imagery.ingest.grid import Grid
from imagery.ingest.mosaic import Mosaic, threads
from imagery.ingest.selection import find_neighbours, without_copies
from imagery.ingest.source import Source
from imagery.ingest.tiles import CutReport, CutTile
from imagery.ingest.waiting import ReadAhead
from imagery.progress import Progress, silent


def cut_cells(
    grid: Grid,
    new: Sequence[Source],
    earlier: Sequence[Source],
    report: CutReport,
    progress: Progress = silent,
    *,
    bbox: Bbox | None = None,
    cut_before: Mapping[str, Sequence[Bbox]] | None = None,
) -> Iterator[CutTile]:
    """Every cell that touches a `new` source and `bbox`, once. `earlier` sources fill these too, by priority.

    `cut_before` holds, by its hash, the areas of a new source that need no cutting again.
    """
    new = without_copies(new)
    to_cut = set(new)
    area = grid.area(bbox) if bbox else None
    neighbours = find_neighbours(grid, new, area, earlier, report)
    with Mosaic(grid, [*new, *neighbours]) as mosaic, ReadAhead() as ahead:
        planned = _plan(mosaic, to_cut, area, cut_before or {})
        # An earlier source may be finer than the new one, and then needs smaller blocks.
        blocks = [block for cells in planned for block in mosaic.split(mosaic.sources_of(cells))]
        done, total = 0, sum(map(len, blocks))
        # The next block is cut while the caller stores this one.
        started = (ahead.submit(_cut_block, mosaic, block, to_cut, report) for block in blocks)
        waiting = deque(islice(started, 1))
        for block in blocks:
            progress("Cutting tiles", done, total)
            tiles = waiting.popleft().result()
            waiting.extend(islice(started, 1))
            yield from tiles
            done += len(block)
        progress("Cutting tiles", total, total)


def _plan(
    mosaic: Mosaic, new: set[Source], area: shapely.Geometry | None, cut_before: Mapping[str, Sequence[Bbox]]
) -> Iterator[list[Cell]]:
    """File by file and north to south, because JPEG, PNG and striped TIFF files only read fast that way."""
    planned: set[Cell] = set()
    for source in filter(new.__contains__, mosaic.sources):
        finished = shapely.union_all([mosaic.grid.area(bbox) for bbox in cut_before.get(source.sha256, ())])
        for block in blocks_over(mosaic.footprints[source], area, mosaic.block_side(source)):
            if cells := sorted(set(block).difference(touching(finished, block)) - planned):
                planned.update(cells)
                yield cells


def _cut_block(
    mosaic: Mosaic, block: dict[Cell, list[Source]], new: set[Source], report: CutReport
) -> list[CutTile]:
    canvases = mosaic.paint(block, failures=report.failures)

    def is_sound(cell: Cell) -> bool:
        """With a gap left by a damaged new file it is a half tile, unless a whole new file gave to it."""
        sources = new.intersection(block[cell])
        whole = [source for source in sources if source.path not in report.failures]
        return len(whole) == len(sources) or any(source.sha256 in canvases[cell].hashes for source in whole)

    cells = list(filter(is_sound, block))
    with threads() as pool:
        made = pool.map(CellCanvas.to_tile, map(canvases.pop, cells), cells, repeat(mosaic.grid))
        tiles = [tile for tile in made if tile]
    report.left_out += len(cells) - len(tiles)
    return tiles
