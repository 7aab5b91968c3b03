"""Comparing a map with an earlier one, a block at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from consensus.classes import NO_DATA, Mask, is_debris
from debrislab.maps.change.matching import Change, compare
from debrislab.maps.change.offsets import Area, Offset, Offsets
from debrislab.maps.products.facts import Ground
from debrislab.maps.products.ground import Floats
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.maps.raster.sampling import BlockReader, ClassReader

RIM_METERS = 40
"""Compared along with a block, so that a pile on its edge is seen whole from both sides."""
MODEL_ALONE, CONFIRMED, CORRECTED = range(3)
"""What people's labels made of the model's answer on a pixel."""

GroundOf = Callable[[Block], Mask] | None
"""As `MapFacts.ground`."""


class Comparison:
    """On the later map's pixels. The maps share a CRS, and may differ in pixel size."""

    def __init__(
        self,
        earlier: FinishedBlocks,
        later: FinishedBlocks,
        earlier_ground: GroundOf = None,
        later_ground: GroundOf = None,
    ) -> None:
        self._grid, self._offsets = later.grid, Offsets(earlier, later)
        self._earlier, self._later = ClassReader(earlier), ClassReader(later)
        self._earlier_checks = _checks(earlier, earlier_ground)
        self._later_checks = _checks(later, later_ground)
        self.area_meters, self.most_meters = self._offsets.area_meters, self._offsets.most_meters
        self.blocks = [
            block for block in later if self._earlier.reaches(later.grid.bounds(block), self.most_meters)
        ]
        """Those that may have ground in common, in reading order."""
        self.offsets: dict[Area, Offset | None] = {}
        """Of the areas with ground in common that were met so far."""

    def of(self, block: Block) -> Mask:
        """The `Change` of each pixel."""
        step = self._grid.meters_per_pixel
        rim = math.ceil(RIM_METERS / step)
        left, top = (at - rim for at in self._grid.corner(block))
        side = self._grid.block_pixels + 2 * rim
        now, now_checks = (one.window(left, top, side, side) for one in (self._later, self._later_checks))
        before, before_checks, left_out = np.zeros((3, side, side), np.uint8)
        centres = np.arange(side) + 0.5
        east, north = (left + centres) * step, -(top + centres) * step
        for (column, across), (row, down) in product(self._by_area(east), self._by_area(north)):
            own, offset = (down, across), self._offsets.of((column, row))
            to_east, to_north = offset or (0, 0)
            places = east[across] + to_east, north[down, None] + to_north
            before[own], before_checks[own] = self._earlier.at(*places), self._earlier_checks.at(*places)
            left_out[own] = 0 if offset else Change.NOT_LINED_UP
            if (np.maximum(before[own], now[own]) != NO_DATA).any():
                self.offsets[column, row] = offset
        # A mistake of the model's that people mended on one flight is likely still there on the other.
        for checks, other in ((before_checks, now_checks), (now_checks, before_checks)):
            left_out[(checks == CORRECTED) & (other == MODEL_ALONE) & (left_out == 0)] = Change.CORRECTED_ONCE
        is_left_out = (left_out > 0) & (before != NO_DATA) & (now != NO_DATA)
        before[is_left_out] = now[is_left_out] = NO_DATA
        return np.where(is_left_out, left_out, compare(before, now, step))[rim:-rim, rim:-rim].copy()

    def _by_area(self, places: Floats) -> Iterator[tuple[int, slice]]:
        areas, starts, counts = np.unique(places // self.area_meters, return_index=True, return_counts=True)
        for area, start, count in zip(areas, starts, counts, strict=True):
            yield int(area), slice(start, start + count)


def _checks(blocks: FinishedBlocks, ground: GroundOf) -> BlockReader:
    def read(block: Block) -> Mask:
        checks = np.full((blocks.grid.block_pixels,) * 2, MODEL_ALONE, np.uint8)
        if ground and (flags := ground(block) == Ground.LABELLED).any():
            people, model = (is_debris(one.classes(block)) for one in (blocks, replace(blocks, amend=None)))
            checks[flags] = np.where(people == model, CONFIRMED, CORRECTED)[flags]
        return checks

    return BlockReader(blocks.grid, blocks, read)
