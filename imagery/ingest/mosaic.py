"""Several sources as one picture on a grid: each pixel comes from the best source that has it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import shapely

from imagery.images import Picture
from imagery.ingest.bbox import Bbox
from imagery.ingest.cell_canvas import CellCanvas
from imagery.ingest.cells import Cell, blocks_over, boxes_of
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.grid import Grid
from imagery.ingest.locations import Location
from imagery.ingest.reader import OpenReaders
from imagery.ingest.selection import without_copies
from imagery.ingest.source import Source
from imagery.ingest.tiles import MAX_TILE_PIXELS, tile_pixels
from imagery.ingest.warping import view_cells

BLOCK_PIXELS = 2048
MAX_BLOCK_CELLS = 16
"""Cells are read in square blocks of at most this many pixels, and cells, a side."""
MAX_THREADS = 8


class Mosaic:
    """Keeps files open until it is closed. It can be pickled, and serves one thread at a time."""

    def __init__(self, grid: Grid, sources: Sequence[Source]) -> None:
        self.grid = grid
        self.footprints = {source: grid.footprint(source) for source in without_copies(sources)}
        self.sources = sorted(self.footprints, key=lambda one: (one.priority, self.footprints[one].bounds))
        self._ranks = {source: rank for rank, source in enumerate(self.sources)}
        self._index = shapely.STRtree([self.footprints[source] for source in self.sources])
        self._readers = OpenReaders()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.grid, self.sources)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._readers.close()

    def cells(self, bbox: Bbox | None = None) -> list[Cell]:
        """Those that touch a source's outline, and `bbox`: north to south, then west to east."""
        area = self.grid.area(bbox) if bbox else None
        found = {
            cell
            for footprint in self.footprints.values()
            for block in blocks_over(footprint, area, MAX_BLOCK_CELLS)
            for cell in block
        }
        return sorted(found, key=lambda cell: (-cell[1], cell[0]))

    def sources_of(self, cells: Sequence[Cell]) -> dict[Cell, list[Source]]:
        """The sources that touch each cell, best first. Cells that none touches are left out."""
        found = defaultdict(list)
        for cell, rank in sorted(self._index.query(boxes_of(cells), predicate="intersects").T.tolist()):
            found[cells[cell]].append(self.sources[rank])
        return dict(found)

    def read(
        self, cells: Sequence[Cell], size: int | None = None, failures: dict[Location, str] | None = None
    ) -> dict[Cell, Picture]:
        """Each cell that holds any data, `size` px a side, or else at its best source's resolution."""
        pictures: dict[Cell, Picture] = {}
        for block in self.split(self.sources_of(cells), size):
            canvases = self.paint(block, size, failures)
            pictures |= {cell: picture for cell in block if (picture := canvases[cell].finish())}
        return pictures

    def block_side(self, source: Source, size: int | None = None) -> int:
        """In cells."""
        return max(1, min(MAX_BLOCK_CELLS, BLOCK_PIXELS // (size or self.tile_size(source))))

    def split(
        self, cells: dict[Cell, list[Source]], size: int | None = None
    ) -> list[dict[Cell, list[Source]]]:
        """Into blocks that are small enough to paint at once."""
        if not cells:
            return []
        side = min(self.block_side(sources[0], size) for sources in cells.values())
        west, north = min(column for column, _ in cells), max(row for _, row in cells)
        blocks: dict[Cell, dict[Cell, list[Source]]] = defaultdict(dict)
        for (column, row), sources in cells.items():
            blocks[(north - row) // side, (column - west) // side][column, row] = sources
        return [blocks[place] for place in sorted(blocks)]

    def paint(
        self,
        block: dict[Cell, list[Source]],
        size: int | None = None,
        failures: dict[Location, str] | None = None,
    ) -> dict[Cell, CellCanvas]:
        """A source that fails raises `UnreadableRaster`; or joins `failures`, and is passed over."""
        canvases = {cell: CellCanvas() for cell in block}
        touching = {source for sources in block.values() for source in sources}
        for source in sorted(touching, key=self._ranks.__getitem__):
            unfilled = {
                cell: canvases[cell] for cell in block if source in block[cell] and not canvases[cell].is_full
            }
            if not unfilled or source.path in (failures or ()):
                continue
            try:
                self._fill(source, unfilled, size)
            except UnreadableRaster as error:
                if failures is None:
                    self.close()  # A later try opens the file afresh.
                    raise
                failures[source.path] = str(error)
        return canvases

    def _fill(self, source: Source, canvases: dict[Cell, CellCanvas], size: int | None) -> None:
        views = view_cells(self._readers[source], self.grid, list(canvases), size or MAX_TILE_PIXELS)
        side = size or self.tile_size(source)
        with threads() as pool:
            list(pool.map(lambda cell: canvases[cell].fill_gaps(views[cell], side, source.sha256), views))

    def tile_size(self, source: Source) -> int:
        return tile_pixels(self.grid.tile_meters, source.on_ground()[1])


def threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
