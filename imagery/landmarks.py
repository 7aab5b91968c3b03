"""Spots by which a picture is known again, in any part of it and whichever way up."""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from consensus.classes import Flags

Places = NDArray[np.intp]
"""(count, 2): rows and columns."""
Landmarks = NDArray[np.void]
LANDMARK = np.dtype([("bits", "<u8"), ("place", "<i2", 2), ("turn", "u1")])
"""The signs of the cosine transform of the patch around a spot, once `TURNS[turn]` has set it upright."""
TURNS = np.array(
    [np.diag(signs)[::swap] for swap, signs in product((1, -1), product((1, -1), repeat=2))], np.intp
)
"""The eight ways to turn and mirror, as matrices."""

BLUR_PIXELS = 1.5
SPOT_PIXELS = 11
REACH = 12
"""From a spot to the edge of its patch."""
LEAST_CONTRAST = 1.5
"""In grey levels. Fainter spots come and go with compression, and open water has none."""
MOST_CELL_PIXELS, LEAST_CELLS = 48, 5
"""One landmark is kept in each cell, and a side has at least that many."""

_STEPS = np.arange(-REACH, REACH + 1, 3)
_COSINES = fft.dct(np.eye(len(_STEPS), dtype=np.float32), axis=0)[:8]
_COARSE_FIRST = np.argsort(np.hypot(*np.divmod(np.arange(64), 8)), kind="stable")[3:]
"""Without the mean and the two slopes, whose signs are the same in every upright patch."""
_PLACE_VALUES = np.uint64(1) << np.arange(63, 2, -1, dtype=np.uint64)


class View:
    """A picture at one scale. `spots` are all that stand out, the plainest to see first."""

    def __init__(self, grey: NDArray[np.float32], valid: Flags) -> None:
        self.shape = np.array(grey.shape)
        self._levels = ndimage.gaussian_filter(grey, BLUR_PIXELS, truncate=3)
        self._has_patch = np.zeros(grey.shape, bool)
        self._has_patch[REACH:-REACH, REACH:-REACH] = True
        if not valid.all():
            self._has_patch &= ndimage.minimum_filter(valid, 2 * REACH + 1)
        contrast = np.abs(self._levels - ndimage.uniform_filter(self._levels, SPOT_PIXELS))
        is_peak = contrast >= ndimage.maximum_filter(contrast, SPOT_PIXELS).clip(LEAST_CONTRAST)
        places = np.argwhere(is_peak & self._has_patch)
        # Drawn lines are peaks all along.
        strongest = np.argsort(-contrast[tuple(places.T)])[: grey.size // SPOT_PIXELS**2]
        self.spots, self.firmness = self.landmarks_at(places[strongest])

    def kept(self) -> Landmarks:
        """A few from all over, so that any part of the picture has some."""
        cell = min(MOST_CELL_PIXELS, math.ceil((self.shape.min() - 2 * REACH) / LEAST_CELLS))
        rows, columns = (self.spots["place"].astype(int) - REACH).T // max(cell, 1)
        return self.spots[np.unique(rows * self.shape[1] + columns, return_index=True)[1]]

    def has_patches(self, places: Places) -> Flags:
        has: Flags = self._has_patch[tuple(places.clip(0, self.shape - 1).T)]
        return has

    def landmarks_at(self, places: Places) -> tuple[Landmarks, NDArray[np.float32]]:
        """And how far each of their bits, from the highest down, is from flipping."""
        width = self.shape[1]
        patches = self._levels.take((places @ (width, 1))[:, None, None] + _STEPS[:, None] * width + _STEPS)
        waves = _COSINES @ patches @ _COSINES.T
        upside_down, mirrored = waves[:, 1, 0] < 0, waves[:, 0, 1] < 0
        waves[upside_down, 1::2] *= -1
        waves[mirrored, :, 1::2] *= -1
        swapped = waves[:, 0, 1] > waves[:, 1, 0]
        waves[swapped] = waves[swapped].swapaxes(1, 2)
        ordered = waves.reshape(-1, 64)[:, _COARSE_FIRST]
        found = np.empty(len(places), LANDMARK)
        found["bits"], found["place"] = (ordered > 0) @ _PLACE_VALUES, places
        found["turn"] = 4 * swapped + 2 * upside_down + mirrored
        return found, np.abs(ordered)
