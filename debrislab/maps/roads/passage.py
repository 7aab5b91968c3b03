"""The narrowest gap that debris leaves on a stretch of road.

All arrays here are strips: the ground along a centre line, straightened, at `STEP` metres a pixel. Rows run
along the road, and the line lies between the two middle columns.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from consensus.classes import NO_DATA, Flags, Mask, is_debris
from debrislab.maps.raster.sampling import MISPLACED_METERS

STEP = 0.25
BLOCKED_UNDER_METERS = 3.0
"""A truck is 2.6 m wide without its mirrors."""
PRECISION_METERS = 0.5
SPECK_M2 = 1.0
BESIDE_METERS = 5.0
"""How far past the road's furthest place a bank of debris is looked for."""
LEAST_BANK = 0.25
"""By how much of its length the ground on each side of a lane must hold more debris than the lane."""
COST_A_METER = 0.03
"""The cover that each metre of a move must take off the road: a bank's does, and a short pile's does not."""
AS_LIKELY = 0.1
"""A place with this much more cover than the lane may be the road's too."""

_PLAY = round(MISPLACED_METERS / STEP)
_CORNERS_JOIN = np.ones((3, 3), bool)


class State(StrEnum):
    """The worst first. None says that a road can be driven: trees, wires and water are not mapped."""

    BLOCKED = "blocked"
    NARROWED = "narrowed"
    UNSEEN = "unseen"
    NO_DEBRIS_SEEN = "no debris seen"


@dataclass(frozen=True)
class Passage:
    state: State
    gap_m: float = math.nan
    """Where the road most likely lies."""
    gap_least_m: float = math.nan
    gap_most_m: float = math.nan
    """Over all the places where it may lie."""
    debris_m2: float = math.nan
    moved_m: float = 0.0
    """From the line to where the road was taken to lie, towards the last column."""
    row: int | None = None
    """Of the narrowest place."""


def strip_columns(width_m: float) -> int:
    return 2 * (_half(width_m) + _PLAY + round(BESIDE_METERS / STEP))


def _half(width_m: float) -> int:
    return round(width_m / STEP / 2)


def judge(strip: Mask, own: slice, width_m: float) -> Passage:
    """`own` are the stretch's rows. Those around them show a barrier that runs on into the next stretch."""
    debris, unseen = _without_specks(is_debris(strip)), _without_specks(strip == NO_DATA)
    middle, half = strip.shape[1] // 2, _half(width_m)
    full = _rounded(2 * half * STEP)

    def road(shift: int) -> slice:
        return slice(middle + shift - half, middle + shift + half)

    if not (debris[own].any() or unseen[own].any()):
        return Passage(State.NO_DEBRIS_SEEN, full, full, full, 0.0)
    shift, shifts = _placed(debris[own], half)
    touched = [one for one in shifts if debris[own, road(one)].any()]
    gaps: dict[int, tuple[float, int | None]] = dict.fromkeys(shifts, (full, None))
    if touched:
        room = ndimage.distance_transform_edt(~debris)
        gaps |= {one: _widest_way(room[:, road(one)]) for one in touched}
    (gap, row), widths = gaps[shift], [width for width, _ in gaps.values()]

    if gap < min(BLOCKED_UNDER_METERS, full - PRECISION_METERS):
        state = State.BLOCKED
    elif unseen[own, road(shift)].any():
        return Passage(State.UNSEEN)
    else:
        state = State.NARROWED if gap < full - PRECISION_METERS else State.NO_DEBRIS_SEEN
    m2 = float(debris[own, road(shift)].sum()) * STEP**2
    row = None if row is None or gap == full else min(max(row, own.start), own.stop - 1)
    return Passage(state, gap, min(widths), max(widths), m2, shift * STEP, row)


def _without_specks(flags: Flags) -> Flags:
    if flags.all() or not flags.any():
        return flags
    patches, _ = ndimage.label(flags, _CORNERS_JOIN)
    kept: Flags = flags & (np.bincount(patches.ravel()) * STEP**2 >= SPECK_M2)[patches]
    return kept


def _placed(debris: Flags, half: int) -> tuple[int, list[int]]:
    """The likeliest shift of the road from its line, and all those that it may have.

    A lane with debris along both its sides is the street itself. Open ground beside a single pile may as well
    be a lawn, so that is no reason to move the road off the pile.
    """
    cover, shifts = debris.mean(axis=0), np.arange(-_PLAY, _PLAY + 1)
    first = len(cover) // 2 + shifts - half
    before = np.r_[0, cover.cumsum()]
    on_road = (before[first + 2 * half] - before[first]) / (2 * half)
    left, right = np.maximum.accumulate(cover), np.maximum.accumulate(cover[::-1])[::-1]
    is_lane = np.minimum(left[first - 1], right[first + 2 * half]) - on_road >= LEAST_BANK
    possible, best = shifts % round(1 / STEP) == 0, _PLAY
    if is_lane.any():
        best = int(np.where(is_lane, on_road + COST_A_METER * STEP * abs(shifts), np.inf).argmin())
        possible &= on_road <= on_road[best] + AS_LIKELY
    possible[[_PLAY, best]] = True
    return int(shifts[best]), shifts[possible].tolist()


def _widest_way(room: NDArray[np.float64]) -> tuple[float, int]:
    """The widest disc that gets from the first row to the last, and the row where a wider one sticks.

    `room` is each pixel's distance from debris. A disc finds a slanting barrier, and two piles that overlap
    along the road, though every single cross-section of those has a wide gap.
    """
    columns = np.arange(room.shape[1])
    to_edge = np.minimum(columns, columns[::-1]) + 1
    # A gap of 2n pixels, or one fewer, has a pixel that is n from both its sides.
    fits = 2 * np.minimum(room, to_edge) * STEP
    # No disc is wider than the narrowest cross-section, and most often one of that width gets through.
    widest = fits.max(axis=1)
    trial, stuck_at = int(widest.min() / PRECISION_METERS), int(widest.argmin())
    passes, sticks = 0, trial + 1
    while sticks - passes > 1:
        ways, count = ndimage.label(fits >= trial * PRECISION_METERS, _CORNERS_JOIN)
        entered = np.zeros(count + 1, bool)
        entered[ways[0]], entered[0] = True, False
        if entered[ways[-1]].any():
            passes = trial
        else:
            sticks, stuck_at = trial, int(entered[ways].any(axis=1).sum())
        trial = (passes + sticks) // 2
    return passes * PRECISION_METERS, stuck_at


def _rounded(meters: float) -> float:
    return math.floor(meters / PRECISION_METERS) * PRECISION_METERS
