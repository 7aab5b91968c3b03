"""Cutting georeferenced sources into grid cells, each filled from the best source that covers it."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from itertools import product, repeat

import numpy as np
import shapely

from imagery.ingest.cell_canvas import CellCanvas
from imagery.ingest.grid import Grid
from imagery.ingest.rasters import UnreadableRaster
from imagery.ingest.reader import OpenReaders
from imagery.ingest.selection import find_neighbours, whole_sources, without_copies
from imagery.ingest.source import Source
from imagery.ingest.tiles import CutReport, CutTile, tile_pixels
from imagery.ingest.warping import Cell, view_cells
from imagery.progress import Progress, silent

BLOCK_PIXELS = 2048
MAX_BLOCK_CELLS = 16
"""Cells are read in square blocks of at most this many pixels, and cells, a side."""
MAX_THREADS = 8
TOUCH = 1e-4
"""A source that reaches less than this share into a cell only borders it."""


def cut_cells(
    grid: Grid,
    new: Sequence[Source],
    earlier: Sequence[Source],
    report: CutReport,
    progress: Progress = silent,
) -> Iterator[CutTile]:
    """Every cell that a `new` source touches, once. `earlier` sources fill these cells too, by priority."""
    new = whole_sources(without_copies(new, earlier), report, progress)
    footprints = {source: grid.footprint(source) for source in new}
    footprints |= find_neighbours(grid, footprints, earlier, report)
    threads = min(MAX_THREADS, os.cpu_count() or 1)
    with closing(OpenReaders()) as readers, ThreadPoolExecutor(threads) as pool:
        mosaic = _Mosaic(grid, footprints, set(new), report, readers, pool)
        total = sum(math.prod(map(len, _cell_ranges(footprints[source]))) for source in new)
        done = 0
        # File by file and north to south, because JPEG, PNG and striped TIFF files only read fast that way.
        for source in sorted(new, key=mosaic.ranks.__getitem__):
            for cells in _blocks(footprints[source], _block_side(grid, source)):
                progress("Cutting tiles", done, total)
                yield from mosaic.cut(source, cells)
                done += len(cells)
        progress("Cutting tiles", total, total)


class _Mosaic:
    def __init__(
        self,
        grid: Grid,
        footprints: dict[Source, shapely.Polygon],
        new: set[Source],
        report: CutReport,
        readers: OpenReaders,
        pool: Executor,
    ) -> None:
        self._sources = sorted(footprints, key=lambda source: (source.priority, footprints[source].bounds))
        self.ranks = {source: rank for rank, source in enumerate(self._sources)}
        self._index = shapely.STRtree([footprints[source] for source in self._sources])
        self._grid = grid
        self._new = new
        self._report = report
        self._readers = readers
        self._pool = pool

    def cut(self, owner: Source, cells: list[Cell]) -> Iterator[CutTile]:
        """Those of `cells` whose best new source is `owner`, so that no cell is cut twice."""
        owned = {
            cell: sources
            for cell, sources in self._sources_of(cells).items()
            if next((source for source in sources if source in self._new), None) is owner
        }
        # An earlier source may be finer than the owner, and then needs smaller blocks.
        side = min((_block_side(self._grid, sources[0]) for sources in owned.values()), default=1)
        west, north = cells[0]
        parts: dict[Cell, dict[Cell, list[Source]]] = defaultdict(dict)
        for (column, row), sources in owned.items():
            parts[(column - west) // side, (north - row) // side][column, row] = sources
        for part in parts.values():
            yield from self._cut_block(part)

    def _sources_of(self, cells: list[Cell]) -> dict[Cell, list[Source]]:
        """The sources that touch each cell, best first."""
        west, south = np.transpose(cells)
        boxes = shapely.box(west + TOUCH, south + TOUCH, west + 1 - TOUCH, south + 1 - TOUCH)
        touching = defaultdict(list)
        for cell, rank in sorted(self._index.query(boxes, predicate="intersects").T.tolist()):
            touching[cells[cell]].append(self._sources[rank])
        return touching

    def _cut_block(self, block: dict[Cell, list[Source]]) -> Iterator[CutTile]:
        canvases = {cell: CellCanvas() for cell in block}
        touching = {source for sources in block.values() for source in sources}
        for source in sorted(touching, key=self.ranks.__getitem__):
            unfilled = [cell for cell in block if source in block[cell] and not canvases[cell].is_full]
            if unfilled and source.path not in self._report.failures:
                self._fill(source, {cell: canvases[cell] for cell in unfilled})
        # A cell that a damaged file has left a gap in is a half tile, unless a whole new file gave to it.
        whole = {source.sha256 for source in touching & self._new if source.path not in self._report.failures}
        cells = [
            cell
            for cell, sources in block.items()
            if whole.intersection(canvases[cell].hashes)
            or not any(source.path in self._report.failures for source in sources if source in self._new)
        ]
        for tile in self._pool.map(CellCanvas.to_tile, map(canvases.pop, cells), cells, repeat(self._grid)):
            if tile:
                yield tile
            else:
                self._report.left_out += 1

    def _fill(self, source: Source, canvases: dict[Cell, CellCanvas]) -> None:
        try:
            views = view_cells(self._readers[source], self._grid, list(canvases))
        except UnreadableRaster as error:
            self._report.failures[source.path] = str(error)
            return
        size = _tile_size(self._grid, source)
        list(self._pool.map(lambda cell: canvases[cell].fill_gaps(views[cell], size, source.sha256), views))


def _tile_size(grid: Grid, source: Source) -> int:
    return tile_pixels(grid.tile_meters, source.on_ground()[1])


def _block_side(grid: Grid, source: Source) -> int:
    return min(MAX_BLOCK_CELLS, BLOCK_PIXELS // _tile_size(grid, source))


def _cell_ranges(footprint: shapely.Polygon) -> tuple[range, range]:
    """Columns from west to east, and rows from north to south."""
    west, south, east, north = footprint.bounds
    columns = range(math.floor(west + TOUCH), math.floor(east - TOUCH) + 1)
    return columns, range(math.floor(south + TOUCH), math.floor(north - TOUCH) + 1)[::-1]


def _blocks(footprint: shapely.Polygon, side: int) -> Iterator[list[Cell]]:
    """Each block starts with its north-west cell."""
    columns, rows = _cell_ranges(footprint)
    for top, left in product(range(0, len(rows), side), range(0, len(columns), side)):
        yield [(column, row) for row in rows[top : top + side] for column in columns[left : left + side]]
