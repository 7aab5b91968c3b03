"""Reading a map's classes or imagery anywhere, across the edges of its blocks."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from consensus.classes import NO_DATA, Mask
from debrislab.maps.raster.blocks import PREVIEW_PIXELS, Block, BlockGrid, FinishedBlocks
from debrislab.maps.raster.pasting import paste

CACHED_BLOCKS = 12
FINEST_GREY_METERS = 0.78
"""That of a block's picture for 50 m tiles."""


class BlockReader:
    """Quick for places that come block by block. Ground outside the map is no data."""

    def __init__(self, grid: BlockGrid, listed: Iterable[Block], read: Callable[[Block], Mask]) -> None:
        self.grid, self._listed, self._read = grid, set(listed), lru_cache(CACHED_BLOCKS)(read)

    def reaches(self, bounds: tuple[float, float, float, float], meters: float) -> bool:
        """Whether any block lies within `meters` of this ground."""
        around = np.add(bounds, np.multiply((-1, -1, 1, 1), meters))
        west, south, east, north = (around // self.grid.block_meters).astype(int).tolist()
        return not self._listed.isdisjoint(product(range(west, east + 1), range(south, north + 1)))

    def window(self, left: int, top: int, width: int, height: int) -> Mask:
        """In map pixels, as `BlockGrid.corner` counts them."""
        side, values = self.grid.block_pixels, np.full((height, width), NO_DATA, np.uint8)
        across, down = (
            range(start // side, (start + length - 1) // side + 1)
            for start, length in ((left, width), (top, height))
        )
        for x, y in product(across, down):
            if (block := (x, -y - 1)) in self._listed:
                paste(self._read(block), values, x * side - left, y * side - top)
        return values

    def at(self, east: NDArray[np.float64], north: NDArray[np.float64]) -> Mask:
        """The values under places that lie close together. The two arrays are broadcast."""
        step = self.grid.meters_per_pixel
        x, y = np.floor(east / step).astype(np.int64), np.floor(-north / step).astype(np.int64)
        left, top = int(x.min()), int(y.min())
        around = self.window(left, top, int(x.max()) - left + 1, int(y.max()) - top + 1)
        values: Mask = around[y - top, x - left]
        return values


class ClassReader(BlockReader):
    def __init__(self, blocks: FinishedBlocks) -> None:
        super().__init__(blocks.grid, blocks, blocks.classes)


class GreyReader(BlockReader):
    """The brightness of the map's own small pictures, which outlast the files that they came from."""

    def __init__(self, blocks: FinishedBlocks) -> None:
        meters = blocks.grid.block_meters
        side = min(PREVIEW_PIXELS, blocks.grid.block_pixels, int(meters / FINEST_GREY_METERS))

        def grey(block: Block) -> Mask:
            picture = blocks.preview(block)
            levels, valid = (
                np.asarray(Image.fromarray(one).convert("L").resize((side, side), Image.Resampling.BOX))
                for one in (picture.pixels, picture.valid)
            )
            return np.where(valid == 255, np.minimum(levels, NO_DATA - 1), np.uint8(NO_DATA))

        super().__init__(BlockGrid(blocks.grid.epsg, meters / side, side), blocks, grey)
