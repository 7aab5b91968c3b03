"""debris.tif: finished blocks as one cloud-optimised GeoTIFF, with overviews that hold only classes."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from consensus.classes import DEBRIS_CLASSES, NO_DATA, NO_DEBRIS, Mask
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.maps.raster.cog import CogWriter, RasterShape, Tile
from debrislab.maps.raster.pasting import paste
from imagery.progress import Progress, silent

RASTER_FILE = "debris.tif"
COLOURS = {NO_DEBRIS: (235, 235, 235)} | {debris.value: debris.colour for debris in DEBRIS_CLASSES}
TILE_SIDES = (512, 1024, 2048, 4096)
MAX_ABSENT_TILES = 100_000
"""Each takes 12 bytes of the file's index, so a map that is mostly empty ground gets larger tiles."""
CACHED_BLOCKS = 6


def write_debris_raster(blocks: FinishedBlocks, path: Path, progress: Progress = silent) -> None:
    """At least one block must hold data."""
    pyramid = _Pyramid(blocks, progress)
    with tempfile.TemporaryFile(dir=path.parent) as spool, path.open("wb") as file:
        writer = CogWriter(pyramid.shape, COLOURS, spool)
        pyramid.build((pyramid.shape.levels - 1, 0, 0), writer)
        writer.write(file)


def halved(classes: Mask) -> Mask:
    """The commonest class of each 2 x 2 pixels that hold data. A tie goes to the denser class."""
    result = np.full(np.floor_divide(classes.shape, 2), NO_DATA, np.uint8)
    most = np.ones_like(result)
    for value in sorted(COLOURS):
        found = (classes == value).view(np.uint8)
        rows = found[::2] + found[1::2]
        count = rows[:, ::2] + rows[:, 1::2]
        result[count >= most] = value
        np.maximum(most, count, out=most)
    return result


class _Pyramid:
    """Builds each tile from the four under it, depth first, so that few are in memory at a time."""

    def __init__(self, blocks: FinishedBlocks, progress: Progress) -> None:
        self._classes = lru_cache(CACHED_BLOCKS)(blocks.classes)
        self._side = blocks.grid.block_pixels
        self._progress, self._done = progress, 0
        listed = list(blocks)
        self._left, self._top, right, bottom = self._data_box(listed)
        meters = blocks.grid.meters_per_pixel
        self.shape = _padded(
            RasterShape(
                width=right - self._left,
                height=bottom - self._top,
                levels=1,
                tile_pixels=TILE_SIDES[0],
                epsg=blocks.grid.epsg,
                west=self._left * meters,
                north=-self._top * meters,
                meters_per_pixel=meters,
            ),
            filled_pixels=len(listed) * self._side**2,
        )
        self._blocks_under: dict[Tile, list[Block]] = {}
        for block in listed:
            for tile in self._tiles_over(block):
                self._blocks_under.setdefault(tile, []).append(block)
        self._occupied = {
            (level, row >> level, column >> level)
            for _, row, column in self._blocks_under
            for level in range(self.shape.levels)
        }

    def build(self, tile: Tile, writer: CogWriter) -> Mask:
        level, row, column = tile
        side = self.shape.tile_pixels
        values = np.full((side, side), NO_DATA, np.uint8)
        if level == 0:
            self._progress(f"Writing {RASTER_FILE}", self._done, len(self._blocks_under))
            self._done += 1
            for block in self._blocks_under[tile]:
                x, y = self._corner(block)
                paste(self._classes(block), values, x - column * side, y - row * side)
        else:
            for down, across in product(range(2), repeat=2):
                if (under := (level - 1, 2 * row + down, 2 * column + across)) in self._occupied:
                    paste(halved(self.build(under, writer)), values, across * side // 2, down * side // 2)
        if (values != NO_DATA).any():
            writer.add(tile, values)
        return values

    def _corner(self, block: Block) -> tuple[int, int]:
        """In the raster's pixels."""
        return block[0] * self._side - self._left, -(block[1] + 1) * self._side - self._top

    def _tiles_over(self, block: Block) -> Iterator[Tile]:
        side = self.shape.tile_pixels
        rows, columns = (
            range(max(0, start // side), min(limit, math.ceil((start + self._side) / side)))
            for start, limit in zip(self._corner(block)[::-1], self.shape.tiles(0), strict=True)
        )
        return product([0], rows, columns)

    def _data_box(self, blocks: Sequence[Block]) -> tuple[int, int, int, int]:
        """(left, top, right, bottom) in pixels east and south of the UTM origin."""
        columns, rows = zip(*blocks, strict=True)
        outer_columns, outer_rows = (min(columns), max(columns)), (min(rows), max(rows))
        xs: list[int] = []
        ys: list[int] = []
        for column, row in blocks:
            if column in outer_columns or row in outer_rows:
                data = self._classes((column, row)) != NO_DATA
                for ends, start, line in ((xs, column, data.any(0)), (ys, -row - 1, data.any(1))):
                    ends.append(start * self._side + int(line.argmax()))
                    ends.append((start + 1) * self._side - int(line[::-1].argmax()))
        return min(xs), min(ys), max(xs), max(ys)


def _padded(shape: RasterShape, filled_pixels: int) -> RasterShape:
    """With its tile size and levels chosen, and sides that halve exactly: no overview then lies askew."""
    empty_pixels = shape.width * shape.height - filled_pixels
    side = next((side for side in TILE_SIDES if empty_pixels / side**2 <= MAX_ABSENT_TILES), TILE_SIDES[-1])
    halvings = ((max(shape.width, shape.height) - 1) // side).bit_length()
    width, height = (math.ceil(length / 2**halvings) << halvings for length in (shape.width, shape.height))
    return replace(shape, width=width, height=height, levels=halvings + 1, tile_pixels=side)
