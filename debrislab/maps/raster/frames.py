"""Reading the imagery under a block's windows."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from rasterio import Affine
from rasterio.features import geometry_mask

from consensus.classes import Flags
from debrislab.maps.raster.blocks import Block
from debrislab.maps.raster.pasting import paste
from debrislab.maps.raster.planning import Coverage
from imagery.images import Picture
from imagery.ingest import Cell, Location, Mosaic


@dataclass(frozen=True)
class Frame:
    block: Block
    picture: Picture
    wanted: Flags
    """The pixels that hold data and lie in the survey's area."""
    damage: dict[str, str]
    """A message for each file that could not be read here, by its path. Other files fill in for it."""


class FrameReader:
    """For one thread at a time."""

    def __init__(self, coverage: Coverage) -> None:
        self._survey, self._layout = coverage, coverage.layout
        self._mosaic = Mosaic(coverage.layout.tiles, coverage.sources)

    def close(self) -> None:
        self._mosaic.close()

    def read(self, block: Block) -> Frame:
        side, window = self._layout.frame_pixels, self._layout.window
        left, top = self._layout.grid.corner(block)
        picture = Picture(np.zeros((side, side, 3), np.uint8), np.zeros((side, side), bool))
        area = self._survey.area_near(shapely.box(*self._layout.frame_bounds(block)))
        damage: dict[Location, str] = {}
        for (column, row), cell in self._mosaic.read(self._cells_under(block, area), window, damage).items():
            x, y = column * window - left, -(row + 1) * window - top
            paste(cell.pixels, picture.pixels, x, y)
            paste(cell.valid, picture.valid, x, y)
        if damage:
            # The next block opens the file afresh, so that no block depends on those before it.
            self._mosaic.close()
        wanted = picture.valid
        if area is not None:
            to_cells = Affine(1 / window, 0, left / window, 0, -1 / window, -top / window)
            wanted = wanted & geometry_mask([area], wanted.shape, to_cells, invert=True)
        return Frame(block, picture, wanted, {str(path): message for path, message in damage.items()})

    def _cells_under(self, block: Block, area: shapely.Geometry | None) -> list[Cell]:
        """North to south. Beyond the area, only those that a window in it can reach."""
        side, window = self._layout.frame_pixels, self._layout.window
        corner = self._layout.grid.corner(block)
        xs, ys = (range(at // window, (at + side - 1) // window + 1) for at in corner)
        return [
            (x, -y - 1)
            for y, x in product(ys, xs)
            if area is None or area.intersects(shapely.box(x - 1, -y - 2, x + 2, -y + 1))
        ]
