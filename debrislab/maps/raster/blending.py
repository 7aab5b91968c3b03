"""Adding up the answers of overlapping windows, within a block and across its edges.

What is added is the logarithm of each probability. Were it the probability, two windows that are both fairly
sure and disagree would always tip at the middle of their overlap, and draw a seam there.

The sums are whole numbers, so they are the same in whatever order, and in whichever blocks, they are added.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consensus.classes import DEBRIS_CLASSES, NO_DATA, Flags, Mask, with_no_data
from debrislab.maps.raster.blocks import Block
from debrislab.maps.raster.windows import Layout
from imagery.images import Picture

Probabilities = Callable[[Iterable[Picture]], Iterable[NDArray[np.float32]]]
"""A model: for each picture in turn, (classes, height, width) that add up to 1 over the classes."""
Sums = NDArray[np.uint16]
"""(classes, height, width) of weighted log-probabilities, from 0 for `LEAST_PROBABILITY` to `CERTAIN`."""

CERTAIN = 65_000
LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Blend:
    """What a block's own windows say: its classes, and the sums along the four sides of its frame.

    Along the north and west sides the classes still lack what the neighbours' windows say.
    """

    classes: Mask
    north: Sums
    west: Sums
    south: Sums
    east: Sums


def blend_windows(layout: Layout, frame: Picture, wanted: Flags, probabilities: Probabilities) -> Blend:
    """Runs every window of the frame that holds a `wanted` pixel. Other pixels become no data."""
    places = [place for place in layout.places() if wanted[place].any()]
    answers = probabilities(Picture(frame.pixels[place], frame.valid[place]) for place in places)
    weights = layout.weights() * np.float32(CERTAIN / -math.log(LEAST_PROBABILITY))
    sums = np.zeros((1 + len(DEBRIS_CLASSES), *wanted.shape), np.uint16)
    for (rows, columns), answer in zip(places, answers, strict=True):
        evidence = np.log(np.maximum(answer / LEAST_PROBABILITY, 1))
        sums[:, rows, columns] += (evidence * weights).astype(np.uint16)
    side, rim = layout.grid.block_pixels, layout.overlap
    return Blend(
        classes=with_no_data(_likeliest(sums[:, :side, :side]), wanted[:side, :side]),
        north=sums[:, :rim, :side].copy(),
        west=sums[:, :side, :rim].copy(),
        south=sums[:, side:].copy(),
        east=sums[:, :side, side:].copy(),
    )


def givers(block: Block) -> tuple[Block, Block, Block, Block]:
    """Whose windows reach into `block`: its own, and those of the north, west and north-west."""
    column, row = block
    return block, (column, row + 1), (column - 1, row), (column - 1, row + 1)


def takers(block: Block) -> tuple[Block, Block, Block, Block]:
    """The blocks that `block` is a giver of."""
    column, row = block
    return block, (column, row - 1), (column + 1, row), (column + 1, row - 1)


def joined(block: Block, blends: Mapping[Block, Blend]) -> Mask:
    """The block's final classes, from the blends of its givers. Those that have no imagery may be absent."""
    own = blends[block]
    _, north, west, north_west = map(blends.get, givers(block))
    _, rim, side = own.north.shape
    top, left = own.north.copy(), own.west[:, rim:].copy()
    if north:
        top += north.south[:, :, :side]
    if north_west:
        top[:, :, :rim] += north_west.south[:, :, side:]
    if west:
        top[:, :, :rim] += west.east[:, :rim]
        left += west.east[:, rim:]
    classes = own.classes.copy()
    classes[:rim], classes[rim:, :rim] = _likeliest(top), _likeliest(left)
    classes[own.classes == NO_DATA] = NO_DATA
    return classes


def _likeliest(sums: Sums) -> Mask:
    """As argmax over the classes, which takes several times as long and eight times the memory."""
    classes, best = np.zeros(sums.shape[1:], np.uint8), sums[0]
    for debris in DEBRIS_CLASSES:
        classes[sums[debris.value] > best] = debris.value
        best = np.maximum(best, sums[debris.value])
    return classes
