"""Reading a map's classes anywhere, across the edges of its blocks."""

from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from consensus.classes import NO_DATA, Mask
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.pasting import paste

CACHED_BLOCKS = 12
MISPLACED_METERS = 5.0
"""How far imagery may lie from a centre line, or from another flight. NOAA states 3 to 5 m for its own."""


class ClassReader:
    """Quick for places that come block by block. Ground outside the map is no data."""

    def __init__(self, blocks: FinishedBlocks) -> None:
        self.grid, self._listed = blocks.grid, set(blocks)
        self._classes = lru_cache(CACHED_BLOCKS)(blocks.classes)

    def reaches(self, bounds: tuple[float, float, float, float]) -> bool:
        """Whether any block lies within `MISPLACED_METERS` of this ground."""
        around = np.add(bounds, np.multiply((-1, -1, 1, 1), MISPLACED_METERS))
        west, south, east, north = (around // self.grid.block_meters).astype(int).tolist()
        return not self._listed.isdisjoint(product(range(west, east + 1), range(south, north + 1)))

    def window(self, left: int, top: int, width: int, height: int) -> Mask:
        """In map pixels, as `BlockGrid.corner` counts them."""
        side, classes = self.grid.block_pixels, np.full((height, width), NO_DATA, np.uint8)
        across, down = (
            range(start // side, (start + length - 1) // side + 1)
            for start, length in ((left, width), (top, height))
        )
        for x, y in product(across, down):
            if (block := (x, -y - 1)) in self._listed:
                paste(self._classes(block), classes, x * side - left, y * side - top)
        return classes

    def at(self, east: NDArray[np.float64], north: NDArray[np.float64]) -> Mask:
        """The classes under places that lie close together. The two arrays are broadcast."""
        step = self.grid.meters_per_pixel
        x, y = np.floor(east / step).astype(np.int64), np.floor(-north / step).astype(np.int64)
        left, top = int(x.min()), int(y.min())
        around = self.window(left, top, int(x.max()) - left + 1, int(y.max()) - top + 1)
        classes: Mask = around[y - top, x - left]
        return classes
