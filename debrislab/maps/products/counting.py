"""Counting a block's pixels by class, in any number of shapes, without visiting the pixels again."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from consensus.classes import HIGH, LOW, NO_DEBRIS, Mask
from debrislab.maps.products.ground import Integers

CLASSES = (NO_DEBRIS, LOW, HIGH)
"""The last axis of all counts and areas, so that a class is its own index. No-data is not counted."""


class PixelCounter:
    def __init__(self, classes: Mask, values: Sequence[int] = CLASSES) -> None:
        """The last axis of its counts runs over `values`, which should be few. Any other value is no data."""
        self._height, self._width = classes.shape
        flat = classes.ravel()
        self._run_starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
        self._run_is = flat[self._run_starts, None] == np.array(values)
        in_run = self._run_is * np.diff(self._run_starts, append=flat.size)[:, None]
        self._before_run = in_run.cumsum(axis=0) - in_run

    def in_rectangles(self, tops: Integers, lefts: Integers) -> Integers:
        """(rows, columns, values) for the rectangles that start at these pixels and run on to the next."""
        along = self._before(np.arange(self._height)[:, None], np.r_[lefts, self._width])
        return np.add.reduceat(np.diff(along, axis=1), tops, axis=0)

    def in_shapes(self, shapes: NDArray[np.object_], corner: tuple[int, int]) -> tuple[Integers, Integers]:
        """The pixels whose centres lie inside each shape: (shapes, values), and all, no-data included.

        The block's top left is at `corner`. Shapes must be valid, with counter-clockwise shells. By Green's
        theorem, each place where an outline crosses a row adds or takes away the pixels before it.
        """
        polygons, shape_of = shapely.get_parts(shapes, return_index=True)
        rings, polygon_of = shapely.get_rings(polygons, return_index=True)
        points, ring_of = shapely.get_coordinates(rings, return_index=True)
        points = points - corner - 0.5
        starts = np.flatnonzero(ring_of[1:] == ring_of[:-1])
        descends = points[starts + 1, 1] > points[starts, 1]
        # Always from the upper end, so that an edge is rounded alike for the shapes on both its sides.
        upper, lower = points[starts + ~descends], points[starts + descends]
        first, last = (np.ceil(end[:, 1]).clip(0, self._height).astype(np.int64) for end in (upper, lower))

        edge = np.repeat(np.arange(len(starts)), last - first)
        rows = np.arange(len(edge)) + (last - np.cumsum(last - first))[edge]
        (x, y), (across, down) = upper[edge].T, (lower - upper)[edge].T
        columns = np.ceil(x + (rows - y) * across / down).clip(0, self._width).astype(np.int64)
        signed = np.c_[self._before(rows, columns), columns] * np.where(descends, 1, -1)[edge, None]
        owner = shape_of[polygon_of[ring_of[starts]]][edge]
        sums = np.stack([np.bincount(owner, own, len(shapes)) for own in signed.T], axis=1).astype(np.int64)
        return sums[:, :-1], sums[:, -1]

    def _before(self, rows: Integers, columns: Integers) -> Integers:
        """The pixels of each class that come before these, in reading order."""
        places = rows * self._width + columns
        run = np.searchsorted(self._run_starts, places, side="right") - 1
        into_run = places - self._run_starts[run]
        counts: Integers = self._before_run[run] + self._run_is[run] * into_run[..., None]
        return counts
