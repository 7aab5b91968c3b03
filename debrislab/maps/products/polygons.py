"""Debris as polygons that follow the pixels' edges, and run on across the edges of blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import features

from consensus.classes import HIGH, LOW, NO_DATA, NO_DEBRIS, Mask
from debrislab.maps.products.ground import Floats, Integers, ground_scale
from debrislab.maps.raster.blocks import Block, BlockGrid

Shapes = NDArray[np.object_]

MAX_JOINED_VERTICES = 50_000
"""A polygon past this size ends at the next block edge. Else one that spans the survey would fill memory."""


@dataclass(frozen=True)
class Polygons:
    value: int
    shapes: Shapes
    """In the map's CRS."""
    m2: Floats


class Outliner:
    """Takes blocks in reading order, and holds a polygon only while a later block may continue it."""

    def __init__(self, grid: BlockGrid, values: Sequence[int] = (LOW, HIGH)) -> None:
        self._grid = grid
        self._open = {value: np.empty(0, object) for value in values}

    def add(self, block: Block, classes: Mask) -> list[Polygons]:
        """Returns the polygons that are now complete."""
        (left, top), side = self._grid.corner(block), self._grid.block_pixels
        pieces, values = _trace(classes, left, top)
        complete = []
        for value, earlier in self._open.items():
            shapes = _joined(earlier, pieces[values == value], left, top, side)
            # Of the blocks that a polygon may touch, the last to come holds its bottom right corner.
            right, bottom = shapely.bounds(shapes)[:, 2:].T
            goes_on = (bottom >= top + side) | ((bottom >= top) & (right >= left + side))
            goes_on &= shapely.get_num_coordinates(shapes) <= MAX_JOINED_VERTICES
            self._open[value] = shapes[goes_on]
            complete.append(self._on_ground(value, shapes[~goes_on]))
        return complete

    def rest(self) -> list[Polygons]:
        return [self._on_ground(value, shapes) for value, shapes in self._open.items()]

    def _on_ground(self, value: int, in_pixels: Shapes) -> Polygons:
        step = self._grid.meters_per_pixel
        shapes = shapely.transform(in_pixels, lambda points: points * (step, -step))
        if not len(shapes):
            return Polygons(value, shapes, np.empty(0))
        scale = ground_scale(self._grid.epsg, *shapely.get_coordinates(shapely.centroid(shapes)).T)
        return Polygons(value, shapes, shapely.area(in_pixels) * step**2 * scale)


def _trace(classes: Mask, left: int, top: int) -> tuple[Shapes, Integers]:
    """A block's polygons in map pixels, and their classes. Pixels that meet only at a corner stay apart."""
    # Tracing costs by the pixel, and a row or column that repeats the one before adds no corner.
    ys = _changes(classes)
    classes = classes[ys[:-1]]
    xs = _changes(classes.T)
    classes = classes[:, xs[:-1]]
    traced = list(features.shapes(classes, (classes != NO_DEBRIS) & (classes != NO_DATA), connectivity=4))
    if not traced:
        return np.empty(0, object), np.empty(0, np.int64)
    outlines = [geometry["coordinates"] for geometry, _ in traced]
    rings = list(chain.from_iterable(outlines))
    x, y = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).astype(int).reshape(-1, 2).T
    offsets = tuple(np.cumsum([0, *map(len, parts)]) for parts in (rings, outlines))
    points = np.c_[xs[x] + left, ys[y] + top].astype(float)
    shapes = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets)
    return shapes, np.array([value for _, value in traced], np.int64)


def _changes(classes: Mask) -> Integers:
    """The first row, those that differ from the row before, and the end."""
    return np.flatnonzero(np.r_[True, (classes[1:] != classes[:-1]).any(axis=1), True])


def _joined(earlier: Shapes, pieces: Shapes, left: int, top: int, side: int) -> Shapes:
    """Both, with the pieces of the block at (left, top) joined to the earlier polygons that they continue."""
    west, north, east, south = shapely.bounds(earlier).T
    reaches = (west <= left + side) & (east >= left) & (north <= top + side) & (south >= top)
    on_edge = (shapely.bounds(pieces)[:, :2] == (left, top)).any(axis=1)
    if not (reaches.any() and on_edge.any()):
        return np.concatenate([earlier, pieces])
    joined = shapely.get_parts(shapely.union_all(np.concatenate([earlier[reaches], pieces[on_edge]])))
    return np.concatenate([earlier[~reaches], joined, pieces[~on_edge]])
