"""The classes a mask holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint8]
"""(height, width) of class values."""
Pixels = NDArray[np.uint8]
"""(height, width, 3) RGB."""
Flags = NDArray[np.bool_]
"""(height, width), true for the pixels meant."""

NO_DEBRIS = 0
LOW = 1
HIGH = 2
NO_DATA = 255
MASK_VALUES = (NO_DEBRIS, LOW, HIGH, NO_DATA)


@dataclass(frozen=True)
class DebrisClass:
    value: int
    key: str
    name: str
    definition: str
    colour: tuple[int, int, int]


# Yellow and magenta differ in lightness as well as hue, so colour-blind people can tell them apart.
DEBRIS_CLASSES = (
    DebrisClass(LOW, "low", "Low density", "Scattered pieces with gaps between them.", (255, 221, 0)),
    DebrisClass(HIGH, "high", "High density", "Piles: pieces heaped with no ground showing.", (200, 0, 200)),
)


def is_debris(mask: Mask) -> Flags:
    """True for both densities.

    >>> is_debris(np.uint8([0, 1, 2, 255])).tolist()
    [False, True, True, False]
    """
    debris: Flags = (mask == LOW) | (mask == HIGH)
    return debris


def unknown_values(mask: NDArray[np.integer]) -> list[int]:
    """The values in `mask` that are no class.

    >>> unknown_values(np.uint8([0, 3, 255, 128, 3]))
    [3, 128]
    """
    return [int(value) for value in np.unique(mask[~np.isin(mask, MASK_VALUES)])]


def blank_mask(valid: Flags) -> Mask:
    """The mask of a tile without debris, given which of its pixels hold data."""
    return np.where(valid, NO_DEBRIS, NO_DATA).astype(np.uint8)


def with_no_data(mask: Mask, valid: Flags) -> Mask:
    """`mask`, with no-data wherever the image has none."""
    return np.where(valid, mask, NO_DATA).astype(np.uint8)
