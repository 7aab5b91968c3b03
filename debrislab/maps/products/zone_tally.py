"""Square metres by class and zone. Each zone is counted on its own, so zones may overlap."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import shapely

from debrislab.maps.products.counting import CLASSES, PixelCounter
from debrislab.maps.products.ground import extent_of, lonlat_bounds, pixel_m2
from debrislab.maps.products.polygons import Shapes
from debrislab.maps.products.zones import Zones
from debrislab.maps.raster.blocks import Block, BlockGrid
from imagery.files.crs import LONLAT, projected
from imagery.layers.placing import STRAIGHT_DEGREES

ZONES_AT_ONCE = 100


class Coverage(StrEnum):
    """How much of a zone the imagery shows."""

    WHOLE = "whole"
    PARTIAL = "partial"
    OUTSIDE = "outside"
    TOO_SMALL = "under a pixel"
    NO_POLYGON = "no polygon"


class ZoneTally:
    def __init__(
        self, zones: Zones, grid: BlockGrid, blocks: Sequence[Block], classes: int = len(CLASSES)
    ) -> None:
        """`classes` is how many values the blocks' counters count."""
        self.zones, self._grid, self._blocks = zones, grid, blocks
        self.m2 = np.zeros((len(zones.shapes), classes))
        self._meets_no_data = np.zeros(len(zones.shapes), bool)
        self._shapes = shapely.orient_polygons(in_map_pixels(zones.shapes, grid, blocks))
        self._tree = shapely.STRtree(self._shapes)

    def add(self, block: Block, counter: PixelCounter) -> None:
        near, corner = self._tree.query(self._square(block)), self._grid.corner(block)
        each = pixel_m2(self._grid, block)
        for start in range(0, len(near), ZONES_AT_ONCE):
            some = near[start : start + ZONES_AT_ONCE]
            by_class, pixels = counter.in_shapes(self._shapes[some], corner)
            self.m2[some] += by_class * each
            self._meets_no_data[some] |= pixels > by_class.sum(axis=1)

    def coverage(self) -> list[Coverage]:
        mapped = shapely.union_all([self._square(block) for block in self._blocks])
        # Half a pixel more holds no pixel's centre, and forgives a zone that was drawn along the edge.
        mapped = mapped.buffer(0.49, join_style="mitre")
        shapely.prepare(mapped)
        whole, counted = shapely.covers(mapped, self._shapes) & ~self._meets_no_data, self.m2.any(axis=1)
        kinds = np.select(
            [shapely.is_empty(self.zones.shapes), counted & whole, counted, whole],
            [Coverage.NO_POLYGON, Coverage.WHOLE, Coverage.PARTIAL, Coverage.TOO_SMALL],
            Coverage.OUTSIDE,
        )
        return list(map(Coverage, kinds))

    def _square(self, block: Block) -> shapely.Polygon:
        (left, top), side = self._grid.corner(block), self._grid.block_pixels
        return shapely.box(left, top, left + side, top + side)


def in_map_pixels(shapes: Shapes, grid: BlockGrid, blocks: Sequence[Block]) -> Shapes:
    """From degrees, and cut off a little outside the map, as its CRS can't place ground far away."""
    west, south, east, north = lonlat_bounds(grid.epsg, extent_of(grid, blocks))
    east += 360 * (east < west)
    around = shapely.union_all(
        [shapely.box(west + turn, south, east + turn, north) for turn in (-360, 0, 360)]
    )
    around = around.buffer(STRAIGHT_DEGREES, join_style="mitre")
    shapely.prepare(around)
    shapes, reaches_out = shapes.copy(), ~shapely.covers(around, shapes)
    shapes[reaches_out] = shapely.segmentize(
        shapely.intersection(shapes[reaches_out], around), STRAIGHT_DEGREES
    )
    step = grid.meters_per_pixel
    in_pixels: Shapes = shapely.transform(
        projected(shapes, LONLAT, grid.crs), lambda points: points / (step, -step)
    )
    return in_pixels
