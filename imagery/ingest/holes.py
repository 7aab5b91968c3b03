"""Gaps inside a file that are filled with black and not flagged. Shadows and water are never that even."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from consensus.classes import Flags

LEAST_SIDE_METERS = 8
SIDE_PIXELS = (5, 801)
"""Bounds on that side: more than a few dark pixels, and little enough to read around a window."""
UNKNOWN_PIXEL_METERS = 0.1
PURE_BLACK = 1
RINGING_PIXELS, RINGING_LEVELS = 12, 8
"""How far into a hole JPEG speckles it, and how bright that makes it on average."""


class Holes:
    """A hole holds a square of black, pure but for ringing. Black is taken to go on beyond a file's edge."""

    def __init__(self, meters_per_pixel: float | None, *, lossy: bool) -> None:
        side = math.ceil(LEAST_SIDE_METERS / (meters_per_pixel or UNKNOWN_PIXEL_METERS))
        self._side = int(np.clip(side, *SIDE_PIXELS)) | 1
        self._pure_side = max(self._side - 2 * RINGING_PIXELS * lossy, SIDE_PIXELS[0])
        self.reach = 2 * self._side + self._side // 2
        """How far around a pixel `around` looks."""

    def around(self, brightness: NDArray[np.uint8]) -> Flags:
        """The holes and their surroundings, into which their corners and spurs reach."""
        step = self._pure_side // 4
        if not _pure_squares(brightness[::step, ::step], 3).any():
            return np.zeros(brightness.shape, bool)  # The usual answer, for a fraction of the work.
        centres = _pure_squares(brightness, self._pure_side)
        centres &= (
            ndimage.uniform_filter(brightness, self._side, np.float32, mode="nearest") <= RINGING_LEVELS
        )
        near: Flags = ndimage.maximum_filter(centres, 4 * self._side + 1)
        return near


def _pure_squares(brightness: NDArray[np.uint8], side: int) -> Flags:
    """Their centres."""
    centres: Flags = ndimage.minimum_filter(brightness <= PURE_BLACK, side, mode="nearest")
    return centres
