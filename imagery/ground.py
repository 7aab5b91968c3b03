"""Whether two sets of cells show the same ground, whatever their UTM zones and sizes."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from imagery.files.crs import projected
from imagery.ingest import Cell, Grid

Shapes = NDArray[np.object_]
Bounds = tuple[float, float, float, float]
"""West, south, east and north, in cells."""

SLIVER_METERS = 2
"""Files that adjoin overlap by a pixel or two."""
STEP_METERS = 500
_EARTH = pyproj.Geod(ellps="WGS84")


def strips_of(cells: Iterable[Cell]) -> Shapes:
    """A box for each run of cells from west to east.

    >>> [strip.bounds for strip in strips_of([(1, 7), (0, 7), (3, 7), (1, 7)])]
    [(0.0, 7.0, 2.0, 8.0), (3.0, 7.0, 4.0, 8.0)]
    """
    rows, columns = np.unique(np.array(list(cells), np.int64).reshape(-1, 2)[:, ::-1], axis=0).T
    begins = np.ones(len(rows), bool)
    begins[1:] = (np.diff(rows) != 0) | (np.diff(columns) != 1)
    ends = np.roll(begins, -1)
    return np.asarray(shapely.box(columns[begins], rows[begins], columns[ends] + 1, rows[ends] + 1))


def meters_apart(grid: Grid, bounds: Bounds, other_grid: Grid, other_bounds: Bounds) -> float:
    """At least. A zone can't place shapes from far away, so ask this first."""

    def circle(grid: Grid, bounds: Bounds) -> tuple[tuple[float, float], float]:
        west, south, east, north = bounds
        centre = grid.lonlat(math.floor((west + east) / 2), math.floor((south + north) / 2))
        return centre, (0.51 * math.hypot(east - west, north - south) + 1) * grid.tile_meters

    (centre, radius), (other_centre, other_radius) = circle(grid, bounds), circle(other_grid, other_bounds)
    return max(float(_EARTH.inv(*centre, *other_centre)[2]) - radius - other_radius, 0)


def _regrid(shapes: Shapes, grid: Grid, onto: Grid) -> Shapes:
    meters = shapely.transform(shapes, lambda points: points * grid.tile_meters)
    if grid.epsg != onto.epsg:
        meters = projected(shapely.segmentize(meters, STEP_METERS), grid.crs, onto.crs)
    return np.asarray(shapely.transform(meters, lambda points: points / onto.tile_meters))


class Ground:
    """Shapes that don't overlap, measured in cells. `pictured` is the part that files cover, if known."""

    def __init__(self, grid: Grid, shapes: Shapes, pictured: shapely.Geometry | None = None) -> None:
        self.grid, self.shapes, self.pictured = grid, shapes, pictured

    @cached_property
    def _index(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    @property
    def bounds(self) -> Bounds:
        west, south, east, north = shapely.total_bounds(self.shapes)
        return west, south, east, north

    def _parts_under(self, shapes: Shapes) -> tuple[NDArray[np.intp], Shapes]:
        theirs, mine = self._index.query(shapes, "intersects")
        return theirs, shapely.intersection(shapes[theirs], self.shapes[mine])

    def shares_of(self, grid: Grid, shapes: Sequence[shapely.Geometry]) -> NDArray[np.float64]:
        """How much of each shape, from 0 to 1, lies on this ground."""
        moved = _regrid(np.array(shapes, object), grid, self.grid)
        which, parts = self._parts_under(moved)
        return np.asarray(np.bincount(which, shapely.area(parts), len(moved)) / shapely.area(moved))

    def m2_shared_with(self, other: "Ground") -> float:
        """Slivers count for nothing."""
        _, parts = self._parts_under(_regrid(other.shapes, other.grid, self.grid))
        common = shapely.union_all(parts[shapely.area(parts) > 0])
        for ground in (self, other):
            if ground.pictured is not None and not common.is_empty:
                common &= _regrid(np.array([ground.pictured]), ground.grid, self.grid)[0]
        if common.buffer(-SLIVER_METERS / 2 / self.grid.tile_meters).is_empty:
            return 0
        return float(common.area * self.grid.tile_meters**2)
