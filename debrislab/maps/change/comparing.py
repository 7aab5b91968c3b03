"""Comparing a map with an earlier one, a block at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from consensus.classes import Mask
from debrislab.maps.change.matching import compare
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.maps.raster.sampling import ClassReader

RIM_METERS = 40
"""Compared along with a block, so that a pile on its edge is seen whole from both sides."""


def blocks_in_common(earlier: FinishedBlocks, later: FinishedBlocks) -> list[Block]:
    """Of `later`, in reading order."""
    before = ClassReader(earlier)
    return [block for block in later if before.reaches(later.grid.bounds(block))]


def changes(
    earlier: FinishedBlocks, later: FinishedBlocks, blocks: Sequence[Block]
) -> Iterator[tuple[Block, Mask]]:
    """For these blocks of `later`. The maps share a CRS, and may differ in pixel size."""
    grid, before, now = later.grid, ClassReader(earlier), ClassReader(later)
    step, side = grid.meters_per_pixel, grid.block_pixels
    rim = math.ceil(RIM_METERS / step)
    for block in blocks:
        left, top = (at - rim for at in grid.corner(block))
        centres = np.arange(side + 2 * rim) + 0.5
        change = compare(
            before.at((left + centres) * step, -(top + centres[:, None]) * step),
            now.window(left, top, len(centres), len(centres)),
            step,
        )
        yield block, np.ascontiguousarray(change[rim:-rim, rim:-rim])
