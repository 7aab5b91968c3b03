"""How far an earlier flight lies from a later one, measured from their pictures, an area at a time."""

import math
from functools import cache, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from consensus.classes import NO_DATA
from debrislab.maps.products.ground import Floats
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.sampling import GreyReader

AREA_PIXELS = 128
REACH_PIXELS = 52
"""At 0.78 m a pixel, those are 100 m and 40 m."""
FAINT_SLOPE = 2.0
"""In grey levels a pixel. Fainter edges count for little: on water they are the compression's."""
LEAD_ALONE, LEAD_TOGETHER = 1.8, 1.5
"""Of the best match over the best one elsewhere. A lone road, or a row of like houses, has many."""
PEAK_PIXELS = 5
AMONG_BEST = 0.95
"""An area takes its surroundings' offset only if that suits it better than this share of all offsets."""
SEAM_PIXELS = 5
"""Neighbours whose offsets differ by more have a seam between two frames in one of them."""
CACHED_MATCHES = 256

Area = tuple[int, int]
"""(column, row), counted east and north from the CRS's origin."""
Offset = tuple[float, float]
"""Metres east and north, from where the later flight shows a thing to where the earlier one does."""


class Offsets:
    """Each is measured when it is first asked for. The maps share a CRS."""

    def __init__(self, earlier: FinishedBlocks, later: FinishedBlocks) -> None:
        self._earlier, self._later = GreyReader(earlier), GreyReader(later)
        self._step = max(self._earlier.grid.meters_per_pixel, self._later.grid.meters_per_pixel)
        self.area_meters, self.most_meters = AREA_PIXELS * self._step, REACH_PIXELS * self._step
        self._matches, self._measured = lru_cache(CACHED_MATCHES)(self._match), cache(self._measure)

    def of(self, area: Area) -> Offset | None:
        """None where the pictures can't be lined up."""
        own, others = self._measured(area), filter(None, map(self._measured, _around(area)))
        if own and all(math.dist(own, other) <= SEAM_PIXELS * self._step for other in others):
            return own
        return None

    def _measure(self, area: Area) -> Offset | None:
        """An area that shows too little by itself is judged together with those around it."""
        own = self._matches(area)
        if not own.any():
            return None
        if not (peak := _peak(own, LEAD_ALONE)):
            peak = _peak(np.sum(list(map(self._matches, _around(area))), axis=0), LEAD_TOGETHER)
        if not peak or np.mean(own < own[peak]) < AMONG_BEST:
            return None
        north, east = ((at - REACH_PIXELS) * self._step for at in peak)
        return east, north

    def _match(self, area: Area) -> Floats:
        """How well the edges agree at each offset, from the south-west."""
        now = self._edges(self._later, area, 0)
        if not now.any():
            return np.zeros((2 * REACH_PIXELS + 1,) * 2)
        before = self._edges(self._earlier, area, REACH_PIXELS)
        shape = [fft.next_fast_len(side) for side in before.shape]
        spectrum = fft.fft2(before, shape) * fft.fft2(now, shape).conj()
        match: Floats = fft.ifft2(spectrum).real[: 2 * REACH_PIXELS + 1, : 2 * REACH_PIXELS + 1].copy()
        return match

    def _edges(self, reader: GreyReader, area: Area, rim: int) -> NDArray[np.complex64]:
        """Their directions, which outlast a change of light or camera."""
        pixels = np.arange(-rim - 1, AREA_PIXELS + rim + 1) + 0.5
        east, north = ((at * AREA_PIXELS + pixels) * self._step for at in area)
        grey = reader.at(east, north[:, None])
        up, right = np.gradient(grey.astype(np.float32))
        slope = (right + 1j * up) * ~ndimage.maximum_filter(grey == NO_DATA, 3)
        edges: NDArray[np.complex64] = slope / np.hypot(abs(slope), FAINT_SLOPE)
        return edges[1:-1, 1:-1]


def _around(area: Area) -> list[Area]:
    """Itself too."""
    return [(area[0] + east, area[1] + north) for east, north in product((-1, 0, 1), repeat=2)]


def _peak(match: Floats, lead: float) -> tuple[int, int] | None:
    """The row and column of the best match, if it stands out."""
    row, column = divmod(int(match.argmax()), len(match))
    rows, columns = np.indices(match.shape)
    elsewhere = match[np.hypot(rows - row, columns - column) > PEAK_PIXELS]
    usual = np.median(match)
    return (row, column) if match.max() - usual > lead * (elsewhere.max() - usual) else None
