"""Where the model's windows lie, and how much each of their pixels counts.

Map pixels count east and south from the UTM origin. A window belongs to the block that holds its north-west
corner, so a block's windows cover its frame: the block, and a rim of one overlap to the east and south.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from debrislab.maps.raster.blocks import Block, BlockGrid
from imagery.ingest import Grid

OVERLAPS_A_WINDOW = 8
"""Windows that share an eighth of their side are 1.31 times as many as the tiles of the same ground."""
BLOCK_WINDOWS = 8


@dataclass(frozen=True)
class Layout:
    tiles: Grid
    """A window is as large as one of its cells."""
    window: int
    overlap: int
    """Both in map pixels."""
    block_windows: int = BLOCK_WINDOWS

    @property
    def stride(self) -> int:
        return self.window - self.overlap

    @property
    def grid(self) -> BlockGrid:
        return BlockGrid(
            self.tiles.epsg, self.tiles.tile_meters / self.window, self.block_windows * self.stride
        )

    @property
    def frame_pixels(self) -> int:
        return self.grid.block_pixels + self.overlap

    def frame_bounds(self, block: Block) -> tuple[float, float, float, float]:
        """(west, south, east, north) in cells."""
        (x, y), side = self.grid.corner(block), self.frame_pixels
        return x / self.window, -(y + side) / self.window, (x + side) / self.window, -y / self.window

    def places(self) -> list[tuple[slice, slice]]:
        """The rows and columns of each window in a frame."""
        starts = range(0, self.grid.block_pixels, self.stride)
        spans = [slice(start, start + self.window) for start in starts]
        return list(product(spans, spans))

    def weights(self) -> NDArray[np.float32]:
        """A window fades out as its neighbour fades in, so that the weights at every pixel add up to 1."""
        ramp = (np.arange(self.overlap) + 0.5) / self.overlap
        line = np.concatenate([ramp, np.ones(self.window - 2 * self.overlap), ramp[::-1]])
        return np.outer(line, line).astype(np.float32)


def layout_for(tiles: Grid, tile_pixels: int) -> Layout:
    """With windows of `tile_pixels`, or the few more that make the overlap whole pixels."""
    overlap = math.ceil(tile_pixels / OVERLAPS_A_WINDOW)
    return Layout(tiles, overlap * OVERLAPS_A_WINDOW, overlap)
