"""Where the imagery shows a road: between two edges that run along its line and mirror each other."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import ndimage

from consensus.classes import NO_DATA
from debrislab.maps.products.ground import Floats
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.sampling import GreyReader
from debrislab.maps.roads.passage import MISPLACED_METERS
from debrislab.maps.roads.stretches import Stretch

ACROSS_METERS, ALONG_METERS = 0.5, 1.0
KERB_METERS = 2.0
"""How far a kerb may lie from where the road's width puts it."""
FAINT_SLOPE = 3.0
NEIGHBOURS = 2
"""On each side. A line is misplaced along much of its length, and a wall or a shadow is short."""
LEAST_SCORE = 0.1
LEAST_LEAD = 2.0
"""Of the best place over the best one that is more than `KERB_METERS` from it."""
CACHED_SCORES = 4096

_SHIFTS = np.arange(-MISPLACED_METERS, MISPLACED_METERS + ACROSS_METERS, ACROSS_METERS)


class Kerbs:
    """The stretches of a course must follow each other."""

    def __init__(self, stretches: Sequence[Stretch], blocks: FinishedBlocks) -> None:
        self._stretches, self._reader = stretches, GreyReader(blocks)
        self._scores = lru_cache(CACHED_SCORES)(self._score)

    def shift_m(self, index: int) -> float | None:
        """From that stretch's line to the road, to the right. None unless one place stands out."""
        near = range(max(index - NEIGHBOURS, 0), min(index + NEIGHBOURS + 1, len(self._stretches)))
        course = self._stretches[index].course
        scores = np.mean([self._scores(one) for one in near if self._stretches[one].course is course], axis=0)
        best = float(_SHIFTS[scores.argmax()])
        elsewhere = scores[abs(_SHIFTS - best) > KERB_METERS]
        return best if scores.max() > max(LEAST_SCORE, LEAST_LEAD * elsewhere.max()) else None

    def _score(self, index: int) -> Floats:
        """For each of `_SHIFTS`."""
        stretch = self._stretches[index]
        half, play = (round(meters / ACROSS_METERS) for meters in (stretch.width_m / 2, KERB_METERS))
        middle = len(_SHIFTS) // 2 + half + 2 * play
        along = np.arange(stretch.start, stretch.end, ALONG_METERS, dtype=np.float64)
        right = np.arange(-middle, middle + 1, dtype=np.float64) * ACROSS_METERS
        grey = self._reader.at(*stretch.course.beside(along, right))
        slope = np.gradient(ndimage.gaussian_filter1d(grey.astype(float), 1, axis=1), axis=1)
        slope[(grey == NO_DATA).any(axis=1)] = 0
        edges = (slope / np.hypot(slope, FAINT_SLOPE)).mean(axis=0)
        centres = middle + (_SHIFTS[:, None] / ACROSS_METERS).astype(int)
        halves = np.arange(max(half - play, 1), half + play + 1)
        scores: Floats = (-edges[centres - halves] * edges[centres + halves]).clip(0).sum(axis=1)
        return scores
